#pragma once

#include <optional>
#include <terrace/solvers/report.hpp>

namespace terrace::app {

/// One line on standard error that follows the solve, if that is a terminal.
class LiveProgress {
 public:
  explicit LiveProgress(bool wanted);
  ~LiveProgress();
  LiveProgress(const LiveProgress&) = delete;
  LiveProgress& operator=(const LiveProgress&) = delete;

  bool is_visible() const { return visible_; }

  /// A monitor that never stops the solve.
  static bool show(const Iterate& iterate);

 private:
  bool visible_;
};

/// What a command knows beyond the Report.
struct Extras {
  std::optional<double> relative_error{};
  std::optional<std::string> method{};
  std::optional<double> read_seconds{};
  /// The largest among the ranks.
  int threads = 1;
  Index peak_bytes = 0;
};

void print_summary(const Report& report, const Extras& extras);
void print_json(const Report& report, const Extras& extras);

}  // namespace terrace::app
