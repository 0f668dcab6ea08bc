#include <algorithm>
#include <cmath>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/secant_hessian.hpp>

namespace terrace {

SecantHessian::SecantHessian(Objective& objective, int memory)
    : objective_(objective),
      x_(zeros_like(objective)),
      gradient_(zeros_like(objective)),
      probe_(zeros_like(objective)),
      work_(zeros_like(objective)) {
  if (memory > 0) memory_.emplace(memory);
}

void SecantHessian::move_to(const Vector<double>& x, const Vector<double>& gradient) {
  if (memory_ && has_point_) memory_->add(x_, x, gradient_, gradient);
  copy(x, x_);
  copy(gradient, gradient_);
  has_point_ = curvature_is_old_ = true;
  x_norm_ = norm(x);
  gradient_norm_ = norm(gradient);
}

void SecantHessian::forget() {
  has_point_ = false;
  curvature_ = 0;
  if (smoother_) smoother_->scaling().forget();
  if (memory_) memory_->clear();
}

void SecantHessian::difference(const Vector<double>& v, double step, Vector<double>& change) const {
  const auto probe = [&](Vector<double>& gradient) {
    if (box_ != nullptr) project(*box_, probe_);
    if (!std::isfinite(objective_.value_and_gradient(probe_, gradient))) fill(gradient, NAN);
  };
  terrace::add(1.0, x_, step, v, probe_);
  if (box_ != nullptr) {
    if (!excess_) excess_ = zeros_like(x_);
    copy(probe_, *excess_);
  }
  probe(change);
  // What a bound has cut off the probe is taken in the opposite direction.
  if (box_ == nullptr || add_and_square(-1, probe_, 0, probe_, 1, *excess_) == 0) {
    return terrace::add(1.0, change, -1.0, gradient_, change);
  }
  terrace::add(1.0, x_, -1.0, *excess_, probe_);
  probe(*excess_);
  terrace::add(1.0, change, -1.0, *excess_, change);
}

// The probe must stand out from the rounding of x and of the gradient. The second takes a
// curvature to judge, so a probe whose result is far off the mark is repeated.
void SecantHessian::apply(const Vector<double>& v, Vector<double>& product) const {
  constexpr double kShare = 3e-8;
  constexpr int kMaxProbes = 24;
  const double v_norm = norm(v);
  if (v_norm == 0) return fill(product, 0);
  const double least_length = kShare * x_norm_;
  const double wanted_change = kShare * gradient_norm_;
  double length = std::max(least_length, curvature_ > 0 ? wanted_change / curvature_ : 0);
  if (length == 0) length = kShare;
  double side = 1;
  double change = NAN;
  for (int probes = 1;; ++probes) {
    difference(v, side * length / v_norm, product);
    change = norm(product);
    if (probes == kMaxProbes) break;
    if (!std::isfinite(change)) {
      side = -side;
      if (side > 0) length *= 1e-4;
    } else if (wanted_change > 0 && change > 1e3 * wanted_change && length > least_length) {
      length = std::max(least_length, length * std::max(wanted_change / change, 1e-8));
    } else if (change < 1e-5 * wanted_change && x_norm_ == 0) {
      length *= 1e4;
    } else {
      break;
    }
  }
  scale(v_norm / (side * length), product, product);
  if (!std::isfinite(change)) return;
  curvature_ = std::max(curvature_is_old_ ? 0 : curvature_, change / length);
  curvature_is_old_ = false;
}

DirectionMeasures SecantHessian::measure(const Vector<double>& g, const Vector<double>& d) const {
  apply(d, work_);
  const auto [slope, curvature] = dots(g, work_, d);
  return {slope, curvature, dot(d, d)};
}

std::optional<DirectionMeasures> SecantHessian::smooth(const Vector<double>& g, Vector<double>& d,
                                                       int sweeps) const {
  if (!smoother_) smoother_.emplace(g.context(), g.layout());
  if (!memory_ || sweeps == 0) return smoother_->smooth(*this, g, d, sweeps);
  const int probes = smoother_->scaling().update(*this);
  // The rows have changed, so older steps describe another Hessian.
  if (probes > 1) memory_->clear();
  copy(g, work_);
  memory_->first_loop(work_, &d);
  DirectionMeasures direction = smoother_->sweep(*this, work_, d, sweeps);
  if (!memory_->empty()) {
    memory_->second_loop(d);
    direction = measure(g, d);
    direction.gradient_curvature_bound = weighted_square(smoother_->scaling().sizes(), g);
    direction.extra_products = 1;
  }
  direction.extra_products += probes;
  return direction;
}

std::optional<DirectionMeasures> SecantHessian::solve(const Vector<double>& g,
                                                      const Vector<double>* free,
                                                      Vector<double>& d) const {
  if (!memory_) return std::nullopt;
  const auto keep_free = [&] {
    if (free != nullptr) multiply(*free, d, d);
  };
  copy(g, d);
  keep_free();
  if (memory_->empty()) {
    scale(1 / norm(d), d, d);
    return measure(g, d);
  }
  memory_->first_loop(d);
  keep_free();
  scale(memory_->inverse_curvature(), d, d);
  memory_->second_loop(d);
  keep_free();
  const auto [slope, square] = dots(g, d, d);
  return DirectionMeasures{slope, slope, square};
}

}  // namespace terrace
