#include <cmath>
#include <terrace/hierarchy/geometric_hierarchy.hpp>

#include "support/host_problem.hpp"

namespace terrace::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::PrintToString;
using testing::ThrowsMessage;

const std::vector<Points> kSmallBoxes = {{100}, {40, 33}, {12, 15, 10}};

std::vector<std::string> every_outer_iteration() {
  return combinations({{"cycle", "fmg v"}, {"krylov", "none cg"}, {"precision", "mixed double"}});
}

double smooth_coefficient(Position p) { return std::exp(2 * std::sin(5 * p.x + 3 * p.y - p.z)); }

// No coarse grid follows the edges of this block.
Diffusion with_inclusion(const Points& points, double contrast) {
  Diffusion a{points};
  a.coefficient = [contrast](Position p) {
    return p.x > 0.3 && p.x < 0.7 && (p.y == 0 || (p.y > 0.2 && p.y < 0.6)) ? contrast : 1;
  };
  return a;
}

TEST(Multigrid, ConvergesWithEveryCombinationOfOptions) {
  for (const Points& points : kSmallBoxes) {
    const Diffusion a{points};
    for (const auto& options :
         combinations({{"cycle", "fmg v w f"},
                       {"smoother", "richardson jacobi gauss-seidel sor ssor chebyshev"},
                       {"krylov", "none cg"},
                       {"precision", "mixed double"},
                       {"max-iterations", "40"}})) {
      EXPECT_TRUE(converged(solve_linear(a, a.random(-1, 2), options)))
          << PrintToString(points) << options;
    }
  }
}

TEST(Multigrid, ConvergesWithAnySplitOfTheSweeps) {
  const Diffusion a{{40, 33}};
  for (const auto& options : combinations({{"pre-sweeps", "auto 0 1 3"},
                                           {"post-sweeps", "auto 1 2"},
                                           {"krylov", "none cg"},
                                           {"cycle", "fmg w"},
                                           {"max-iterations", "40"}})) {
    EXPECT_TRUE(converged(solve_linear(a, a.constant(1), options))) << options;
  }
  EXPECT_TRUE(converged(solve_linear(a, a.constant(1), "pre-sweeps=2 post-sweeps=0")));
}

TEST(Multigrid, MatchesTheClosedFormOfAnEigenmode) {
  const Diffusion a{{50, 31}, {2, 0.5}, 3, 7};
  const Values mode = a.sampled(
      [](Position p) { return std::sin(3 * math::kPi * p.x / 2) * std::sin(2 * math::kPi * p.y); });
  const auto eigenvalue = [](double frequency, double h) {
    return std::pow(2 * std::sin(frequency * math::kPi * h / 2) / h, 2);
  };
  const double lambda = 3 * (eigenvalue(1.5, 2.0 / 51) + eigenvalue(2, 0.5 / 32)) + 7;
  EXPECT_LT(relative_error(solve_linear(a, scaled_by(lambda, mode), "rtol=1e-12").x, mode), 1e-11);
}

TEST(Multigrid, SolvesBoxesOfAnyShape) {
  const std::vector<Diffusion> boxes = {{{1}},
                                        {{2}},
                                        {{3}},
                                        {{64}},
                                        {{997}},
                                        {{1, 1}},
                                        {{2, 2}},
                                        {{1, 50}},
                                        {{64, 64}},
                                        {{97, 101}},
                                        {{130, 66}},
                                        {{2000, 3}},
                                        {{3, 2000}},
                                        {{1, 1, 1}},
                                        {{2, 2, 2}},
                                        {{32, 32, 32}},
                                        {{29, 37, 31}},
                                        {{200, 150, 1}},
                                        {{1, 300, 2}},
                                        {{75, 53, 9}},
                                        {{60, 60}, {1, 1000}},
                                        {{2000, 3}, {500, 1}},
                                        {{20, 30, 25}, {0.01, 1, 50}},
                                        {{200, 150, 1}, {200, 150, 2}}};
  for (const Diffusion& a : boxes) {
    for (const auto& options : combinations({{"cycle", "fmg v"}, {"max-iterations", "14"}})) {
      SCOPED_TRACE(PrintToString(a.points) + PrintToString(a.lengths) + options);
      EXPECT_TRUE(converged(solve_linear(a, a.constant(1), options)));
      EXPECT_TRUE(converged(solve_linear(a, a.random(-1, 1), options)));
    }
  }
}

TEST(Multigrid, SolvesLongLinesAsFarAsRoundingAllows) {
  for (const Index n : {30000, 1000000}) {
    const Diffusion a{{n}};
    // Second differences are exact for a parabola.
    const Values exact = a.sampled([](Position p) { return p.x * (1 - p.x) / 2; });
    for (const char* options : {"cycle=fmg", "cycle=v", "krylov=cg"}) {
      const Solution solution = solve_linear(a, a.constant(1), options);
      EXPECT_TRUE(converged(solution) || ended(solution.report, Status::rounding_limit, 20))
          << n << options << solution.report.iterations();
      EXPECT_LT(relative_error(solution.x, exact), 1e-10) << n << options;
    }
  }
}

TEST(Multigrid, ConvergesFromAnyStart) {
  for (const Points& points : kSmallBoxes) {
    const Diffusion a{points};
    for (const double size : {1e-30, 1.0, 1e12, 1e60, 1e200}) {
      for (const auto& options : every_outer_iteration()) {
        EXPECT_TRUE(converged(solve_linear(a, a.random(0, 1), options, a.random(-size, size, 2))))
            << PrintToString(points) << options << size;
      }
    }
  }
}

TEST(Multigrid, LeavesAStartThatMeetsTheToleranceAlone) {
  const Diffusion a{{40, 33}};
  const Values exact = a.random(-1, 1);
  const Solution solution = solve_linear(a, a.apply(exact), "", exact);
  EXPECT_TRUE(ended(solution.report, Status::converged, 0));
  EXPECT_EQ(solution.x, exact);
}

TEST(Multigrid, IterationsDoNotGrowWithTheGrid) {
  const std::vector<std::vector<Points>> families = {
      {{63, 63}, {128, 128}, {250, 250}, {511, 511}, {769, 769}}, {{63, 63, 63}, {100, 100, 100}}};
  for (const auto& family : families) {
    for (const char* options : {"cycle=fmg", "cycle=v"}) {
      std::vector<int> counts;
      for (const Points& points : family) {
        const Diffusion a{points};
        const Solution solution = solve_linear(a, a.constant(1), options);
        EXPECT_TRUE(converged(solution));
        counts.push_back(solution.report.iterations());
      }
      EXPECT_THAT(counts, Each(testing::Le(counts.front()))) << options << PrintToString(family);
    }
  }
}

TEST(Multigrid, HandlesReactionsOfAnySize) {
  for (const Points& points : kSmallBoxes) {
    for (const double reaction : {-5.0, 1e-60, 1e-3, 1e3, 1e5, 1e12, 1e60}) {
      const Diffusion a{points, {}, 1, reaction};
      for (const auto& options : every_outer_iteration()) {
        EXPECT_TRUE(converged(solve_linear(a, a.random(-1, 2), options + "max-iterations=25")))
            << PrintToString(points) << options << reaction;
      }
    }
  }
}

TEST(Multigrid, SolvesOperatorsThatAreBarelyPositiveDefinite) {
  for (const Points& points :
       std::vector<Points>{{127}, {100}, {63, 63}, {40, 33}, {15, 15, 15}, {12, 15, 10}}) {
    // The lowest eigenvalue of the Laplacian is just under pi^2 per dimension.
    const Diffusion a{points, {}, 1, -9.7 * points.size()};
    EXPECT_TRUE(converged(solve_linear(a, a.constant(1), "max-iterations=20")))
        << PrintToString(points);
  }
}

TEST(Multigrid, SolvesSmoothStoredCoefficientsInFewIterations) {
  for (const Points& points :
       std::vector<Points>{{1}, {500}, {63, 63}, {200, 254}, {300, 4}, {24, 31, 18}}) {
    const Diffusion a{points, {}, 1, 0.5, smooth_coefficient};
    for (const auto& options : every_outer_iteration()) {
      EXPECT_TRUE(converged(solve_linear(a, a.random(0, 1), options + "max-iterations=16")))
          << PrintToString(points) << options;
    }
  }
}

TEST(Multigrid, SolvesCoefficientsWithJumps) {
  for (const Points& points : std::vector<Points>{{200}, {100, 90}, {24, 31, 18}}) {
    for (const double contrast : {1e-14, 1e-6, 1e-2, 1e2, 1e4}) {
      const Diffusion a = with_inclusion(points, contrast);
      for (const auto& options : combinations({{"precision", "mixed double"}, {"rtol", "1e-7"}})) {
        EXPECT_TRUE(converged(solve_linear(a, a.constant(1), options)))
            << PrintToString(points) << options << contrast;
      }
    }
  }
}

TEST(Multigrid, DoesNotMistakeAPauseOfCgForTheRoundingLimit) {
  Diffusion a{{100, 90}};
  a.coefficient = [](Position p) {
    return std::fmod(std::floor(7 * p.x) + std::floor(7 * p.y), 2) == 1 ? 1e-10 : 1;
  };
  EXPECT_TRUE(converged(solve_linear(a, a.constant(1))));
}

// A geometric hierarchy that counts its double levels, and whose float levels can be spoiled.
class WatchedHierarchy final : public LinearHierarchy {
 public:
  WatchedHierarchy(const Stencil<double>& a, const Stencil<double>& a_in_float)
      : levels_(geometric_hierarchy(a)), float_levels_(geometric_hierarchy(a_in_float)) {}

  const Context& context() const override { return levels_->context(); }
  int levels() const override { return levels_->levels(); }
  const Layout& layout(int level) const override { return levels_->layout(level); }
  std::string name(int level) const override { return levels_->name(level); }
  Traits traits() const override { return levels_->traits(); }
  double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                         Vector<float>& r) const override {
    return levels_->scaled_residual(b, x, factor, r);
  }
  double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                         Vector<double>& r) const override {
    return levels_->scaled_residual(b, x, factor, r);
  }
  double rounding_error(const Vector<double>& x) const override {
    return levels_->rounding_error(x);
  }
  const SolutionLevels* solution_levels() const override { return levels_->solution_levels(); }
  std::unique_ptr<CycleLevels<float>> float_levels(SmootherKind kind,
                                                   double weight) const override {
    return float_levels_->float_levels(kind, weight);
  }
  std::unique_ptr<CycleLevels<double>> double_levels(SmootherKind kind,
                                                     double weight) const override {
    ++double_setups;
    return levels_->double_levels(kind, weight);
  }

  mutable int double_setups = 0;

 private:
  std::shared_ptr<const LinearHierarchy> levels_, float_levels_;
};

// How often a solve of A x = 1, which must converge, sets up double cycles.
int double_setups(const Diffusion& a, const Diffusion& a_in_float) {
  const Grid grid = a.grid();
  const auto hierarchy =
      std::make_shared<WatchedHierarchy>(a.stencil(grid), a_in_float.stencil(grid));
  Vector<double> x = zeros_like(grid);
  const Report report = Multigrid(hierarchy).solve(from_host(grid, a.constant(1)), x);
  EXPECT_TRUE(converged({report,
                         {},
                         measure(a, a.constant(1), to_host(grid, x)),
                         1e-8 * euclidean_norm(a.constant(1))}));
  return hierarchy->double_setups;
}

TEST(Multigrid, MovesToDoubleCyclesOnlyWhenFloatOnesStall) {
  const Diffusion a{{100, 90}};
  EXPECT_EQ(double_setups(a, a), 0);
  EXPECT_EQ(double_setups(a, {a.points, {}, 1e6}), 1);
}

TEST(Multigrid, EndsWithAStatusOnIndefiniteOperators) {
  for (const Points& points : kSmallBoxes) {
    for (const double reaction : {-35.0, -200.0, -900.0}) {
      const Diffusion a{points, {}, 1, reaction};
      for (const auto& options : every_outer_iteration()) {
        const Solution solution = solve_linear(a, a.constant(1), options);
        EXPECT_TRUE(ended(solution.report, Status::diverged, 100))
            << PrintToString(points) << options << reaction;
      }
    }
  }
}

TEST(Multigrid, ReturnsZeroForAZeroRightHandSide) {
  const Diffusion a{{40, 33}};
  for (const auto& options : every_outer_iteration()) {
    const Solution solution = solve_linear(a, a.constant(0), options + "rtol=0", a.random(1, 2));
    EXPECT_TRUE(ended(solution.report, Status::converged, 0)) << options;
    EXPECT_EQ(solution.report.relative_norm(), 0);
    EXPECT_THAT(solution.x, Each(0.0));
  }
}

TEST(Multigrid, IsIndifferentToUnits) {
  for (const Diffusion& unit :
       {Diffusion{{40, 33}, {}, 1, 2}, Diffusion{{12, 15, 10}, {}, 1, 2, smooth_coefficient}}) {
    const Values b = unit.random(0, 1);
    for (const auto& options : every_outer_iteration()) {
      const Solution plain = solve_linear(unit, b, options);
      for (const double a_factor : {1e-30, 1.0, 1e30}) {
        for (const double b_factor : {1e-200, 1e-30, 1.0, 1e30, 1e200}) {
          SCOPED_TRACE(join_text(options, "A * ", a_factor, ", b * ", b_factor));
          const Diffusion a{unit.points, {}, a_factor, 2 * a_factor, unit.coefficient};
          const Solution solution = solve_linear(a, scaled_by(b_factor, b), options);
          EXPECT_TRUE(converged(solution));
          EXPECT_EQ(solution.report.iterations(), plain.report.iterations());
          EXPECT_LT(relative_error(scaled_by(a_factor / b_factor, solution.x), plain.x), 1e-10);
        }
      }
    }
  }
}

TEST(Multigrid, ConvergesAtExtremeScalesOnlyIfTheSolutionIsInRange) {
  for (const auto& options : every_outer_iteration()) {
    for (const double factor : {1e-200, 1e200}) {
      SCOPED_TRACE(join_text(options, factor));
      const Diffusion a{{40, 33}, {}, factor};
      EXPECT_TRUE(converged(solve_linear(a, a.constant(1), options)));
      EXPECT_TRUE(converged(solve_linear(a, a.constant(factor), options)));
      const Report out_of_range = solve_linear(a, a.constant(1 / factor), options).report;
      EXPECT_FALSE(out_of_range.converged());
      EXPECT_LE(out_of_range.iterations(), 20);
    }
  }
}

TEST(Multigrid, EndsPromptlyWhenTheToleranceIsBelowRounding) {
  for (const Points& points : kSmallBoxes) {
    for (const Diffusion& a :
         {Diffusion{points}, Diffusion{points, {}, 1, 0, smooth_coefficient}}) {
      for (const auto& options : every_outer_iteration()) {
        for (const char* tolerance : {"rtol=1e-20", "rtol=0"}) {
          SCOPED_TRACE(PrintToString(points) + options + tolerance);
          const Values b = a.random(0, 1);
          const Solution solution = solve_linear(a, b, options + tolerance);
          EXPECT_TRUE(ended(solution.report, Status::rounding_limit, 45));
          EXPECT_LT(solution.measured.gradient_norm, 1e-11 * euclidean_norm(b));
        }
      }
    }
  }
}

TEST(Multigrid, ReportsDataThatIsNotFinite) {
  const Diffusion a{{40, 33}};
  for (const double bad : {NAN, INFINITY}) {
    Values spoiled = a.constant(0);
    spoiled[77] = bad;
    for (const auto& options : every_outer_iteration()) {
      SCOPED_TRACE(join_text(options, bad));
      EXPECT_TRUE(ended(solve_linear(a, spoiled, options).report, Status::non_finite, 0));
      EXPECT_TRUE(
          ended(solve_linear(a, a.constant(1), options, spoiled).report, Status::non_finite, 0));
    }
    EXPECT_THAT([&] { solve_linear(with_inclusion(a.points, bad), a.constant(1)); },
                ThrowsMessage<Error>(HasSubstr("not finite")));
  }
}

TEST(Multigrid, RefusesMisuse) {
  const Diffusion a{{20, 20}};
  const Grid grid = a.grid();
  Multigrid solver(laplacian(grid));
  Vector<double> x = zeros_like(grid);
  EXPECT_THROW(solver.solve(x, x), Error);
  EXPECT_THROW(solver.solve(zeros_like(Grid(grid.context(), {20, 21})), x), Error);
  EXPECT_THROW(solver.solve(zeros_like(a.grid()), x), Error) << "another Context";
  EXPECT_THROW(solver.solve(zeros_like(grid), x, {-1}), Error);
  EXPECT_THROW(Multigrid(nullptr), Error);
  EXPECT_THROW(Multigrid(laplacian(grid, 1, -1e6)), Error);
  EXPECT_THROW(solve_linear(a, a.constant(1), "pre-sweeps=0 post-sweeps=0"), Error);
  EXPECT_THROW(solve_linear(a, a.constant(1), "smoother=chebyshev weight=1"), Error);
}

TEST(Multigrid, ReportsASmootherThatAmplifies) {
  const Diffusion a{{40, 33}};
  const Solution solution = solve_linear(a, a.random(0, 1), "smoother=jacobi weight=1.9");
  EXPECT_TRUE(ended(solution.report, Status::diverged, 20));
}

}  // namespace
}  // namespace terrace::test
