#include <terrace/kernels/grid/sample.hpp>
#include <terrace/problems/models/by_dimension.hpp>

namespace terrace {
namespace {

template <int D>
struct Membrane {
  static constexpr int dimension = D;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, const T& /*u*/, const Vec<T, D>& grad) const {
    return dot(grad, grad) / 2;
  }
};

// The unit sphere's top out to the radius `join`, and beyond it the radial harmonic function of
// `tail_dimension` dimensions with the same value and slope. The box spans (-2, 2) in these units.
struct Cap {
  int dimension;
  double join;
  int tail_dimension;

  KOKKOS_INLINE_FUNCTION double operator()(Position p) const {
    const double x = p.x - 0.5;
    const double y = (p.y - 0.5) * (dimension >= 2);
    const double z = (p.z - 0.5) * (dimension == 3);
    const double r = 4 * math::sqrt(x * x + y * y + z * z);
    const double inner = math::min(r, join);
    const double height = math::sqrt(1 - inner * inner);
    const double ratio = math::max(r, join) / join;
    double tail = ratio - 1;
    if (tail_dimension == 2) tail = math::log(ratio);
    if (tail_dimension == 3) tail = 1 - 1 / ratio;
    return height - join * join / height * tail;
  }
};

}  // namespace

ModelProblem obstacle(const Context& context, const PerSide<Index>& points) {
  // In two dimensions this radius of contact makes the solution zero at r = 2.
  constexpr double kContact = 0.697965148223374;
  const int dimension = static_cast<int>(points.size());
  const Cap solution{dimension, kContact, dimension};
  const Cap bump{dimension, 0.9, 1};
  const Grid grid(context, points, {}, dirichlet(solution));
  ModelProblem problem = detail::model_problem<Membrane, 1>("obstacle", grid);
  problem.bounds = [=] { return Bounds{sample(grid, bump)}; };
  problem.solution = [=] { return sample(grid, solution); };
  return problem;
}

}  // namespace terrace
