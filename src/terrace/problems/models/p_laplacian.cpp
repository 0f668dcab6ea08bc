#include <terrace/problems/models/by_dimension.hpp>

namespace terrace {
namespace {

template <int D>
struct PowerOfSlope {
  static constexpr int dimension = D;
  double p, epsilon;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, const T& u, const Vec<T, D>& grad) const {
    return pow(epsilon * epsilon + dot(grad, grad), p / 2) / p - u;
  }
};

}  // namespace

ModelProblem p_laplacian(const Context& context, const PerSide<Index>& points,
                         const PLaplacianOptions& options) {
  validate(options);
  return detail::model_problem<PowerOfSlope, 1>("p-laplacian", Grid(context, points), options.p,
                                                options.epsilon);
}

}  // namespace terrace
