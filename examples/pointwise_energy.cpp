// Solves -Laplacian u + (1 + x) u^3 = 100 sin(pi y) on the unit square, with zero on the boundary.

#include <cstdio>
#include <terrace/terrace.hpp>

namespace math = terrace::math;

// The energy density W(x, u) and its first two derivatives with respect to u.
struct Quartic {
  KOKKOS_INLINE_FUNCTION terrace::Density operator()(terrace::Position p, double u) const {
    const double c = 1 + p.x;
    return {c * u * u * u * u / 4, c * u * u * u, 3 * c * u * u};
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const terrace::Grid grid(terrace::Context(), {1000, 1000});
  const auto source = terrace::sample(
      grid, KOKKOS_LAMBDA(terrace::Position p) { return 100 * math::sin(math::kPi * p.y); });

  terrace::PointwiseEnergy energy(terrace::laplacian(grid), Quartic{}, source);
  auto u = terrace::zeros_like(grid);
  const terrace::Report report = terrace::minimize(energy, u);

  std::printf("%s after %d iterations; the largest u is %.4f\n", to_string(report.status),
              report.iterations(), terrace::max_norm(u));
  return report.converged() ? 0 : 1;
}
