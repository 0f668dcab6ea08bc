#pragma once

#include <cmath>
#include <terrace/solvers/nonlinear/minimize_options.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>
#include <terrace/solvers/report.hpp>

namespace terrace {

/// What an evaluation has to resolve: a gradient, and perhaps the decrease over a step.
struct Resolution {
  double gradient_norm;
  double decrease = INFINITY;
  double length = 0;
};

bool is_accurate_enough(const Evaluation& evaluation, const Resolution& needed);

/// Picks float or double for each evaluation on one level, after Gratton and Toint, and counts
/// them. It tries float if the errors seen last would do, and repeats in double if the new do not.
class PrecisionRule {
 public:
  explicit PrecisionRule(EvaluationPrecision precision)
      : may_use_float_(precision == EvaluationPrecision::variable) {}

  Evaluation evaluate(Objective& objective, const Vector<double>& x, const Vector<double>& previous,
                      Vector<double>& gradient, const Resolution& needed);

  /// For the end of a step, whose gradient is not known yet: `step` has that at its start.
  Evaluation evaluate_trial(Objective& objective, const Vector<double>& x,
                            const Vector<double>& previous, Vector<double>& gradient,
                            const Resolution& step);

  Evaluation evaluate_in_double(Objective& objective, const Vector<double>& x,
                                const Vector<double>& previous, Vector<double>& gradient);

  void forbid_float() { may_use_float_ = false; }

  void report(LevelReport& level) const;

 private:
  bool may_use_float_;
  Evaluation last_in_float_;
  double last_gradient_ratio_ = 1;
  long float_evaluations_ = 0;
  long double_evaluations_ = 0;
};

}  // namespace terrace
