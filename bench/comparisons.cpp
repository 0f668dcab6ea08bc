#include "comparisons.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace terrace::bench {
namespace {

// Milliseconds, iterations and megabytes. A time-out has no result, and counts as no time.
std::string cells(const Run& run) {
  if (!run.result.is_object()) return "- | - | -";
  const long iterations = run.result.value("iterations", 0L);
  return fmt::format("{:.1f} | {} | {:.0f}", 1e3 * run.seconds,
                     iterations > 0 ? std::to_string(iterations) : "-", run.peak_bytes / 1e6);
}

bool has_time(const Comparison& row) {
  return row.terrace.seconds < kNotRun || row.rival.run.seconds < kNotRun;
}

}  // namespace

void Table::print() const {
  if (std::none_of(rows.begin(), rows.end(), has_time)) return;
  fmt::print("\n{}\n\n", title);
  fmt::print(
      "| System | Rows | Terrace, ms | Iterations | Peak MB | Peer | Peer, ms | Iterations "
      "| Peak MB | Ratio |\n|---|---|---|---|---|---|---|---|---|---|\n");
  std::vector<double> ratios;
  double logarithms = 0;
  for (const Comparison& row : rows) {
    std::string ratio = "-";
    if (row.terrace.result.is_object() && row.rival.run.result.is_object()) {
      ratios.push_back(row.rival.run.seconds / row.terrace.seconds);
      logarithms += std::log(ratios.back());
      ratio = fmt::format("{:.2f}", ratios.back());
    }
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", row.name, row.rows, cells(row.terrace),
               row.rival.setting, cells(row.rival.run), ratio);
  }
  if (ratios.empty()) return;
  fmt::print("\nGeometric mean of {} ratios in {} rows: {:.2f}. The least: {:.2f}.\n",
             ratios.size(), rows.size(), std::exp(logarithms / ratios.size()),
             *std::min_element(ratios.begin(), ratios.end()));
}

}  // namespace terrace::bench
