#include "display.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <terrace/io/report_json.hpp>

namespace terrace::app {
namespace {

constexpr const char* kClearLine = "\r\033[K";

const char* norm_name(const Iterate& iterate) {
  return iterate.objective ? "relative gradient" : "relative residual";
}

void print_levels(const Report& report) {
  const bool has_steps = report.history.back().objective.has_value();
  const bool has_floats =
      std::any_of(report.levels.begin(), report.levels.end(),
                  [](const LevelReport& level) { return level.float_evaluations > 0; });
  const bool has_entries = report.levels.front().entries > 0;
  std::size_t width = 4;
  for (const LevelReport& level : report.levels) width = std::max(width, level.name.size());
  const auto print_row = [&](auto level, auto name, auto unknowns, auto entries, auto visits,
                             auto recursive, auto taylor, auto rejected, auto evaluations,
                             auto in_float, auto seconds, auto ranks, auto halo, auto reductions) {
    fmt::print("{:>5}  {:<{}}  {:>10}", level, name, width, unknowns);
    if (has_entries) fmt::print("  {:>11}", entries);
    fmt::print("  {:>6}", visits);
    if (has_steps)
      fmt::print("  {:>9}  {:>6}  {:>8}  {:>11}", recursive, taylor, rejected, evaluations);
    if (has_floats) fmt::print("  {:>8}", in_float);
    fmt::print("  {:>8}", seconds);
    if (report.ranks > 1) fmt::print("  {:>6}  {:>8}  {:>9}", ranks, halo, reductions);
    fmt::print("\n");
  };
  const auto time = [](double seconds) { return fmt::format("{:.4f}", seconds); };
  print_row("level", has_entries ? "kind" : "grid", "unknowns", "entries", "visits", "recursive",
            "Taylor", "rejected", "evaluations", "in float", "seconds", "ranks", "halo",
            "reduction");
  int number = 0;
  for (const LevelReport& level : report.levels) {
    print_row(number++, level.name, level.unknowns, level.entries, level.visits,
              level.recursive_steps, level.taylor_steps, level.rejected_steps,
              level.double_evaluations + level.float_evaluations, level.float_evaluations,
              time(level.seconds), level.ranks, time(level.traffic.halo_seconds),
              time(level.traffic.reduction_seconds));
  }
}

}  // namespace

LiveProgress::LiveProgress(bool wanted) : visible_(wanted && isatty(STDERR_FILENO) != 0) {}

LiveProgress::~LiveProgress() {
  if (visible_) std::fputs(kClearLine, stderr);
}

bool LiveProgress::show(const Iterate& iterate) {
  fmt::print(stderr, "{}iteration {}: {} {:.2e} after {:.2f} s", kClearLine, iterate.iteration,
             norm_name(iterate), iterate.relative_norm, iterate.seconds);
  return true;
}

void print_summary(const Report& report, const Extras& extras) {
  const Iterate& last = report.history.back();
  fmt::print("{}: {}\n", to_string(report.status), report.reason);
  if (extras.method) fmt::print("  method             {}\n", *extras.method);
  fmt::print("  iterations         {}\n", report.iterations());
  fmt::print("  {}  {:.2e}\n", norm_name(last), last.relative_norm);
  if (extras.relative_error) fmt::print("  relative error     {:.2e}\n", *extras.relative_error);
  if (last.objective) fmt::print("  objective          {:.12g}\n", *last.objective);
  if (report.ranks > 1) {
    fmt::print("  ranks x threads    {} x {}\n", report.ranks, extras.threads);
  }
  fmt::print("  seconds            {}{:.4f} setup + {:.4f} solve\n",
             extras.read_seconds ? fmt::format("{:.4f} reading + ", *extras.read_seconds) : "",
             report.setup_seconds, report.solve_seconds);
  if (report.levels.empty()) return;
  fmt::print("\n");
  print_levels(report);
}

void print_json(const Report& report, const Extras& extras) {
  nlohmann::ordered_json json = report_json(report);
  if (extras.relative_error) json["relative_error"] = *extras.relative_error;
  if (extras.method) json["method"] = *extras.method;
  if (extras.read_seconds) json["read_seconds"] = *extras.read_seconds;
  json["threads"] = extras.threads;
  json["peak_bytes"] = extras.peak_bytes;
  fmt::print("{}\n", json.dump());
}

}  // namespace terrace::app
