#include <algorithm>
#include <cmath>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/projected_steps.hpp>

namespace terrace {

const Vector<double>& ProjectedSteps::free_gradient(const Vector<double>& g, const Room& room) {
  multiply(room.free, g, residual_);
  return residual_;
}

// The stiffest curvature met so far, with the rows scaled, sets the length, so that the steps
// smooth.
DirectionMeasures ProjectedSteps::smooth(const Hessian& hessian, const Vector<double>& g,
                                         const Room& room, Vector<double>& d, int sweeps) {
  confine(room, 1, d);
  hessian.apply(d, residual_);
  add(1.0, g, -1.0, residual_, residual_);
  const int probes = sweeps > 0 ? scaling_.update(hessian) : 0;
  const Vector<double>& sizes = scaling_.sizes();
  double stiffness = 0;
  if (sweeps > 0) {
    multiply(room.free, residual_, change_);
    divide(change_, sizes, change_);
    hessian.apply(change_, product_);
    divide(product_, sizes, product_);
    const double length = norm(change_);
    // A model without curvature gives no length in its own units.
    stiffness = std::isnormal(norm(product_) / length) ? norm(product_) / length : length;
  }
  for (int sweep = 0; sweep < sweeps && stiffness > 0; ++sweep) {
    divide(residual_, sizes, change_);
    add(1.0, d, 1 / stiffness, change_, change_);
    confine(room, 1, change_);
    add(1.0, change_, -1.0, d, change_);
    hessian.apply(change_, product_);
    const auto [slope, curvature] = dots(residual_, product_, change_);
    if (!(slope > 0)) break;
    const double share = curvature > 1.5 * slope ? slope / curvature : 1;
    add(share, change_, 1.0, d, d);
    add(-share, product_, 1.0, residual_, residual_);
    stiffness = std::max(stiffness, curvature / weighted_square(sizes, change_));
  }
  confine(room, 1, d);
  const auto [slope, residual_slope, square] = d.context().in_one_reduction([&] {
    const auto slopes = dots(g, residual_, d);
    return std::array{slopes[0], slopes[1], dot(d, d)};
  });
  DirectionMeasures direction{slope, slope - residual_slope, square};
  direction.extra_products = probes + 1;
  return direction;
}

int ProjectedSteps::backtrack(const Hessian& hessian, const Vector<double>& g, const Room& room,
                              Vector<double>& d) {
  constexpr int kMaxHalvings = 12;
  for (int halvings = 0; halvings < kMaxHalvings; ++halvings) {
    copy(d, change_);
    confine(room, std::ldexp(1.0, -halvings), change_);
    hessian.apply(change_, product_);
    const auto [slope, curvature] = dots(g, product_, change_);
    if (slope > 0 && curvature / 2 <= 0.9 * slope) {
      copy(change_, d);
      return halvings + 1;
    }
  }
  fill(d, 0);
  return kMaxHalvings;
}

}  // namespace terrace
