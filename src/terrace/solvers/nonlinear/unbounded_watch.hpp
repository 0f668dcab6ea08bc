#pragma once

#include <terrace/solvers/nonlinear/recursion.hpp>

namespace terrace {

/// Notices an objective that is unbounded below. No threshold on the value could tell that from a
/// large scale, so a suspicion is tested by following a ray to the end of double's range.
class UnboundedWatch {
 public:
  UnboundedWatch(Objective& objective, double first_value)
      : objective_(objective), first_value_(first_value) {}

  /// Follows the latest steps if decreases have stopped shrinking, or values overflow. Returns
  /// whether the solve goes on.
  bool update(const StepOutcome& step, RecursionLevel& level);

  /// Gives the status of a solve that has ended, if the objective is the cause.
  void conclude(RecursionLevel& level, Progress& progress);

 private:
  bool falls_for_ever(const RecursionLevel& level, const Vector<double>& direction);

  bool has_run_away(const RecursionLevel& level) const;

  Objective& objective_;
  double first_value_;
  /// The iterate at the last test, and zero before the first.
  std::optional<Vector<double>> mark_;
  double first_decrease_ = INFINITY;
  double last_decrease_ = INFINITY;
  int suspicious_steps_ = 0;
  int next_test_ = 1;
  bool is_proven_ = false;
};

}  // namespace terrace
