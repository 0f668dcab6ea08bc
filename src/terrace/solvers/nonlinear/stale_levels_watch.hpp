#pragma once

#include <terrace/solvers/nonlinear/recursion.hpp>

namespace terrace {

/// Notices that levels chosen from an earlier Hessian no longer serve: the cycles are slow or
/// costly, and the Hessian has changed since. A Hessian that gave no levels may give some later.
class StaleLevelsWatch {
 public:
  /// `are_new` says that the levels were chosen at the start of this solve.
  explicit StaleLevelsWatch(bool are_new) : drift_(are_new ? 0 : INFINITY) {}

  /// Returns whether to choose the levels again, and then takes that as done.
  bool update(const StepOutcome& step, double gradient_ratio, const RecursionLevel& level,
              Progress& progress);

 private:
  /// The sum of the Taylor model's relative errors.
  double drift_;
  double slow_steps_ = 0;
  double patience_ = 3;
  double coarse_work_ = 0;
};

}  // namespace terrace
