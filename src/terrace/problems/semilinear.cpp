#include <terrace/problems/semilinear.hpp>

namespace terrace {
namespace {

struct Exponential {
  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    const double e = math::exp(u);
    return {e, e, e};
  }
};

KOKKOS_INLINE_FUNCTION double profile(double x) { return math::sin(2 * math::kPi * x * (1 - x)); }

}  // namespace

Vector<double> semilinear_solution(const Grid& grid) {
  const double has_y = grid.dimension() >= 2 ? 1 : 0;
  const double has_z = grid.dimension() == 3 ? 1 : 0;
  return sample(
      grid, KOKKOS_LAMBDA(Position p) {
        return profile(p.x) * (profile(p.y) + (1 - has_y)) * (profile(p.z) + (1 - has_z));
      });
}

// Without a source, the gradient at u* is A u* + exp(u*).
Vector<double> semilinear_source(const Grid& grid) {
  Vector<double> source = zeros_like(grid);
  semilinear_energy(grid, std::nullopt).value_and_gradient(semilinear_solution(grid), source);
  return source;
}

PointwiseEnergy semilinear_energy(const Grid& grid, std::optional<Vector<double>> source) {
  return {laplacian(grid), Exponential{}, std::move(source)};
}

}  // namespace terrace
