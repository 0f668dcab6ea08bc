// Implicit Euler steps of the heat equation, which all share one multigrid setup.

#include <cmath>
#include <cstdio>
#include <terrace/terrace.hpp>

namespace math = terrace::math;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const terrace::Grid grid(terrace::Context(), {300, 200}, {1.5, 1.0});
  auto u = terrace::sample(
      grid, KOKKOS_LAMBDA(terrace::Position p) {
        return math::sin(math::kPi * p.x / 1.5) * math::sin(math::kPi * p.y);
      });
  auto previous = terrace::zeros_like(grid);

  const double time_step = 1e-3;
  terrace::Multigrid solver(terrace::laplacian(grid, time_step, 1));  // I - time_step * Laplacian
  for (int step = 0; step < 50; ++step) {
    terrace::copy(u, previous);
    const terrace::Report report = solver.solve(previous, u);
    if (!report.converged()) {
      std::printf("step %d: %s\n", step, report.reason.c_str());
      return 1;
    }
  }

  const double decay = math::kPi * math::kPi * (1 + 1 / (1.5 * 1.5));
  std::printf("the peak is %.3f; implicit Euler on the exact mode gives %.3f\n",
              terrace::max_norm(u), std::pow(1 + time_step * decay, -50));
  return 0;
}
