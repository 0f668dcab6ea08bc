// Energies that look different on the coarse grids.

#include "support/densities.hpp"

namespace terrace::test {
namespace {

// It has a minimum for a factor up to 6.808, but on a single point only up to 16 / e.
struct Bratu {
  double factor;

  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    const double e = -factor * math::exp(u);
    return {e, e, e};
  }
};

// No point of the coarsest grids lies inside it.
struct StiffInclusion {
  KOKKOS_INLINE_FUNCTION Density operator()(Position p, double u) const {
    const bool inside = p.x > 0.3 && p.x < 0.34 && p.y > 0.3 && p.y < 0.34;
    const double stiffness = inside ? 1e8 : 0;
    return {stiffness * u * u / 2, stiffness * u, stiffness};
  }
};

TEST(MisleadingLevels, BratuConvergesUpToItsFold) {
  for (const Index n : {63, 100}) {
    const Diffusion a{{n, n}};
    for (int step = 0; step <= 50; ++step) {
      const Energy energy(a, Bratu{5.8 + 0.02 * step}, a.constant(0));
      for (const auto& options :
           combinations({{"method", "rmtr marc"}, {"max-iterations", "30"}})) {
        EXPECT_TRUE(converged(solve_nonlinear(energy, options))) << n << ' ' << step << options;
      }
    }
  }
}

TEST(MisleadingLevels, TheDefaultMovesToSecondOrderModelsForOneSolve) {
  const Diffusion a{{127, 127}};
  const Energy energy(a, StiffInclusion{}, a.constant(10));
  EXPECT_FALSE(converged(solve_nonlinear(energy, "coarse-model=first-order max-iterations=60")));
  for (const auto& options : combinations({{"method", "rmtr marc"}, {"max-iterations", "60"}})) {
    EXPECT_TRUE(converged(solve_nonlinear(energy, options))) << options;
  }

  const Grid grid = a.grid();
  PointwiseEnergy objective = energy.on(grid);
  Minimizer minimizer(objective);
  Vector<double> first = zeros_like(grid);
  Vector<double> second = zeros_like(grid);
  EXPECT_EQ(minimizer.minimize(first).iterations(), minimizer.minimize(second).iterations());
}

}  // namespace
}  // namespace terrace::test
