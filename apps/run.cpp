#include "run.hpp"

#include <sys/resource.h>

#include <terrace/kernels/memory.hpp>
#include <terrace/solvers/progress.hpp>

namespace terrace::app {
namespace {

double peak_resident_bytes() {
#ifdef __APPLE__
  constexpr double kUnit = 1;
#else
  constexpr double kUnit = 1024;
#endif
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return kUnit * static_cast<double>(usage.ru_maxrss);
}

}  // namespace

void require_memory_on_ranks(const Context& context, double bytes, const std::string& purpose) {
  const Communicator& ranks = context.ranks();
  const int sharers = kRunsOnHost ? ranks.size_on_node() : 1;
  const double mean = ranks.sum(bytes) / ranks.size();
  // No rank allocates before all have looked.
  ranks.together([&] {
    require_memory(
        std::max(bytes, sharers * mean),
        sharers == 1 ? purpose : join_text(purpose, " on a node of ", sharers, " ranks"));
  });
}

Report timed(const Context& context, const RunArguments& arguments,
             const std::function<Report(const Stopping&)>& solve) {
  const Communicator& ranks = context.ranks();
  Stopping stopping = arguments.stopping;
  const LiveProgress live(!arguments.json && ranks.rank() == 0);
  if (live.is_visible()) stopping.monitor = LiveProgress::show;
  ranks.agree();
  const Stopwatch watch;
  Report report = solve(stopping);
  report.setup_seconds = ranks.maximum(watch.seconds()) - report.solve_seconds;
  return report;
}

ExitStatus conclude(const Context& context, const RunArguments& arguments, const Report& report,
                    Extras extras) {
  const Communicator& ranks = context.ranks();
  extras.threads = static_cast<int>(ranks.maximum(context.space().concurrency()));
  extras.peak_bytes = static_cast<Index>(ranks.maximum(peak_resident_bytes()));
  if (extras.read_seconds) extras.read_seconds = ranks.maximum(*extras.read_seconds);
  if (ranks.rank() == 0) {
    arguments.json ? print_json(report, extras) : print_summary(report, extras);
  }
  return report.converged() ? kDone : kNotConverged;
}

}  // namespace terrace::app
