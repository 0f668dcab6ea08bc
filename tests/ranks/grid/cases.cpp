#include <gtest/gtest.h>

#include <ranks/grid/cases.hpp>
#include <terrace/problems/energy.hpp>

namespace terrace::test {
namespace {

template <int D>
struct Film {
  static constexpr int dimension = D;
  static constexpr int coefficients = 1;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const T& u, const Vec<T, D>& grad) const {
    const T drift = grad[0] + 0.5 * grad[D - 1] + 0.3 * u;
    return x.coefficient(0) * dot(grad, grad) + drift * drift / 4 + sqrt(1 + u * u) +
           u * u * (1 + x.x) - (1 + x.y - x.z) * u;
  }
};

struct TwoFilms {
  static constexpr int dimension = 2;
  static constexpr int components = 2;
  static constexpr int coefficients = 1;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const Vec<T, 2>& u, const Mat<T, 2, 2>& grad) const {
    const T drift = grad[0][0] + grad[1][1] + 0.3 * u[1];
    return x.coefficient(0) * dot(grad, grad) + drift * drift / 4 + sqrt(1 + dot(u, u)) +
           dot(u, u) * (1 + x.x) - x.y * u[0];
  }
};

Boundary random_faces(std::mt19937& random) {
  const auto data = [](Position p, int component) {
    return 0.3 * p.x - 0.2 * p.y * p.z + 0.1 * component;
  };
  const Face kinds[] = {dirichlet(data), neumann(data),
                        robin([](Position p) { return p.y < 0.3 ? 2 : 0; }, data)};
  Boundary boundary;
  const std::pair<Face*, Face*> axes[] = {{&boundary.x_low, &boundary.x_high},
                                          {&boundary.y_low, &boundary.y_high},
                                          {&boundary.z_low, &boundary.z_high}};
  const bool is_all_fixed = random() % 4 == 0;
  for (const auto& [low, high] : axes) {
    *low = kinds[is_all_fixed ? 0 : random() % 3];
    *high = kinds[is_all_fixed ? 0 : random() % 3];
    if (!is_all_fixed && random() % 3 == 0) *low = *high = periodic();
  }
  return boundary;
}

}  // namespace

void for_each_case(int count, Faces faces,
                   const std::function<void(const Grid&, const Grid&)>& visit) {
  const std::vector<std::vector<Index>> shapes = {
      {15, 14, 17},
      {41, 37},
      {150},
      {9, 70, 5},
      {24, 210},
      {2, 3},
      {33, 32},
      {3, 1, 12},
      {5},
      {7, 6, 5},
      {1, 1},
      // Large enough for threads and for the fused pass.
      {44, 26, 70},
      {40, 1700}};
  const Communicator direct = world();
  const Communicator staged = world({true, 100});
  for (int seed = 0; seed < count; ++seed) {
    std::mt19937 random(seed);
    const std::vector<Index>& points = shapes[seed % shapes.size()];
    const Context context(seed % 3 == 0 ? staged : direct, ExecutionSpace(),
                          seed % 5 == 0 ? Traversal::points : kUsualTraversal);
    const Boundary boundary = faces == Faces::any ? random_faces(random) : Boundary();
    const Grid grid = seed % 4 == 0 ? Grid(context, points, {}, boundary)
                                    : Grid(context, points, {}, boundary,
                                           random_part(context.ranks(), points, seed));
    SCOPED_TRACE(join_text("case ", seed, ", ", grid.shape(), ", rank ", context.ranks().rank()));
    visit(grid, Grid(Context(), points, {}, boundary));
  }
}

std::unique_ptr<Objective> general_energy(const Grid& grid) {
  const std::vector<Vector<double>> coefficients{random_field(grid, 7, 1, 0.5, 1)};
  if (grid.dimension() == 1) return std::make_unique<Energy>(grid, Film<1>{}, coefficients);
  if (grid.dimension() == 2) return std::make_unique<Energy>(grid, TwoFilms{}, coefficients);
  return std::make_unique<Energy>(grid, Film<3>{}, coefficients);
}

}  // namespace terrace::test
