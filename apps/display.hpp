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

void print_summary(const Report& report, std::optional<double> relative_error);
void print_json(const Report& report, std::optional<double> relative_error);

}  // namespace terrace::app
