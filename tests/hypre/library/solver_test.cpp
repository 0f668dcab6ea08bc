#include <gmock/gmock.h>

#include <limits>
#include <terrace/hypre/solver.hpp>

#include "hypre/systems.hpp"

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Outcome {
  Report report;
  std::string method;
  double residual;
};

class Hypre : public testing::Test {
 protected:
  Outcome solve(const HostRows& rows, const SparseOptions& options = {},
                const Stopping& stopping = {}, const MatrixHints& hints = {}) {
    const SparseMatrix a = rows.on(context);
    HypreSolver solver(a, options, hints);
    const Numbers b = random_numbers(a.rows());
    Vector<double> x = zeros_like(a);
    const Report report = solver.solve(to_vector(context, b), x, stopping);
    return {report, solver.method(), rows.relative_residual(b, to_host(x.view()))};
  }

  void expect_refusal(const HostRows& rows, const char* cause, const SparseOptions& options = {},
                      const MatrixHints& hints = {}) {
    EXPECT_THAT([&] { solve(rows, options, {}, hints); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }

  Context context;
};

void expect_solved(const Outcome& outcome, const char* method, int most_iterations) {
  EXPECT_TRUE(outcome.report.converged()) << outcome.report.reason;
  EXPECT_EQ(outcome.method, method);
  EXPECT_LE(outcome.report.iterations(), most_iterations);
  EXPECT_LE(outcome.residual, 1e-8);
  EXPECT_NEAR(outcome.report.relative_norm(), outcome.residual, 1e-11);
}

TEST_F(Hypre, SolvesDefiniteSystemsOfEitherSignAndAnyScaleWithCg) {
  for (const double factor : {1.0, -1.0, 1e-30, 1e30}) {
    const Outcome outcome = solve(five_point(40).times(factor));
    expect_solved(outcome, "cg, hypre's BoomerAMG", 12);
    EXPECT_GT(outcome.report.iterations(), 3);
    EXPECT_GT(outcome.report.levels.size(), 2U);
    EXPECT_EQ(outcome.report.levels[0].unknowns, 1600);
  }
}

TEST_F(Hypre, TakesGmresWithoutSymmetryOrWhenAsked) {
  expect_solved(solve(five_point(40, 3)), "gmres, hypre's BoomerAMG", 20);
  expect_solved(solve(five_point(40), {KrylovMethod::gmres}), "gmres, hypre's BoomerAMG", 12);
}

TEST_F(Hypre, SolvesSystemsWithNothingToCoarsen) {
  expect_solved(solve(five_point(1)), "cg, hypre's BoomerAMG", 1);
  HostRows diagonal{50};
  for (int i = 0; i < 50; ++i) diagonal.rows.push_back({{i, i + 1.0}});
  expect_solved(solve(diagonal), "cg, hypre's BoomerAMG", 1);
  diagonal.rows[3][0].second = -2;
  expect_solved(solve(diagonal), "gmres, hypre's BoomerAMG", 1);
}

TEST_F(Hypre, StartsFromXAndSolvesAgain) {
  const SparseMatrix a = five_point(20).on(context);
  HypreSolver solver(a);
  const Vector<double> b = to_vector(context, random_numbers(a.rows()));
  Vector<double> x = zeros_like(a);
  EXPECT_GT(solver.solve(b, x, {1e-3}).relative_norm(), 1e-8);
  const Report second = solver.solve(b, x);
  EXPECT_TRUE(second.converged());
  EXPECT_LE(second.history[0].relative_norm, 1e-3);
  EXPECT_EQ(solver.solve(b, x).iterations(), 0);
  EXPECT_TRUE(solver.solve(zeros_like(a), x).converged());
  EXPECT_THAT(to_host(x.view()), testing::Each(0.0));
}

TEST_F(Hypre, SaysWhyItStopped) {
  const Report limited = solve(five_point(30), {}, {1e-8, 0, 3}).report;
  EXPECT_EQ(limited.status, Status::max_iterations);
  EXPECT_EQ(limited.iterations(), 3);
  EXPECT_EQ(solve(five_point(30), {}, {1e-18}).report.status, Status::rounding_limit);

  const Report inconsistent = solve(five_point(30, 0, true)).report;
  EXPECT_FALSE(inconsistent.converged());
  EXPECT_NE(inconsistent.status, Status::rounding_limit);
}

TEST_F(Hypre, ShowsTheMonitorTheIterationsThatHypreCounted) {
  std::vector<int> seen;
  Stopping stopping;
  stopping.monitor = [&](const Iterate& iterate) {
    seen.push_back(iterate.iteration);
    return true;
  };
  const Report report = solve(five_point(30), {}, stopping).report;
  EXPECT_THAT(seen, testing::ElementsAre(0, report.iterations()));
}

// curl curl + mass on the edges of a grid, from the circulation around each face.
struct EdgeProblem {
  EdgeProblem(const Context& context, int side, int dimension) {
    const int stride[] = {1, side, side * side, side * side * side};
    const int nodes = stride[dimension];
    const auto place = [&](int node, int axis) { return node / stride[axis] % side; };
    const auto continues = [&](int node, int axis) { return place(node, axis) + 1 < side; };
    HostRows gradient{nodes};
    Numbers coordinates;
    std::vector<std::vector<int>> edge(dimension, std::vector<int>(nodes));
    for (int axis = 0; axis < dimension; ++axis) {
      for (int node = 0; node < nodes; ++node) {
        coordinates.push_back(place(node, axis));
        if (!continues(node, axis)) continue;
        edge[axis][node] = a.columns++;
        gradient.rows.push_back({{node, -1}, {node + stride[axis], 1}});
        a.rows.push_back({{edge[axis][node], 1e-2}});
      }
    }
    for (int u = 0; u < dimension; ++u) {
      for (int v = 0; v < u; ++v) {
        for (int node = 0; node < nodes; ++node) {
          if (!continues(node, u) || !continues(node, v)) continue;
          const int around[] = {edge[u][node], edge[v][node + stride[u]], edge[u][node + stride[v]],
                                edge[v][node]};
          for (int m = 0; m < 4; ++m) {
            for (int n = 0; n < 4; ++n) {
              a.rows[around[m]].emplace_back(around[n], m / 2 == n / 2 ? 1 : -1);
            }
          }
        }
      }
    }
    hints.gradient = gradient.on(context);
    hints.coordinates.emplace(context, Layout::flat(nodes).with_components(dimension));
    Kokkos::deep_copy(hints.coordinates->view(), to_vector(context, coordinates).view());
  }

  HostRows a;
  MatrixHints hints;
};

TEST_F(Hypre, TakesAmsGivenAGradient) {
  for (const EdgeProblem& problem : {EdgeProblem(context, 30, 2), EdgeProblem(context, 10, 3)}) {
    const Outcome outcome = solve(problem.a, {}, {}, problem.hints);
    expect_solved(outcome, "cg, hypre's AMS", 25);
    EXPECT_LT(2 * outcome.report.iterations(), solve(problem.a).report.iterations());
  }
}

TEST_F(Hypre, RefusesAGradientThatDoesNotFit) {
  EdgeProblem problem(context, 4, 3);
  expect_refusal(five_point(4), "a row for each of the 16 edges", {}, problem.hints);
  problem.hints.coordinates = problem.hints.coordinates->component(0);
  expect_refusal(problem.a, "two or three coordinates", {}, problem.hints);
  problem.hints.coordinates.reset();
  expect_refusal(problem.a, "needs the coordinates", {}, problem.hints);
}

TEST_F(Hypre, RefusesMatricesThatHypreCannotTake) {
  expect_refusal({}, "at least one row");
  expect_refusal({2, {{{0, 1}}}}, "square");
  expect_refusal({2, {{{0, 1}}, {{0, 1}}}}, "zero in row 1");
  expect_refusal({2, {{{0, 1}}, {{1, 1}, {1, -1}}}}, "zero in row 1");
  expect_refusal({2, {{{0, 1}, {1, std::numeric_limits<double>::infinity()}}, {{1, 1}}}}, "row 0");
}

TEST_F(Hypre, RefusesOptionsThatHypreLacks) {
  const HostRows a = five_point(5);
  expect_refusal(a, "cg or gmres", {KrylovMethod::minres});
  SparseOptions options;
  options.levels.block_size = 2;
  expect_refusal(a, "does not divide 25", options);
  options.levels = {AlgebraicCoarsening::aggregation};
  expect_refusal(a, "aggregation", options);
  options.levels = {{}, 2.0};
  expect_refusal(a, "strength", options);
  MatrixHints hints;
  hints.prolongations.emplace();
  expect_refusal(a, "its own levels", {}, hints);
}

}  // namespace
}  // namespace terrace::test
