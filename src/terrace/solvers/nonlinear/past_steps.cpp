#include <algorithm>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/past_steps.hpp>

namespace terrace {

void PastSteps::add(const Vector<double>& from, const Vector<double>& to) {
  // More would save few iterations and no time.
  constexpr std::size_t kMostSteps = 4;
  count_ = std::min(count_ + 1, kMostSteps);
  if (steps_.size() < count_) steps_.push_back({zeros_like(to), zeros_like(to)});
  const auto end = steps_.begin() + static_cast<std::ptrdiff_t>(count_);
  std::rotate(steps_.begin(), end - 1, end);
  terrace::add(1.0, to, -1.0, from, steps_.front().step);
}

// Each step was conjugate to those before it, so each coefficient has an equation of its own.
Vector<double>* PastSteps::combine(const Hessian& hessian, const Vector<double>& g,
                                   const Vector<double>* free, const Vector<double>& d,
                                   const DirectionMeasures& direction) {
  Step& newest = steps_.front();
  if (free != nullptr) multiply(*free, newest.step, newest.step);
  hessian.apply(newest.step, newest.product);
  const std::vector<double> sums = d.context().in_one_reduction([&] {
    std::vector<double> dots;
    for (std::size_t n = 0; n < count_; ++n) dots.push_back(dot(d, steps_[n].product));
    for (std::size_t n = 0; n < count_; ++n) dots.push_back(dot(g, steps_[n].step));
    dots.push_back(dot(newest.step, newest.product));
    return dots;
  });
  const double* couplings = sums.data();
  const double* slopes = couplings + count_;
  newest.curvature = sums.back();
  if (!(newest.curvature > 0)) return nullptr;
  double curvature = direction.curvature;
  double slope = direction.slope;
  for (std::size_t n = 0; n < count_; ++n) {
    const double ratio = couplings[n] / steps_[n].curvature;
    curvature -= ratio * couplings[n];
    slope -= ratio * slopes[n];
  }
  if (!(curvature > 1e-8 * direction.curvature)) return nullptr;
  const double along = slope / curvature;
  if (!combination_) combination_ = zeros_like(d);
  scale(along, d, *combination_);
  for (std::size_t n = 0; n < count_; ++n) {
    terrace::add((slopes[n] - along * couplings[n]) / steps_[n].curvature, steps_[n].step, 1.0,
                 *combination_, *combination_);
  }
  return &*combination_;
}

}  // namespace terrace
