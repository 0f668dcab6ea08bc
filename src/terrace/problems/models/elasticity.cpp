#include <terrace/problems/models/by_dimension.hpp>

namespace terrace {
namespace {

// With shear modulus 1. The logarithm is NaN for an inverted cell, which shortens the step.
template <int D>
struct NeoHookean {
  static constexpr int dimension = D;
  static constexpr int components = D;
  double lambda, load;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, const Vec<T, D>& u,
                                      const Mat<T, D, D>& grad) const {
    Mat<T, D, D> deformation = grad;
    unrolled<D>([&](int i) { deformation[i][i] += 1; });
    const T log_volume = log(determinant(deformation));
    return dot(grad, grad) / 2 + trace(grad) + log_volume * (lambda / 2 * log_volume - 1) +
           load * u[D - 1];
  }
};

}  // namespace

ModelProblem elasticity(const Context& context, const PerSide<Index>& points,
                        const ElasticityOptions& options) {
  validate(options);
  Boundary boundary(neumann());
  boundary.x_low = dirichlet();
  const double lambda = 2 * options.poisson_ratio / (1 - 2 * options.poisson_ratio);
  return detail::model_problem<NeoHookean, 3>("elasticity", Grid(context, points, {}, boundary),
                                              lambda, options.load);
}

}  // namespace terrace
