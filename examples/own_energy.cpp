// A soap film of varying tension, held on a wavy wire at x = 0 and x = 2 and periodic in y. It
// sags under its weight onto a floor.

#include <cstdio>
#include <terrace/terrace.hpp>

namespace math = terrace::math;
using terrace::Position;

struct Film {
  static constexpr int dimension = 2;
  static constexpr int coefficients = 1;
  double weight;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(terrace::Site x, T u, terrace::Vec<T, 2> grad) const {
    return x.coefficient(0) * sqrt(1 + dot(grad, grad)) + weight * u;
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  terrace::Boundary boundary;
  boundary.x_low =
      terrace::dirichlet([](Position p) { return std::sin(2 * math::kPi * p.y) / 20; });
  boundary.y_low = boundary.y_high = terrace::periodic();
  const terrace::Grid grid(terrace::Context(), {999, 500}, {2, 1}, boundary);

  const auto tension = terrace::sample(
      grid, KOKKOS_LAMBDA(Position p) { return 1 + p.x; });
  const auto floor = terrace::sample(
      grid, KOKKOS_LAMBDA(Position) { return -0.2; });
  terrace::Energy energy(grid, Film{1.5}, {tension});
  auto u = terrace::zeros_like(energy);
  const terrace::Report report = terrace::minimize(energy, u, terrace::Bounds(floor));

  std::printf("%s after %d iterations; the film sags by %.3f\n", to_string(report.status),
              report.iterations(), terrace::max_norm(u));
  return report.converged() ? 0 : 1;
}
