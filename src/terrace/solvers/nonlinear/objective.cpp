#include <algorithm>
#include <cmath>
#include <limits>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>

namespace terrace {

const Hessian& Objective::hessian(const Vector<double>& /*x*/) {
  throw Error("an Objective must override hessian, or else has_hessian to return false");
}

Evaluation Objective::evaluate(const Vector<double>& x, const Vector<double>& previous,
                               Vector<double>& gradient) {
  const double value = value_and_gradient(x, gradient);
  const Evaluation sums = add_linear_term(0, x, x, previous, gradient);
  return {value, std::abs(value), sums.gradient_norm, sums.slope};
}

double value_change(const Evaluation& before, const Evaluation& after, double initial_slope,
                    double expected_change) {
  const double from_values = after.value - before.value;
  const double from_slopes = (initial_slope + after.slope) / 2;
  // A density such as 1 - cos(u) cancels inside, so its noise is far above its magnitude's
  // rounding. Allow for that where the slopes confirm the model. For tiny u its values are all
  // noise, but then the slopes confirm even the model's curvature to many digits.
  const double mismatch = std::abs(from_slopes - expected_change);
  if (mismatch <= 1e-5 * std::abs(expected_change - initial_slope)) return from_slopes;
  const bool confirmed = mismatch <= 0.1 * std::abs(expected_change);
  const double noise = (confirmed ? 1e-4 : 1e-11) * std::max(before.magnitude, after.magnitude) +
                       value_error(before) + value_error(after);
  return std::abs(from_values - from_slopes) <= noise ? from_slopes : from_values;
}

double value_error(const Evaluation& evaluation) {
  constexpr double kRounding = 2 * std::numeric_limits<float>::epsilon();
  return evaluation.gradient_error > 0 ? kRounding * evaluation.magnitude : 0;
}

bool is_finite(const Evaluation& evaluation) {
  return std::isfinite(evaluation.value) && std::isfinite(evaluation.gradient_norm);
}

}  // namespace terrace
