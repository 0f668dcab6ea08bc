// The minimizers on pointwise energies, from well-behaved to broken.

#include <cmath>

#include "support/densities.hpp"

namespace terrace::test {
namespace {

using testing::Each;
using testing::PrintToString;

const Diffusion kSquare{{31, 26}};
const std::vector<Points> kSmallBoxes = {{60}, {31, 26}, {10, 13, 9}};

// The recorded values may rise by their own rounding, and no more.
testing::AssertionResult never_rises(const Solution& solution) {
  const std::vector<Iterate>& history = solution.report.history;
  for (std::size_t n = 1; n < history.size(); ++n) {
    const double before = history[n - 1].objective.value_or(NAN);
    const double rise = history[n].objective.value_or(NAN) - before;
    if (!(rise <= 1e-12 * std::max(std::abs(before), solution.measured.magnitude))) {
      return testing::AssertionFailure() << "iteration " << n << " adds " << rise;
    }
  }
  return testing::AssertionSuccess();
}

TEST(Minimize, EveryVariantFindsTheManufacturedSolution) {
  for (const Points& points : kSmallBoxes) {
    const Energy energy = semilinear_on(points);
    for (const auto& variant : every_variant()) {
      for (const char* start : {"coarse-start=true", "coarse-start=false"}) {
        SCOPED_TRACE(PrintToString(points) + variant + start);
        const Solution solution = solve_nonlinear(energy, variant + start + " max-iterations=20");
        EXPECT_TRUE(converged(solution));
        EXPECT_TRUE(never_rises(solution));
        EXPECT_LT(relative_error(solution.x, semilinear_profile(energy.a)), 1e-7);
      }
    }
  }
}

TEST(Minimize, SolvesBoxesOfAnyShape) {
  for (const Points& points : std::vector<Points>{{1},
                                                  {2},
                                                  {1, 1},
                                                  {2, 2},
                                                  {64, 64},
                                                  {97, 101},
                                                  {2000, 3},
                                                  {1, 1, 1},
                                                  {2, 3, 2},
                                                  {200, 150, 1},
                                                  {37, 29, 6},
                                                  {3000}}) {
    const Energy energy = semilinear_on(points);
    for (const auto& options : combinations({{"method", "rmtr marc"}, {"max-iterations", "12"}})) {
      EXPECT_TRUE(converged(solve_nonlinear(energy, options))) << PrintToString(points) << options;
    }
  }
}

TEST(Minimize, IterationsDoNotGrowWithTheGrid) {
  for (const auto& options :
       combinations({{"method", "rmtr marc"}, {"coarse-start", "true false"}})) {
    std::vector<int> counts;
    for (const Index n : {63, 128, 250, 511}) {
      const Solution solution = solve_nonlinear(semilinear_on({n, n}), options);
      EXPECT_TRUE(converged(solution));
      counts.push_back(solution.report.iterations());
    }
    EXPECT_THAT(counts, Each(testing::Le(counts.front()))) << options;
  }
}

TEST(Minimize, ConvergesFromLargeRandomStarts) {
  for (const Points& points : kSmallBoxes) {
    const Energy energy = semilinear_on(points);
    for (const double size : {1.0, 6.0, 50.0, -50.0}) {
      for (const auto& variant : every_variant()) {
        SCOPED_TRACE(join_text(PrintToString(points), variant, size));
        const Solution solution = solve_nonlinear(
            energy, variant + "rtol=0 atol=1e-7 max-iterations=100", energy.a.random(0, size));
        EXPECT_TRUE(converged(solution));
        EXPECT_TRUE(never_rises(solution));
        EXPECT_LT(relative_error(solution.x, semilinear_profile(energy.a)), 1e-7);
      }
    }
  }
}

TEST(Minimize, TheFirstStepStaysInsideTheInitialRadius) {
  for (const Points& points : std::vector<Points>{{2}, {60}, {65}, {31, 26}, {4, 4}, {10, 13, 9}}) {
    const Energy energy = semilinear_on(points);
    for (const auto& variant : every_variant()) {
      if (variant.find("arc") != std::string::npos) continue;
      for (const double radius : {1e-6, 0.3}) {
        const std::string options = join_text(variant, "initial-radius=", radius);
        SCOPED_TRACE(PrintToString(points) + options);
        const double length =
            euclidean_norm(solve_nonlinear(energy, options + " max-iterations=1").x);
        EXPECT_LE(length, radius * (1 + 1e-12));
        EXPECT_GT(length, radius / 20);
        EXPECT_TRUE(converged(solve_nonlinear(energy, options)));
      }
    }
  }
}

TEST(Minimize, ALargeCubicWeightShortensTheFirstStepAndIsThenRelaxed) {
  const Energy energy = semilinear_on(kSquare.points);
  const double weight = 1e9;
  // A step that minimizes a convex model with this cubic term is no longer.
  const double bound = std::sqrt(energy.at(kSquare.constant(0)).gradient_norm / weight);
  for (const auto& variant : every_variant()) {
    if (variant.find("arc") == std::string::npos) continue;
    const std::string options =
        join_text(variant, "coarse-start=false initial-cubic-weight=", weight);
    const Solution first = solve_nonlinear(energy, options + " max-iterations=1");
    EXPECT_LT(euclidean_norm(first.x), 20 * bound) << options;
    EXPECT_TRUE(converged(solve_nonlinear(energy, options))) << options;
  }
}

TEST(Minimize, DescendsIntoADoubleWell) {
  for (const Points& points : kSmallBoxes) {
    for (const double depth : {100.0, 600.0}) {
      const Diffusion a{points};
      const Energy energy(a, DoubleWell{depth}, a.constant(0.1));
      for (const Values& start : {a.constant(0), a.random(-2, 2)}) {
        for (const auto& variant : every_variant()) {
          SCOPED_TRACE(join_text(PrintToString(points), variant, depth, " from ", start[0]));
          const Solution solution = solve_nonlinear(energy, variant, start);
          EXPECT_TRUE(converged(solution));
          EXPECT_TRUE(never_rises(solution));
          // The stationary point next to zero is a saddle, and hardly lower than zero.
          EXPECT_LT(solution.measured.value, 0.95 * energy.at(a.constant(0)).value);
        }
      }
    }
  }
}

TEST(Minimize, StaysInsideTheDomainOfABarrier) {
  for (const Points& points : kSmallBoxes) {
    const Diffusion a{points};
    for (const double load : {30.0, 200.0}) {
      const Energy energy(a, LogBarrier{}, a.constant(load));
      for (const auto& variant : every_variant()) {
        SCOPED_TRACE(join_text(PrintToString(points), variant, load));
        const Solution solution = solve_nonlinear(energy, variant);
        EXPECT_TRUE(converged(solution));
        EXPECT_TRUE(never_rises(solution));
        EXPECT_THAT(solution.x, Each(testing::Lt(1)));
      }
    }
  }
}

TEST(Minimize, ConvergesWhereTheDensityCancelsInside) {
  for (const double load : {1e-2, 1e-4, 1e-6, 1e-8, 1e-12}) {
    const Energy energy(kSquare, Pendulum{}, kSquare.constant(load));
    for (const auto& variant : every_variant()) {
      EXPECT_TRUE(converged(solve_nonlinear(energy, variant + "max-iterations=20")))
          << variant << load;
    }
  }
}

TEST(Minimize, ReturnsZeroWhereZeroIsStationary) {
  const Energy energy(kSquare, Pendulum{}, kSquare.constant(0));
  for (const auto& method : every_method()) {
    const Solution solution = solve_nonlinear(energy, method + "rtol=0");
    EXPECT_TRUE(ended(solution.report, Status::converged, 0)) << method;
    EXPECT_THAT(solution.x, Each(0.0));
    const Solution from_afar = solve_nonlinear(energy, method + "rtol=1e-14", kSquare.random(0, 1));
    EXPECT_TRUE(converged(from_afar)) << method;
  }
}

template <class Function>
void expect_indifference_to_units(const Function& density, const Values& source,
                                  const Values& start) {
  for (const auto& variant : every_variant()) {
    const Solution plain = solve_nonlinear(energy_in({}, kSquare, density, source), variant, start);
    for (const Units units : std::vector<Units>{
             {1e30, 1}, {1e-30, 1}, {1, 1e30}, {1, 1e-30}, {1e30, 1e-30}, {1e-30, 1e30}}) {
      SCOPED_TRACE(join_text(variant, "f * ", units.objective, ", u * ", units.variable));
      const Solution solution = solve_nonlinear(energy_in(units, kSquare, density, source), variant,
                                                scaled_by(units.variable, start));
      EXPECT_TRUE(converged(solution));
      EXPECT_EQ(solution.report.iterations(), plain.report.iterations());
      EXPECT_LT(relative_error(scaled_by(1 / units.variable, solution.x), plain.x), 1e-7);
    }
  }
}

TEST(Minimize, IsIndifferentToUnitsOnAConvexEnergy) {
  expect_indifference_to_units(Exponential{}, kSquare.constant(300), kSquare.constant(0));
}

TEST(Minimize, IsIndifferentToUnitsUnderNegativeCurvature) {
  expect_indifference_to_units(DoubleWell{100}, kSquare.constant(1), kSquare.constant(0));
}

TEST(Minimize, IsNeverFalselyConvergedAtExtremeScales) {
  for (const auto& method : every_method()) {
    for (const Units units :
         std::vector<Units>{{1e200, 1}, {1e-200, 1}, {1e200, 1e200}, {1e-200, 1e-200}}) {
      const Solution solution =
          solve_nonlinear(energy_in(units, kSquare, Exponential{}, kSquare.constant(30)), method);
      EXPECT_TRUE(converged(solution) || ended(solution.report, Status::non_finite, 20))
          << method << units.objective << " " << units.variable << ": "
          << converged(solution).message();
    }
  }
}

TEST(Minimize, EndsPromptlyWhenTheToleranceIsBelowRounding) {
  for (const Points& points : kSmallBoxes) {
    const Diffusion a{points};
    for (const Energy& energy :
         {Energy(a, Exponential{}, a.random(0, 50)), Energy(a, Pendulum{}, a.random(0, 1e-3))}) {
      for (const auto& variant : every_variant()) {
        for (const char* tolerance : {"rtol=1e-20", "rtol=0"}) {
          SCOPED_TRACE(join_text(PrintToString(points), variant, tolerance, " ", energy.source[0]));
          const Solution solution = solve_nonlinear(energy, variant + tolerance);
          EXPECT_TRUE(ended(solution.report, Status::rounding_limit, 40));
          EXPECT_LT(solution.measured.gradient_norm, 1e-12 * euclidean_norm(energy.source));
        }
      }
    }
  }
}

TEST(Minimize, RecognizesRoundingInAGradientWhoseTermsCancel) {
  const Diffusion a{{63, 63}};
  const Energy energy(a, Exponential{}, a.constant(1 + 1e-9));
  for (const auto& method : every_method()) {
    const Solution solution = solve_nonlinear(energy, method);
    // The terms may also cancel exactly.
    EXPECT_TRUE(converged(solution) || ended(solution.report, Status::rounding_limit, 25))
        << method << converged(solution).message();
  }
}

// exp(u) with its value and derivatives multiplied by factors, wherever |u| >= `from`.
struct Faulty {
  Density factors;
  double from = 0;

  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    const double e = math::exp(u);
    if (math::abs(u) < from) return {e, e, e};
    return {factors.value * e, factors.first * e, factors.second * e};
  }
};

Solution solve_faulty(const Faulty& density, const std::string& options) {
  return solve_nonlinear(Energy(kSquare, density, kSquare.constant(100)), options);
}

TEST(Minimize, ReportsNaNAndKeepsTheStart) {
  for (const auto& variant : every_variant()) {
    for (const Density factors : std::vector<Density>{
             {NAN, NAN, NAN}, {NAN, 1, 1}, {1, NAN, 1}, {1, 1, NAN}, {INFINITY, 1, 1}}) {
      SCOPED_TRACE(join_text(variant, factors.value, factors.first, factors.second));
      const Solution solution = solve_faulty({factors}, variant);
      EXPECT_TRUE(ended(solution.report, Status::non_finite, 1));
      EXPECT_THAT(solution.x, Each(testing::Not(testing::IsNan())));
    }
  }
}

TEST(Minimize, ReportsNaNThatBlocksTheWay) {
  for (const auto& variant : every_variant()) {
    for (const double from : {1e-300, 0.5}) {
      SCOPED_TRACE(join_text(variant, from));
      const Solution solution = solve_faulty({{NAN, NAN, NAN}, from}, variant);
      EXPECT_TRUE(ended(solution.report, Status::non_finite, 200));
      EXPECT_THAT(solution.x, Each(testing::Lt(from)));
    }
  }
}

TEST(Minimize, RejectionsDoNotMultiplyTheVisitsToCoarseLevels) {
  const Diffusion a{{63, 63}};
  const Energy energy(a, Faulty{{NAN, NAN, NAN}, 1e-300}, a.constant(100));
  for (const auto& variant : every_variant()) {
    const auto levels = solve_nonlinear(energy, variant + "max-iterations=3").report.levels;
    for (std::size_t level = 1; level < levels.size(); ++level) {
      EXPECT_LE(levels[level].visits, 2 * levels[level - 1].visits) << variant << level;
    }
  }
}

TEST(Minimize, EndsPromptlyOnAWrongGradient) {
  for (const auto& variant : every_method()) {
    for (const Density factors : std::vector<Density>{{1, -1, 1}, {1, 0, 1}, {1000, 1, 1}}) {
      SCOPED_TRACE(join_text(variant, factors.value, " ", factors.first, " ", factors.second));
      const Solution solution = solve_faulty({factors}, variant);
      EXPECT_TRUE(ended(solution.report, Status::stalled, 150));
    }
  }
}

TEST(Minimize, SurvivesAWrongSecondDerivative) {
  for (const auto& variant : every_variant()) {
    for (const double factor : {0.0, 2.0, -1.0}) {
      EXPECT_TRUE(converged(solve_faulty({{1, 1, factor}}, variant))) << variant << factor;
    }
  }
}

TEST(Minimize, EndsWithAStatusWhenUnboundedBelow) {
  for (const auto& variant : every_variant()) {
    for (const Energy& energy :
         {Energy(kSquare, Faulty{{-1, -1, -1}}, kSquare.constant(100)),
          Energy(kSquare, DoubleWell{-1}, kSquare.constant(1000)),
          Energy({kSquare.points, {}, 1, -100}, Pendulum{}, kSquare.constant(1))}) {
      SCOPED_TRACE(join_text(variant, energy.source[0]));
      const Solution solution = solve_nonlinear(energy, variant + "max-iterations=100");
      EXPECT_TRUE(ended(solution.report, Status::unbounded, 15));
      EXPECT_TRUE(never_rises(solution));
    }
  }
}

TEST(Minimize, RefusesMisuse) {
  const Energy energy = semilinear_on(kSquare.points);
  EXPECT_THROW(solve_nonlinear(energy, "method=arc initial-radius=1"), Error);
  EXPECT_THROW(solve_nonlinear(energy, "method=tr initial-cubic-weight=1"), Error);
  const Grid grid = kSquare.grid();
  PointwiseEnergy objective = energy.on(grid);
  Vector<double> misfit = zeros_like(Grid(grid.context(), {5}));
  EXPECT_THROW(minimize(objective, misfit), Error);
  Vector<double> source = zeros_like(grid);
  PointwiseEnergy sharing(laplacian(grid), Exponential{}, source);
  EXPECT_THROW(minimize(sharing, source), Error);
}

TEST(Minimize, AMonitorSeesTheCurrentIterateInX) {
  const Energy energy = semilinear_on(kSquare.points);
  const Grid grid = kSquare.grid();
  PointwiseEnergy objective = energy.on(grid);
  Vector<double> u = zeros_like(grid);
  Stopping stopping;
  stopping.monitor = [&](const Iterate& now) {
    EXPECT_NEAR(energy.at(to_host(grid, u)).gradient_norm / now.norm, 1, 1e-3) << now.iteration;
    return true;
  };
  EXPECT_GE(minimize(objective, u, {}, stopping).iterations(), 3);
}

}  // namespace
}  // namespace terrace::test
