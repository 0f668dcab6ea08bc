#include <energy/support/solves.hpp>
#include <terrace/problems/model_problems.hpp>

namespace terrace::test {
namespace {

struct Model {
  const char* name;
  std::function<ModelProblem(const Shape&)> make;
  Shape small;
  /// Of random starts. Larger ones would turn elastic cells inside out.
  double amplitude = 1;
};

const Model kSurface{"minimal-surface",
                     [](const Shape& shape) { return minimal_surface(Context(), shape); },
                     {15, 12}};
const Model kObstacle{
    "obstacle", [](const Shape& shape) { return obstacle(Context(), shape); }, {15, 12}};
const Model kPLaplacian{
    "p-laplacian", [](const Shape& shape) { return p_laplacian(Context(), shape); }, {15, 12}};
const Model kVortex{"ginzburg-landau",
                    [](const Shape& shape) { return ginzburg_landau(Context(), shape); },
                    {15, 12}};
const Model kElasticity{
    "elasticity", [](const Shape& shape) { return elasticity(Context(), shape); }, {5, 4, 4}, 0.03};

Bounds bounds_of(const ModelProblem& problem) {
  return problem.bounds ? problem.bounds() : Bounds(std::nullopt);
}

TEST(ModelProblems, ConvergeFromAHundredRandomStarts) {
  for (const Model& model : {kSurface, kObstacle, kPLaplacian, kVortex, kElasticity}) {
    const ModelProblem problem = model.make(model.small);
    const auto energy = problem.energy();
    Minimizer minimizer(*energy);
    std::optional<double> first_value;
    for (unsigned seed = 0; seed < 100; ++seed) {
      SCOPED_TRACE(join_text(model.name, " from start ", seed));
      const Values start =
          Random(seed).values(energy->layout().size(), -model.amplitude, model.amplitude);
      auto u = from_host(problem.grid, start, problem.components);
      const Report report = minimizer.minimize(u, bounds_of(problem));
      ASSERT_TRUE(converged(report, 100));
      const double value = report.history.back().objective.value();
      if (!first_value) first_value = value;
      ASSERT_NEAR(value, *first_value, 1e-7);
    }
  }
}

struct Outcome {
  int iterations;
  double error;  // the root mean square, if the solution is known
};

Outcome solve(const Model& model, const Shape& shape) {
  const ModelProblem problem = model.make(shape);
  const auto energy = problem.energy();
  auto u = zeros_like(*energy);
  const Report report = minimize(*energy, u, bounds_of(problem));
  EXPECT_TRUE(converged(report)) << model.name << " on " << problem.grid.shape();
  if (!problem.solution) return {report.iterations(), kNan};
  const Values error =
      combination(1, read_clean(problem.grid, u), -1, to_host(problem.grid, problem.solution()));
  return {report.iterations(), length_of(error) / std::sqrt(error.size())};
}

TEST(ModelProblems, KnownSolutionsAreMetAtSecondOrder) {
  for (const Model& model : {kSurface, kObstacle}) {
    SCOPED_TRACE(model.name);
    // Two refinements, since the error at a free boundary falls unevenly.
    EXPECT_GT(solve(model, {31, 23}).error / solve(model, {127, 95}).error, 11);
    EXPECT_GT(solve(model, {11, 9, 8}).error / solve(model, {47, 39, 35}).error, 10);
  }
  for (const Index n : {63, 200, 1023}) EXPECT_LT(solve(kObstacle, {n}).error * n * n, 4);
}

TEST(ModelProblems, IterationsDoNotGrowWithTheSize) {
  for (const Model& model : {kSurface, kObstacle, kPLaplacian, kVortex}) {
    const int base = solve(model, {63, 63}).iterations;
    for (const Index n : {200, 255, 257}) {
      EXPECT_LE(solve(model, {n, n}).iterations, 1.5 * base) << model.name << " at " << n;
    }
  }
  EXPECT_LE(solve(kElasticity, {22, 22, 22}).iterations,
            1.5 * solve(kElasticity, {8, 9, 9}).iterations);
}

// The Hessian nearly vanishes at the start, so the first step is far too long.
TEST(ModelProblems, DegeneratePowersConvergeFromZero) {
  for (const PLaplacianOptions options : {PLaplacianOptions{20}, PLaplacianOptions{6, 1e-12}}) {
    const auto energy = p_laplacian(Context(), {31, 31}, options).energy();
    auto u = zeros_like(*energy);
    EXPECT_TRUE(converged(minimize(*energy, u))) << "p = " << options.p;
  }
}

// The start's gradient is so large that 1e-8 of it is met at once.
TEST(ModelProblems, ARoughStartStillReachesTheMinimum) {
  const ModelProblem problem = p_laplacian(Context(), {127, 127}, {6});
  const auto energy = problem.energy();
  auto u = zeros_like(*energy);
  const double least = minimize(*energy, u).history.back().objective.value_or(NAN);
  std::vector<double> start(problem.grid.size());
  for (std::size_t n = 0; n < start.size(); ++n) start[n] = std::sin(static_cast<double>(n * n));
  for (const bool coarse_start : {true, false}) {
    MinimizeOptions options;
    options.coarse_start = coarse_start;
    u = from_host(problem.grid, start);
    const Report report = minimize(*energy, u, options);
    EXPECT_TRUE(converged(report));
    EXPECT_NEAR(report.history.back().objective.value_or(NAN), least, 1e-4 * std::abs(least));
  }
}

TEST(ModelProblems, RefuseWhatTheyDoNotDefine) {
  const Context context;
  EXPECT_THAT(error_of([&] {
                elasticity(context, {4, 4});
              }),
              testing::HasSubstr("needs 3 dimensions"));
  EXPECT_THAT(error_of([&] { minimal_surface(context, {4}); }),
              testing::HasSubstr("needs 2 or 3 dimensions"));
  EXPECT_THAT(error_of([&] { p_laplacian(context, {4}, {1}); }), testing::HasSubstr("option p"));
}

}  // namespace
}  // namespace terrace::test
