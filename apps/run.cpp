#include "run.hpp"

#include <terrace/solvers/progress.hpp>

namespace terrace::app {

Report timed(const RunArguments& arguments, const std::function<Report(const Stopping&)>& solve) {
  Stopping stopping = arguments.stopping;
  const LiveProgress live(!arguments.json);
  if (live.is_visible()) stopping.monitor = LiveProgress::show;
  const Stopwatch watch;
  Report report = solve(stopping);
  report.setup_seconds = watch.seconds() - report.solve_seconds;
  return report;
}

ExitStatus conclude(const RunArguments& arguments, const Report& report, const Extras& extras) {
  arguments.json ? print_json(report, extras) : print_summary(report, extras);
  return report.converged() ? kDone : kNotConverged;
}

}  // namespace terrace::app
