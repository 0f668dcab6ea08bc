#include <algorithm>
#include <terrace/solvers/nonlinear/precision_rule.hpp>

namespace terrace {

// Steps are accepted from a ratio of 0.01 and trusted from 0.95. These shares keep the errors from
// faking the first or hiding the second.
bool is_accurate_enough(const Evaluation& evaluation, const Resolution& needed) {
  constexpr double kShareOfDecrease = 0.004;
  constexpr double kShareOfGradient = 0.02;
  if (evaluation.gradient_error == 0) return true;
  // A decrease comes from the values or from the slopes, whichever is more accurate.
  const double decrease_error =
      std::min(value_error(evaluation), evaluation.gradient_error * needed.length / 2);
  return evaluation.gradient_error <= kShareOfGradient * needed.gradient_norm &&
         decrease_error <= kShareOfDecrease * needed.decrease;
}

Evaluation PrecisionRule::evaluate(Objective& objective, const Vector<double>& x,
                                   const Vector<double>& previous, Vector<double>& gradient,
                                   const Resolution& needed) {
  const auto cheap = may_use_float_ && is_accurate_enough(last_in_float_, needed)
                         ? objective.evaluate_in_float(x, previous, gradient)
                         : std::nullopt;
  if (!cheap) return evaluate_in_double(objective, x, previous, gradient);
  ++float_evaluations_;
  // Float's range ends early: an error of zero has underflowed.
  const bool in_range = is_finite(*cheap) && std::isnormal(cheap->gradient_error);
  if (in_range) last_in_float_ = *cheap;
  if (in_range && is_accurate_enough(*cheap, needed)) return *cheap;
  const Evaluation exact = evaluate_in_double(objective, x, previous, gradient);
  if (!in_range && is_finite(exact)) may_use_float_ = false;
  return exact;
}

Evaluation PrecisionRule::evaluate_trial(Objective& objective, const Vector<double>& x,
                                         const Vector<double>& previous, Vector<double>& gradient,
                                         const Resolution& step) {
  Evaluation trial =
      evaluate(objective, x, previous, gradient,
               {last_gradient_ratio_ * step.gradient_norm, step.decrease, step.length});
  if (!is_accurate_enough(trial, {trial.gradient_norm})) {
    trial = evaluate_in_double(objective, x, previous, gradient);
  }
  if (is_finite(trial))
    last_gradient_ratio_ = std::min(trial.gradient_norm / step.gradient_norm, 1.0);
  return trial;
}

Evaluation PrecisionRule::evaluate_in_double(Objective& objective, const Vector<double>& x,
                                             const Vector<double>& previous,
                                             Vector<double>& gradient) {
  ++double_evaluations_;
  return objective.evaluate(x, previous, gradient);
}

void PrecisionRule::report(LevelReport& level) const {
  level.float_evaluations += float_evaluations_;
  level.double_evaluations += double_evaluations_;
}

}  // namespace terrace
