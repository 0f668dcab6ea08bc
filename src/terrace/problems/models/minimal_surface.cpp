#include <terrace/kernels/grid/sample.hpp>
#include <terrace/problems/models/by_dimension.hpp>

namespace terrace {
namespace {

template <int D>
struct Area {
  static constexpr int dimension = D;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, const T& /*u*/, const Vec<T, D>& grad) const {
    return sqrt(1 + dot(grad, grad));
  }
};

struct ScherkSurface {
  double a;

  KOKKOS_INLINE_FUNCTION double operator()(Position p) const {
    return math::log(math::cos(a * (p.y - 0.5)) / math::cos(a * (p.x - 0.5))) / a;
  }
};

}  // namespace

ModelProblem minimal_surface(const Context& context, const PerSide<Index>& points,
                             const MinimalSurfaceOptions& options) {
  validate(options);
  const ScherkSurface surface{options.steepness};
  const Grid grid(context, points, {}, dirichlet(surface));
  ModelProblem problem = detail::model_problem<Area, 2>("minimal-surface", grid);
  problem.solution = [=] { return sample(grid, surface); };
  return problem;
}

}  // namespace terrace
