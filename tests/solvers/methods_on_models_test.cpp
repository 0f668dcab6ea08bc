// The methods beside the default one, on the model problems.

#include <numeric>
#include <random>

#include "support/host_problem.hpp"

namespace terrace::test {
namespace {

struct Case {
  const char* name;
  ModelProblem problem;
  double start_size;
  bool is_convex;
};

std::vector<Case> cases(Index n) {
  const Context context;
  std::vector<Case> all;
  all.push_back({"minimal surface", minimal_surface(context, {n, n}), 1, true});
  all.push_back({"obstacle", obstacle(context, {n, n}), 1, true});
  all.push_back({"p-Laplacian", p_laplacian(context, {n, n}), 1, true});
  all.push_back({"Ginzburg-Landau", ginzburg_landau(context, {n, n}), 1, false});
  all.push_back({"elasticity", elasticity(context, {4, 4, 4}), 0.03, false});
  return all;
}

// Seed 0 starts from zero.
Report solve(const Case& with, const MinimizeOptions& options, unsigned seed) {
  const ModelProblem& problem = with.problem;
  const auto energy = problem.energy();
  Values start(energy->layout().size());
  std::mt19937 generator(seed);
  std::uniform_real_distribution<double> entry(-with.start_size, with.start_size);
  for (double& value : start) value = seed == 0 ? 0 : entry(generator);
  Vector<double> u = from_host(problem.grid, start, problem.components);
  return minimize(*energy, u, problem.bounds ? problem.bounds() : Bounds(std::nullopt), options,
                  {1e-8, 0, 3000});
}

std::vector<MinimizeOptions> variants() {
  std::vector<MinimizeOptions> all;
  for (const Method method : {Method::mgopt, Method::mlgd, Method::lbfgs, Method::psc, Method::ssc})
    all.push_back({method});
  for (const Method method : {Method::rmtr, Method::marc, Method::mgopt}) {
    all.push_back({method});
    all.back().hessian = HessianKind::lbfgs;
  }
  all.emplace_back().precision = EvaluationPrecision::variable;
  return all;
}

TEST(MethodsOnModels, ReachTheDefaultMethodsMinimumFromRandomStarts) {
  for (const Case& with : cases(11)) {
    const double least = solve(with, {}, 0).history.back().objective.value_or(NAN);
    for (const MinimizeOptions& options : variants()) {
      for (unsigned seed = 0; seed < 2; ++seed) {
        SCOPED_TRACE(join_text(with.name, " method ", static_cast<int>(options.method), " hessian ",
                               options.hessian.has_value(), " seed ", seed));
        const Report report = solve(with, options, seed);
        EXPECT_TRUE(ended(report, Status::converged, 3000));
        if (with.is_convex) {
          EXPECT_NEAR(report.history.back().objective.value_or(NAN) / least, 1, 1e-7);
        }
      }
    }
  }
}

TEST(MethodsOnModels, LbfgsModelsNeedHardlyMoreIterationsOnAFinerGrid) {
  MinimizeOptions options;
  options.hessian = HessianKind::lbfgs;
  const auto coarse = cases(31);
  const auto fine = cases(95);
  for (std::size_t n = 0; n < fine.size(); ++n) {
    const Report report = solve(fine[n], options, 0);
    EXPECT_TRUE(ended(report, Status::converged, 3 * solve(coarse[n], options, 0).iterations() / 2))
        << fine[n].name;
  }
}

TEST(MethodsOnModels, FindStepsUnderRoughBoundsAndNegativeCurvature) {
  const ModelProblem problem = ginzburg_landau(Context(), {3, 4, 4});
  const auto energy = problem.energy();
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 generator(seed);
    std::uniform_real_distribution<double> entry(-0.3, 0.3);
    Values lower(energy->layout().size());
    for (double& value : lower) value = generator() % 2 == 0 ? -HUGE_VAL : entry(generator);
    const Bounds bounds(from_host(problem.grid, lower, problem.components));
    for (const Method method : {Method::rmtr, Method::tr, Method::arc}) {
      Vector<double> u = zeros_like(*energy);
      EXPECT_TRUE(ended(minimize(*energy, u, bounds, {method}), Status::converged, 100)) << seed;
    }
  }
}

// At the minimum of a uniform field its terms cancel, and no flux reveals their size.
struct TiltedWell {
  static constexpr int dimension = 1;
  double tilt;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, T u, Vec<T, 1> grad) const {
    return dot(grad, grad) / 2 + 100 * u * u * (u * u / 4 - 0.5) - tilt * u;
  }
};

TEST(MethodsOnModels, LeaveFloatWhereTheDensityCancelsInside) {
  const Grid grid(Context(), {2}, {}, periodic());
  MinimizeOptions options;
  options.precision = EvaluationPrecision::variable;
  for (int tilt = 1; tilt <= 20; ++tilt) {
    terrace::Energy energy(grid, TiltedWell{0.1 * tilt});
    Vector<double> u = zeros_like(energy);
    EXPECT_TRUE(ended(minimize(energy, u, options), Status::converged, 100)) << tilt;
  }
}

struct LoadedMembrane {
  static constexpr int dimension = 2;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, T u, Vec<T, 2> grad) const {
    const T square = dot(grad, grad);
    return square / 2 + square * square / 4 - 10 * math::cos(2 * math::kPi * x.x) * (1 + x.y) * u;
  }
};

TEST(MethodsOnModels, SolveSingularProblems) {
  for (const Face& face : {neumann(), periodic()}) {
    const Grid grid(Context(), {20, 16}, {}, Boundary(face));
    terrace::Energy energy(grid, LoadedMembrane{});
    Vector<double> expected = zeros_like(energy);
    ASSERT_TRUE(minimize(energy, expected).converged());
    for (const MinimizeOptions& options : variants()) {
      SCOPED_TRACE(join_text(static_cast<int>(options.method), " ", options.hessian.has_value()));
      Vector<double> u = zeros_like(energy);
      EXPECT_TRUE(ended(minimize(energy, u, options), Status::converged, 500));
      EXPECT_LT(relative_error(to_host(grid, u), to_host(grid, expected)), 1e-6);
    }
  }
}

TEST(MethodsOnModels, SubspaceCorrectionKeepsTheMeanOfASingularProblem) {
  const Grid grid(Context(), {5, 4}, {}, neumann(1e-3));
  terrace::Energy energy(grid, LoadedMembrane{});
  std::vector<Index> first(14);
  std::vector<Index> last(14);
  std::iota(first.begin(), first.end(), 0);
  std::iota(last.begin(), last.end(), 6);
  Vector<double> u = zeros_like(energy);
  const Report report = minimize_by_subspaces(energy, {Subspace(first), Subspace(last)}, u);
  EXPECT_TRUE(report.converged()) << report.reason;
  EXPECT_THAT(report.reason, testing::HasSubstr("the sources were shifted"));
  const Values values = to_host(grid, u);
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), 0, 1e-12);
}

}  // namespace
}  // namespace terrace::test
