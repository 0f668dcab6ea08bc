#include <terrace/kernels/entrywise.hpp>
#include <terrace/solvers/nonlinear/krylov_smoother.hpp>

namespace terrace {

DirectionMeasures KrylovSmoother::smooth(const Hessian& hessian, const Vector<double>& g,
                                         Vector<double>& d, int sweeps) {
  const int probes = sweeps > 0 ? scaling_.update(hessian) : 0;
  DirectionMeasures direction = sweep(hessian, g, d, sweeps);
  direction.extra_products = probes;
  return direction;
}

DirectionMeasures KrylovSmoother::sweep(const Hessian& hessian, const Vector<double>& g,
                                        Vector<double>& d, int sweeps) {
  const auto apply = [&](const Vector<double>& v, Vector<double>& product) {
    hessian.apply(v, product);
  };
  apply(d, residual_);
  add(1.0, g, -1.0, residual_, residual_);
  directions_.restart();
  for (int step = 0; step < sweeps; ++step) {
    divide(residual_, scaling_.sizes(), scaled_);
    const auto length = directions_.advance(residual_, scaled_, apply);
    if (!length) break;
    add(*length, directions_.direction(), 1.0, d, d);
    add(-*length, directions_.product(), 1.0, residual_, residual_);
  }
  const auto [slope, residual_slope] = dots(g, residual_, d);
  return {slope, slope - residual_slope, dot(d, d), weighted_square(scaling_.sizes(), g)};
}

}  // namespace terrace
