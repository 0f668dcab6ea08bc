#include <cmath>
#include <terrace/problems/models/by_dimension.hpp>

namespace terrace {
namespace {

template <int D>
struct Condensate {
  static constexpr int dimension = D;
  static constexpr int components = 2;
  double well_depth;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, const Vec<T, 2>& u,
                                      const Mat<T, 2, D>& grad) const {
    const T defect = 1 - dot(u, u);
    return dot(grad, grad) / 2 + well_depth * defect * defect;
  }
};

}  // namespace

ModelProblem ginzburg_landau(const Context& context, const PerSide<Index>& points,
                             const GinzburgLandauOptions& options) {
  validate(options);
  Boundary boundary(dirichlet([degree = options.degree](Position p, int component) {
    const double phase = degree * std::atan2(p.y - 0.5, p.x - 0.5);
    return component == 0 ? std::cos(phase) : std::sin(phase);
  }));
  boundary.z_low = boundary.z_high = neumann();
  return detail::model_problem<Condensate, 2>(
      "ginzburg-landau", Grid(context, points, {}, boundary), 0.25 / (options.core * options.core));
}

}  // namespace terrace
