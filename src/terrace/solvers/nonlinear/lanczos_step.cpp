#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/lanczos_step.hpp>
#include <utility>

namespace terrace {

LanczosStep::LanczosStep(const Context& context, const Layout& layout)
    : previous_(context, layout), current_(context, layout), product_(context, layout) {}

void LanczosStep::start(const Vector<double>& gradient, double gradient_norm) {
  scale(1 / gradient_norm, gradient, current_);
  fill(previous_, 0);
}

void LanczosStep::multiply(const Hessian& hessian) {
  hessian.apply(current_, product_);
  ++products_;
}

// Leaves the next basis vector in `previous_`, and returns its norm.
double LanczosStep::orthogonalize(double diagonal, double off_diagonal) {
  return norm_from_square(
      previous_, add_and_square(1, product_, -diagonal, current_, -off_diagonal, previous_));
}

void LanczosStep::advance(double off_diagonal) {
  scale(1 / off_diagonal, previous_, previous_);
  std::swap(previous_, current_);
}

DirectionMeasures LanczosStep::solve(const Hessian& hessian, const Vector<double>& gradient,
                                     double gradient_norm, StepControl& control,
                                     const Limits& limits, Vector<double>& d) {
  products_ = 0;
  model_.reset(gradient_norm);
  start(gradient, gradient_norm);
  const std::vector<double>* coordinates = nullptr;
  // Checks grow sparser, so that all of them together cost no more than the last few.
  for (int n = 0, next_check = 0;; ++n) {
    multiply(hessian);
    const double diagonal = dot(current_, product_);
    const double off_diagonal = orthogonalize(diagonal, model_.off_diagonal(n - 1));
    if (!std::isfinite(off_diagonal)) return {NAN, NAN, NAN};
    model_.append(diagonal, off_diagonal);
    const bool is_last = n + 1 >= limits.iterations || !std::isnormal(off_diagonal);
    if (n == next_check || is_last) {
      coordinates = &model_.minimize(control);
      if (is_last || off_diagonal * std::abs(coordinates->back()) <= limits.residual) break;
      next_check = n + 1 + n / 16;
    }
    advance(off_diagonal);
  }

  start(gradient, gradient_norm);
  scale(coordinates->front(), current_, d);
  for (int n = 0; n + 1 < model_.size(); ++n) {
    multiply(hessian);
    orthogonalize(model_.diagonal(n), model_.off_diagonal(n - 1));
    advance(model_.off_diagonal(n));
    add((*coordinates)[n + 1], current_, 1.0, d, d);
  }

  // The basis loses orthogonality, so the model in it cannot be trusted to describe d.
  hessian.apply(d, product_);
  ++products_;
  const auto [slope, curvature] = dots(gradient, product_, d);
  return {slope, curvature, dot(d, d)};
}

}  // namespace terrace
