#include <limits>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/linear_operator.hpp>

namespace terrace {

double LinearOperator::apply_and_dot(const Vector<double>& x, Vector<double>& y) const {
  apply(x, y);
  return dot(x, y);
}

double LinearOperator::residual(const Vector<double>& b, const Vector<double>& x, double factor,
                                Vector<double>& r) const {
  apply(x, r);
  add(1.0, b, -1.0, r, r);
  scale(factor, r, r);
  return dot(r, r);
}

double LinearOperator::rounding_error(const Vector<double>& x) const {
  Vector<double> perturbation = zeros_like(x);
  Vector<double> effect = zeros_like(x);
  fill_signs(perturbation, 1);
  multiply(perturbation, x, perturbation);
  apply(perturbation, effect);
  // Random signs cancel in part, where a bound would add magnitudes.
  constexpr double kMargin = 4;
  return kMargin * std::numeric_limits<double>::epsilon() * norm(effect);
}

}  // namespace terrace
