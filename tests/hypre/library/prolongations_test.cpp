#include <gmock/gmock.h>

#include <terrace/hypre/prolongations.hpp>
#include <terrace/hypre/solver.hpp>
#include <terrace/kernels/sparse/apply.hpp>

#include "hypre/systems.hpp"

namespace terrace::test {
namespace {

std::vector<SparseMatrix> prolongations(const HostRows& a, const AlgebraicOptions& levels = {}) {
  SparseOptions options;
  options.levels = levels;
  return hypre_prolongations(a.on(Context()), options);
}

TEST(HypreProlongations, JoinTheLevelsOfHypresOwnSolve) {
  const Context context;
  const SparseMatrix a = five_point(40).on(context);
  Vector<double> x = zeros_like(a);
  const std::vector<LevelReport> levels = HypreSolver(a).solve(zeros_like(a), x).levels;
  const std::vector<SparseMatrix> p = hypre_prolongations(a);
  ASSERT_EQ(p.size() + 1, levels.size());
  for (std::size_t level = 0; level < p.size(); ++level) {
    EXPECT_EQ(p[level].rows(), levels[level].unknowns);
    EXPECT_EQ(p[level].columns(), levels[level + 1].unknowns);
  }
}

TEST(HypreProlongations, KeepTheConstantsThatTheMatrixAnnihilates) {
  for (const double sign : {1.0, -1.0}) {
    const std::vector<SparseMatrix> all = prolongations(five_point(30, 0, true).times(sign));
    EXPECT_GT(all.size(), 1U);
    for (const SparseMatrix& p : all) {
      Vector<double> fine = zeros_like(p);
      apply(p, to_vector(p.context(), Numbers(p.columns(), 1)), fine);
      EXPECT_THAT(to_host(fine.view()), testing::Each(testing::DoubleNear(1, 1e-10)));
    }
  }
}

TEST(HypreProlongations, AreCycledByTerracesKernels) {
  const Context context;
  for (const double convection : {0.0, 3.0}) {
    const HostRows rows = five_point(100, convection);
    const SparseMatrix a = rows.on(context);
    MatrixHints hints;
    hints.prolongations = hypre_prolongations(a);
    const Numbers b = random_numbers(a.rows());
    Vector<double> x = zeros_like(a);
    const Report report = SparseSolver(a, {}, hints).solve(to_vector(context, b), x);
    EXPECT_TRUE(report.converged()) << report.reason;
    EXPECT_LE(report.iterations(), 25);
    EXPECT_LE(rows.relative_residual(b, to_host(x.view())), 1e-8);
    EXPECT_EQ(report.levels.at(1).unknowns, hints.prolongations->at(0).columns());
  }
}

TEST(HypreProlongations, FollowTheOptions) {
  const HostRows a = five_point(40);
  AlgebraicOptions options;
  options.max_levels = 1;
  EXPECT_TRUE(prolongations(a, options).empty());
  options.max_levels = 3;
  EXPECT_EQ(prolongations(a, options).size(), 2U);
  options.aggressive_levels = 1;
  EXPECT_LT(2 * prolongations(a, options).at(0).columns(), prolongations(a).at(0).columns());

  // Only the upwind link passes the higher threshold.
  const HostRows flow = five_point(40, 1);
  EXPECT_LT(prolongations(flow, {{}, 0.9}).at(0).entries(), prolongations(flow).at(0).entries());
}

TEST(HypreProlongations, InterpolateEachComponentOfABlockFromItsOwnKind) {
  AlgebraicOptions options;
  options.block_size = 2;
  const SparseMatrix p = prolongations(five_point(20), options).at(0);
  const auto offsets = to_host(p.offsets());
  const auto indices = to_host(p.indices());
  std::vector<int> component(p.columns(), -1);
  for (int row = 0; row < p.rows(); ++row) {
    for (Offset n = offsets[row]; n < offsets[row + 1]; ++n) {
      EXPECT_THAT(std::exchange(component[indices[n]], row % 2), testing::AnyOf(-1, row % 2));
    }
  }
}

TEST(HypreProlongations, AreNoneForADiagonalMatrix) {
  HostRows diagonal{100};
  for (int i = 0; i < 100; ++i) diagonal.rows.push_back({{i, 2}});
  EXPECT_TRUE(prolongations(diagonal).empty());
  EXPECT_TRUE(prolongations(diagonal, {{}, {}, {}, 1}).empty());
}

}  // namespace
}  // namespace terrace::test
