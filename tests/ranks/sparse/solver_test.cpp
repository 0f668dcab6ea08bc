#include <cmath>
#include <ranks/sparse/spread.hpp>
#include <ranks/support/spread.hpp>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

constexpr double kTolerance = 1e-8;

SparseOptions with(AlgebraicCoarsening coarsening, std::optional<int> aggressive_levels = {}) {
  SparseOptions options;
  options.levels.coarsening = coarsening;
  options.levels.aggressive_levels = aggressive_levels;
  return options;
}

// Links along the rows of the lattice are weak, so the strong ones cross from rank to rank.
SparseRows anisotropic(int side) {
  SparseRows rows = Lattice{side}.rows();
  for (int i = 0; i < side * side; ++i) {
    for (auto& [j, value] : rows[i]) {
      if (std::abs(i - j) != 1) continue;
      rows[i][i] += 0.999 * value;
      value *= 0.001;
    }
  }
  return rows;
}

class SpreadSolver : public Spread {
 protected:
  // Checks the true residual on the host.
  Report solve(SparseSolver& solver, const SparseRows& rows, const Ownership& own) const {
    const Column b = rows * random_column(static_cast<int>(rows.size()), 1);
    Vector<double> x(shared, Layout::flat(own.size()));
    Report report = solver.solve(spread(b, own), x, {kTolerance});
    EXPECT_TRUE(report.converged()) << report.reason;
    EXPECT_LE(length(b - rows * whole(x)), 1.01 * kTolerance * length(b));
    return report;
  }

  void expect_as_on_one_rank(const SparseRows& rows, const SparseOptions& options = {},
                             Split split = Split::even, const Dense& coordinates = {},
                             int block = 1, double most_growth = 1.2) const {
    const SparseMatrix a = spread(rows, split, block);
    MatrixHints hints, whole_hints;
    if (!coordinates.empty()) {
      hints.coordinates = spread(coordinates, Ownership(ranks, a.rows() / block));
      whole_hints.coordinates = to_components(context, coordinates);
    }
    SparseSolver solver(a, options, hints);
    const Report report = solve(solver, rows, a.row_ownership());
    if (ranks.rank() != 0) return;
    SparseSolver alone(matrix(rows), options, whole_hints);
    const auto b = vector(rows * random_column(static_cast<int>(rows.size()), 1));
    Vector<double> x = zeros_like(b);
    const Report expected = alone.solve(b, x, {kTolerance});
    EXPECT_EQ(solver.method(), alone.method());
    EXPECT_LE(report.iterations(), std::ceil(most_growth * expected.iterations()))
        << solver.method();
    EXPECT_EQ(report.levels[0].entries, expected.levels[0].entries);
  }
};
INSTANTIATE_TEST_SUITE_P(, SpreadSolver, each_traversal(), testing::PrintToStringParamName());

TEST_P(SpreadSolver, Diffusion) {
  expect_as_on_one_rank(Lattice{21, 3}.rows());
  expect_as_on_one_rank(Lattice{64, 2, true, true}.rows(), {}, Split::uneven);
  expect_as_on_one_rank(Lattice{64, 2, true, true, 1e4}.rows());
  expect_as_on_one_rank(anisotropic(64));
}

TEST_P(SpreadSolver, ASingularSystem) { expect_as_on_one_rank(Lattice{50, 2, false}.rows()); }

TEST_P(SpreadSolver, EachCoarsening) {
  const SparseRows rows = Lattice{56, 2, true, true}.rows();
  expect_as_on_one_rank(rows, with(AlgebraicCoarsening::classical), Split::uneven);
  expect_as_on_one_rank(rows, with(AlgebraicCoarsening::classical, 1));
  expect_as_on_one_rank(rows, with(AlgebraicCoarsening::plain_aggregation));
}

TEST_P(SpreadSolver, Convection) { expect_as_on_one_rank(Lattice{80, 2, true, true, 1, 3}.rows()); }

TEST_P(SpreadSolver, OtherMethodsAndSmoothers) {
  const SparseRows rows = Lattice{40, 2, true, true}.rows();
  expect_as_on_one_rank(rows, {KrylovMethod::minres, {}, {}, SmootherKind::chebyshev});
  expect_as_on_one_rank(
      rows, {KrylovMethod::gmres, CyclePrecision::only_double, {}, SmootherKind::ssor, 2});
}

TEST_P(SpreadSolver, ElasticityWithCoordinatesAndWithout) {
  const Truss plate(36, 2, true);
  expect_as_on_one_rank(plate.rows, {}, Split::uneven, {}, 2);
  expect_as_on_one_rank(plate.rows, {}, Split::even, plate.coordinates, 2);
  // Seven ranks have little more than a layer of nodes each.
  const Truss block(9, 3, true);
  expect_as_on_one_rank(block.rows, {}, Split::even, block.coordinates, 3, 1.7);
}

TEST_P(SpreadSolver, ARandomNumberingConvergesWell) {
  const SparseRows rows = shuffled(Lattice{50, 2, true, true}.rows());
  const SparseMatrix a = spread(rows);
  for (const auto coarsening : {AlgebraicCoarsening::aggregation, AlgebraicCoarsening::classical}) {
    SparseSolver solver(a, with(coarsening));
    EXPECT_LE(solve(solver, rows, a.row_ownership()).iterations(), 20);
  }
}

TEST_P(SpreadSolver, AMatrixWithoutADiagonalTakesNoLevels) {
  SparseRows rows(40);
  for (int i = 0; i < 39; ++i) rows[i][i + 1] = rows[i + 1][i] = 1 + i % 3;
  const SparseMatrix a = spread(rows, Split::uneven);
  SparseSolver solver(a);
  solve(solver, rows, a.row_ownership());
  EXPECT_EQ(solver.method(), "minres, diagonal scaling");
}

TEST_P(SpreadSolver, MoreRanksThanRows) {
  expect_as_on_one_rank({{{0, 3.0}}});
  expect_as_on_one_rank({{{0, 2.0}, {1, -1.0}}, {{0, -1.0}, {1, 2.0}}});
}

TEST_P(SpreadSolver, SmallLevelsGather) {
  const Context gathering(world({true, 100}), ExecutionSpace(), GetParam());
  const SparseMatrix a = spread(Lattice{50}.rows());
  SparseSolver solver(from_entries(gathering, a.row_ownership(), a.row_ownership(), entries_of(a)));
  Vector<double> b(gathering, a.layout()), x(gathering, a.layout());
  fill(b, 1);
  const Report report = solver.solve(b, x);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.levels[0].ranks, ranks.size());
  for (const LevelReport& level : report.levels) {
    EXPECT_LE(level.ranks, std::max<Index>(1, level.unknowns / 100));
  }
}

TEST_P(SpreadSolver, AStepOfCgTakesThreeReductionsAndOneOfGmresTwo) {
  if (ranks.is_alone()) return;
  const SparseMatrix a = spread(Lattice{30}.rows());
  Vector<double> b = zeros_like(a), x = zeros_like(a);
  fill(b, 1);
  for (const auto& [method, expected] :
       {std::pair(KrylovMethod::cg, 3), std::pair(KrylovMethod::gmres, 2)}) {
    SparseSolver solver(a, {method});
    const auto reductions = [&](int iterations) {
      fill(x, 0);
      const long before = shared.reductions();
      solver.solve(b, x, {1e-12, 0, iterations});
      return shared.reductions() - before;
    };
    EXPECT_EQ(reductions(3) - reductions(2), expected);
  }
}

TEST_P(SpreadSolver, UpdatesTakeNewValuesAndRefuseAnotherPattern) {
  const SparseRows rows = Lattice{40, 2, true, true}.rows();
  const SparseMatrix a = spread(rows, Split::uneven);
  SparseSolver solver(a);
  const int before = solve(solver, rows, a.row_ownership()).iterations();
  solver.update(spread(1e6 * rows, Split::uneven));
  EXPECT_NEAR(solve(solver, 1e6 * rows, a.row_ownership()).iterations(), before, 1);

  SparseRows other = rows;
  other[0][2] = other[2][0] = 0;
  EXPECT_THAT(refusal([&] { solver.update(spread(other, Split::uneven)); }), HasSubstr("pattern"));
  solve(solver, 1e6 * rows, a.row_ownership());
}

TEST_P(SpreadSolver, FewButLongRowsStaySpread) {
  const Context gathering(world({std::nullopt, 100}), ExecutionSpace(), GetParam());
  const Ownership rows(gathering.ranks(), 140 / ranks.size());
  std::vector<MatrixEntry> entries;
  for (Index i = rows.first(); rows.holds(i); ++i) {
    for (Index j = 0; j < rows.total(); ++j) entries.push_back({i, j, i == j ? 140.0 : -1.0});
  }
  const SparseMatrix a = from_entries(gathering, rows, rows, entries);
  Vector<double> b = zeros_like(a), x = zeros_like(a);
  fill(b, 1);
  const Report report = SparseSolver(a).solve(b, x);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.levels[0].ranks, ranks.size());
}

TEST_P(SpreadSolver, ASmallMatrixTakesTheLevelsOfOneRank) {
  const Context usual(world({}), ExecutionSpace(), GetParam());
  const Truss block(7, 3, true);
  const Ownership nodes = owners(block.coordinates[0].size(), Split::uneven);
  const auto rows_of = [&](double factor) {
    return test::spread(usual, matrix(factor * block.rows), nodes.scaled(3));
  };
  const Vector<double> coordinates = to_components(context, block.coordinates);
  const Vector<double> b = vector(random_column(static_cast<int>(block.rows.size()), 1));
  Vector<double> expected = zeros_like(b);
  const int iterations =
      SparseSolver(matrix(block.rows), {}, {{}, coordinates}).solve(b, expected).iterations();

  SparseSolver solver(rows_of(1), {}, {{}, test::spread(usual, coordinates, nodes)});
  for (const double factor : {1.0, 4.0}) {
    Vector<double> x = zeros_like(rows_of(1));
    if (factor > 1) solver.update(rows_of(factor));
    const Report report = solver.solve(test::spread(usual, b, nodes.scaled(3)), x);
    EXPECT_EQ(report.iterations(), iterations);
    EXPECT_EQ(report.levels[0].ranks, 1);
    scale(factor, x, x);
    EXPECT_LE(deviation(collected(x), to_column(expected)), 1e-6);
  }
}

TEST_P(SpreadSolver, GivenProlongationsMayBeSpreadInAnyWay) {
  const SparseRows rows = Lattice{40}.rows();
  const SparseMatrix a = spread(rows);
  const AlgebraicHierarchy alone(matrix(rows));
  MatrixHints hints;
  hints.prolongations.emplace();
  for (int level = 0; level + 1 < alone.levels(); ++level) {
    const Prolongation& p = alone.prolongation(level);
    hints.prolongations->push_back(
        spread(to_rows(p.matrix()), owners(p.rows()), owners(p.columns(), Split::uneven)));
  }
  const AlgebraicHierarchy given(a, *hints.prolongations);
  const int last = alone.levels() - 1;
  EXPECT_TRUE(agree(whole(given.matrix(last)), to_rows(alone.matrix(last))));
  SparseSolver solver(a, {}, hints);
  EXPECT_LE(solve(solver, rows, a.row_ownership()).iterations(), 14);
}

TEST_P(SpreadSolver, MistakesOnOneRankReachAll) {
  const SparseRows rows = Lattice{20}.rows();
  const SparseMatrix a = spread(rows);
  const bool is_last = ranks.rank() + 1 == ranks.size();
  SparseSolver solver(a);
  Vector<double> x = zeros_like(a);
  const Vector<double> too_long(shared, Layout::flat(a.rows() + (is_last ? 1 : 0)));
  EXPECT_THAT(refusal([&] { solver.solve(too_long, x); }), HasSubstr("expected"));
  Column b(400, 1);
  b[399] = std::nan("");
  EXPECT_EQ(solver.solve(spread(b, a.row_ownership()), x).status, Status::non_finite);
  solve(solver, rows, a.row_ownership());
  if (ranks.is_alone()) return;

  SparseOptions options;
  if (is_last) options.krylov = KrylovMethod::gmres;
  EXPECT_THAT(refusal([&] { return SparseSolver(a, options); }), HasSubstr("the same options"));
  options = {};
  options.levels.block_size = 2;
  const Ownership odd(ranks, ranks.rank() == 0 ? 399 : is_last ? 1 : 0, kBase);
  EXPECT_THAT(refusal([&] { return SparseSolver(spread(rows, odd, odd), options); }),
              HasSubstr("whole nodes"));
}

}  // namespace
}  // namespace terrace::test
