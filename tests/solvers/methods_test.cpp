// The line-search, gradient and subspace methods, and Hessians from gradients, on pointwise
// energies.

#include "support/densities.hpp"

namespace terrace::test {
namespace {

const Diffusion kSquare{{31, 26}};
const std::vector<Points> kSmallBoxes = {{30}, {15, 18}, {6, 9, 7}};

std::vector<std::string> multilevel_variants() {
  auto variants = combinations({{"method", "mgopt mlgd psc ssc"}});
  for (const auto& more :
       {combinations({{"method", "rmtr marc mgopt"}, {"hessian", "lbfgs differences"}}),
        combinations({{"method", "rmtr marc mgopt"}, {"schedule", "alternating additive"}}),
        combinations({{"coarse-model", "subspace"}, {"hessian", "exact lbfgs"}})}) {
    variants.insert(variants.end(), more.begin(), more.end());
  }
  return variants;
}

std::vector<std::string> all_variants() {
  auto variants = multilevel_variants();
  const auto more = combinations({{"method", "tr arc"}, {"hessian", "lbfgs differences"}});
  variants.insert(variants.end(), more.begin(), more.end());
  variants.insert(variants.end(),
                  {"method=lbfgs ", "method=mgopt schedule=free ", "hessian=lbfgs schedule=free "});
  return variants;
}

TEST(Methods, FindTheManufacturedSolutionFromFarAway) {
  for (const Points& points : kSmallBoxes) {
    const Energy energy = semilinear_on(points);
    for (const double size : {0.0, 6.0, 30.0, -50.0}) {
      for (const auto& variant : all_variants()) {
        SCOPED_TRACE(join_text(testing::PrintToString(points), variant, size));
        const Solution solution =
            solve_nonlinear(energy, variant + "rtol=0 atol=1e-7 max-iterations=1000",
                            scaled_by(size, energy.a.random(0, 1)));
        EXPECT_TRUE(converged(solution));
        EXPECT_LT(relative_error(solution.x, semilinear_profile(energy.a)), 1e-7);
      }
    }
  }
}

TEST(Methods, IterationsHardlyGrowWithTheGrid) {
  const Energy small = semilinear_on({20, 20});
  const Energy large = semilinear_on({127, 127});
  for (const auto& variant : multilevel_variants()) {
    const Solution solution = solve_nonlinear(large, variant);
    EXPECT_TRUE(converged(solution)) << variant;
    EXPECT_LE(solution.report.iterations(),
              1.4 * solve_nonlinear(small, variant).report.iterations())
        << variant;
  }
}

TEST(Methods, DescendIntoADoubleWell) {
  for (const Points& points : kSmallBoxes) {
    const Diffusion a{points};
    const Energy energy(a, DoubleWell{300}, a.constant(0.1));
    for (const Values& start : {a.constant(0), a.random(-2, 2)}) {
      for (const auto& variant : all_variants()) {
        SCOPED_TRACE(join_text(testing::PrintToString(points), variant, " from ", start[0]));
        const Solution solution = solve_nonlinear(energy, variant + "max-iterations=2000", start);
        EXPECT_TRUE(converged(solution));
        EXPECT_LT(solution.measured.value, 0.95 * energy.at(a.constant(0)).value);
      }
    }
  }
}

TEST(Methods, StayInsideTheDomainOfABarrier) {
  for (const Points& points : kSmallBoxes) {
    const Diffusion a{points};
    const Energy energy(a, LogBarrier{}, a.constant(100));
    for (const auto& variant : all_variants()) {
      SCOPED_TRACE(join_text(testing::PrintToString(points), variant));
      const Solution solution = solve_nonlinear(energy, variant + "max-iterations=1000");
      EXPECT_TRUE(converged(solution));
      EXPECT_THAT(solution.x, testing::Each(testing::Lt(1)));
    }
  }
}

TEST(Methods, ConvergeInAnyUnits) {
  const Diffusion a{{15, 18}};
  for (const auto& variant : all_variants()) {
    const Solution plain =
        solve_nonlinear(energy_in({}, a, Exponential{}, a.constant(300)), variant);
    for (const Units units : std::vector<Units>{{1e30, 1}, {1e-30, 1}, {1, 1e30}, {1, 1e-30}}) {
      SCOPED_TRACE(join_text(variant, "f * ", units.objective, ", u * ", units.variable));
      const Solution solution =
          solve_nonlinear(energy_in(units, a, Exponential{}, a.constant(300)), variant);
      EXPECT_TRUE(converged(solution));
      EXPECT_LT(relative_error(scaled_by(1 / units.variable, solution.x), plain.x), 1e-6);
    }
  }
}

TEST(Methods, EndWhenTheToleranceIsBelowRounding) {
  const Diffusion a{{15, 18}};
  const Energy energy(a, Exponential{}, a.random(0, 50));
  for (const auto& variant : all_variants()) {
    const Solution solution = solve_nonlinear(energy, variant + "rtol=0");
    EXPECT_TRUE(ended(solution.report, Status::rounding_limit, 400)) << variant;
    EXPECT_LT(solution.measured.gradient_norm, 1e-11 * euclidean_norm(energy.source)) << variant;
  }
}

// Its second derivative must not be read.
struct WithoutCurvature {
  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    return {math::exp(u), math::exp(u), NAN};
  }
};

TEST(Methods, ThoseForGradientsReadNoHessian) {
  const Energy energy(kSquare, WithoutCurvature{}, kSquare.constant(50));
  for (const char* options : {"method=mlgd", "method=lbfgs", "hessian=lbfgs", "hessian=differences",
                              "method=ssc hessian=lbfgs"}) {
    EXPECT_TRUE(solve_nonlinear(energy, options).report.converged()) << options;
  }
}

TEST(Methods, ASecondSolveRepeatsTheFirst) {
  const Grid grid = kSquare.grid();
  PointwiseEnergy objective = semilinear_on(kSquare.points).on(grid);
  for (const Method method : {Method::mlgd, Method::lbfgs, Method::mgopt}) {
    MinimizeOptions options{method};
    if (method == Method::mgopt) options.hessian = HessianKind::lbfgs;
    Minimizer minimizer(objective, options);
    const auto solve = [&] {
      Vector<double> u = zeros_like(grid);
      minimizer.minimize(u);
      return to_host(grid, u);
    };
    const Values first = solve();
    EXPECT_EQ(solve(), first);
  }
}

TEST(Methods, RefuseOptionsThatContradictThem) {
  const Energy energy = semilinear_on({7});
  for (const char* options :
       {"method=lbfgs hessian=exact", "method=mlgd hessian=lbfgs", "method=psc schedule=free",
        "method=ssc coarse-model=galerkin", "hessian=lbfgs coarse-model=second-order",
        "method=mgopt initial-radius=1"}) {
    EXPECT_THROW(solve_nonlinear(energy, options), Error) << options;
  }
}

}  // namespace
}  // namespace terrace::test
