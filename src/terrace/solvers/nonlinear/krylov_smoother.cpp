#include <cmath>
#include <terrace/solvers/nonlinear/krylov_smoother.hpp>

namespace terrace {

DirectionMeasures KrylovSmoother::smooth(const Hessian& hessian, const Vector<double>& g,
                                         Vector<double>& d, int sweeps) {
  const auto apply = [&](const Vector<double>& v, Vector<double>& product) {
    hessian.apply(v, product);
  };
  apply(g, residual_);
  const double gradient_curvature = dot(g, residual_);
  apply(d, residual_);
  add(1.0, g, -1.0, residual_, residual_);
  directions_.restart();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const auto length = directions_.advance(residual_, residual_, apply);
    if (!length) break;
    add(*length, directions_.direction(), 1.0, d, d);
    add(-*length, directions_.product(), 1.0, residual_, residual_);
  }
  const auto [slope, residual_slope] = dots(g, residual_, d);
  return {slope, slope - residual_slope, dot(d, d), std::abs(gradient_curvature)};
}

}  // namespace terrace
