// SparseSolver, and the cycles that it is made of.

#include <support/kokkos_tool.hpp>
#include <support/matrices.hpp>
#include <support/shared_data.hpp>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/hierarchy/geometric_hierarchy.hpp>
#include <terrace/io/matrix_file.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/solvers/linear/cycle_preconditioner.hpp>
#include <terrace/solvers/linear/multigrid.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>
#include <terrace/solvers/linear/stencil_operator.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr AlgebraicCoarsening kCoarsenings[] = {AlgebraicCoarsening::aggregation,
                                                AlgebraicCoarsening::classical,
                                                AlgebraicCoarsening::plain_aggregation};
constexpr SmootherKind kSmoothers[] = {SmootherKind::jacobi, SmootherKind::gauss_seidel,
                                       SmootherKind::sor, SmootherKind::ssor,
                                       SmootherKind::chebyshev};

SparseOptions with(AlgebraicCoarsening coarsening) {
  SparseOptions options;
  options.levels.coarsening = coarsening;
  return options;
}

SparseRows mesh(int side) { return Lattice{side, 2, true, true}.rows(); }

Column consistent_right_side(const SparseRows& rows) {
  Column x = random_column(static_cast<int>(rows.size()), 1);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += 10 * std::sin(7.0 * i / x.size());
  return rows * x;
}

class Solver : public OnEachTraversal {
 protected:
  // Checks what every solve promises.
  template <class Method>
  Report solve(Method& solver, const SparseRows& rows, const Column& b,
               const Stopping& stopping = {}) const {
    Vector<double> x = vector(Column(b.size()));
    Report report = solver.solve(vector(b), x, stopping);
    const double residual = length(b - rows * column(x));
    EXPECT_LE(residual, (report.converged() ? 1.01 * stopping.rtol : 1.01) * length(b))
        << report.reason;
    EXPECT_TRUE(report.converged() || !report.reason.empty());
    return report;
  }

  template <class Method>
  int iterations_of(Method& solver, const SparseRows& rows) const {
    const Report report = solve(solver, rows, consistent_right_side(rows));
    EXPECT_TRUE(report.converged()) << report.reason;
    return report.iterations();
  }

  int iterations(const SparseRows& rows, const SparseOptions& options = {},
                 const MatrixHints& hints = {}) const {
    SparseSolver solver(matrix(rows), options, hints);
    return iterations_of(solver, rows);
  }
};
INSTANTIATE_TEST_SUITE_P(, Solver, each_traversal(), testing::PrintToStringParamName());

TEST_P(Solver, ConvergesWithEveryCoarseningAndSmoother) {
  const SparseRows rows = mesh(36);
  for (const AlgebraicCoarsening coarsening : kCoarsenings) {
    for (const SmootherKind smoother : kSmoothers) {
      SparseOptions options = with(coarsening);
      options.smoother = smoother;
      EXPECT_LE(iterations(rows, options), 45)
          << static_cast<int>(coarsening) << ", " << static_cast<int>(smoother);
    }
  }
  SparseOptions aggressive;
  aggressive.levels.aggressive_levels = 1;
  EXPECT_LE(iterations(rows, aggressive), 25);
}

TEST_P(Solver, ConvergesWithEveryKrylovMethodAndPrecision) {
  const SparseRows rows = mesh(36);
  const int usual = iterations(rows);
  for (const KrylovMethod krylov :
       {KrylovMethod::cg, KrylovMethod::fcg, KrylovMethod::minres, KrylovMethod::gmres}) {
    for (const CyclePrecision precision : {CyclePrecision::mixed, CyclePrecision::only_double}) {
      EXPECT_NEAR(iterations(rows, {krylov, precision}), usual, 2);
    }
  }
}

TEST_P(Solver, IterationsHardlyGrowWithTheMesh) {
  // Coarse points that are chosen all at once lie less regularly.
  const int growth = GetParam() == Traversal::rows ? 7 : 10;
  for (const Lattice& fine :
       {Lattice{160, 2, true, true}, Lattice{28, 3}, Lattice{128, 2, true, false, 1e5}}) {
    Lattice coarse = fine;
    coarse.side /= fine.dimension == 2 ? 4 : 2;
    const SparseRows rows = fine.rows();
    for (const auto kind : {AlgebraicCoarsening::aggregation, AlgebraicCoarsening::classical}) {
      const int count = iterations(rows, with(kind));
      EXPECT_LE(count, 25) << fine.side;
      EXPECT_LE(count, iterations(coarse.rows(), with(kind)) + growth) << fine.side;
    }
  }
}

TEST_P(Solver, RigidBodyModesSpeedUpElasticity) {
  for (const int dimension : {2, 3}) {
    const Truss truss(dimension == 2 ? 48 : 10, dimension, true);
    MatrixHints hints;
    hints.coordinates = to_components(context, truss.coordinates);
    const int count = iterations(truss.rows, {}, hints);
    EXPECT_LE(count, 25);
    EXPECT_LT(count, iterations(truss.rows));
  }
}

TEST_P(Solver, IterationsDoNotDependOnUnitsOrSign) {
  const SparseRows rows = mesh(40);
  for (const AlgebraicCoarsening coarsening : kCoarsenings) {
    const int usual = iterations(rows, with(coarsening));
    for (const double factor : {1e3, 1e-120, 1e120, -1.0}) {
      EXPECT_NEAR(iterations(factor * rows, with(coarsening)), usual, 1) << factor;
    }
  }
}

TEST_P(Solver, TakesGmresForConvection) {
  for (const double wind : {0.5, 20.0, 1e4}) {
    Lattice lattice{48};
    lattice.wind = wind;
    const SparseRows rows = lattice.rows();
    SparseSolver solver(matrix(rows));
    EXPECT_LE(iterations_of(solver, rows), 80) << wind;
    EXPECT_THAT(solver.method(), StartsWith("gmres"));
    EXPECT_THAT(refusal([&] { SparseSolver(matrix(rows), {KrylovMethod::cg}); }),
                HasSubstr("not symmetric"));
  }
}

TEST_P(Solver, SolvesGraphsThatAreNoMeshes) {
  EXPECT_LE(iterations(expander(5000, 1e-4)), 30);
  EXPECT_LE(iterations(random_definite(3000, 6, 1)), 30);
  SparseRows lone(1000);
  for (int i = 0; i < 1000; ++i) lone[i][i] = i % 2 == 0 ? i + 1 : -i;
  EXPECT_LE(iterations(lone), 1);
  EXPECT_LE(iterations({{{0, -3.0}}}), 1);
  EXPECT_EQ(iterations({}), 0);
}

TEST_P(Solver, TakesUntidyRowsStoredZerosAndRoundedSymmetry) {
  SparseRows rows = mesh(40);
  const int usual = iterations(rows);
  const Column noise = random_column(1600, 1);
  for (int i = 0; i < 1600; ++i) {
    rows[i].begin()->second *= 1 + 1e-15 * noise[i];
    if (i % 5 == 0) rows[i].emplace(i * 7 % 1600, 0);
  }
  SparseSolver solver(to_untidy(context, rows, 1600));
  EXPECT_NEAR(iterations_of(solver, rows), usual, 2);
  EXPECT_THAT(solver.method(), StartsWith("cg"));
  solver.update(to_untidy(context, 2 * rows, 1600));
  EXPECT_NEAR(iterations_of(solver, 2 * rows), usual, 2);
}

TEST_P(Solver, TakesIdentityRowsWhoseColumnsRemain) {
  for (const double factor : {1.0, -1e6}) {
    SparseRows rows = factor * Lattice{40, 2, false, true}.rows();
    for (int i = 0; i < 1600; i += 40) rows[i] = {{i, 1.0}};
    SparseSolver solver(matrix(rows));
    EXPECT_LE(iterations_of(solver, rows), 25);
    EXPECT_THAT(solver.method(), StartsWith("cg"));
  }
}

TEST_P(Solver, SolvesConsistentSingularSystems) {
  SparseRows islands = Lattice{30, 2, false, true}.rows();
  islands.resize(1810);
  for (int i = 0; i < 900; ++i) {
    for (const auto& [j, value] : islands[i]) islands[i + 905][j + 905] = 1e3 * value;
  }
  for (const AlgebraicCoarsening coarsening : kCoarsenings) {
    EXPECT_LE(iterations(Lattice{50, 2, false}.rows(), with(coarsening)), 40);
    EXPECT_LE(iterations(islands, with(coarsening)), 40);
  }
  const Truss floating(24, 2, false);
  MatrixHints hints;
  hints.coordinates = to_components(context, floating.coordinates);
  EXPECT_LE(iterations(floating.rows, {}, hints), 30);
}

TEST_P(Solver, EndsEarlyOnAnInconsistentSystem) {
  SparseRows with_empty_row = mesh(20);
  with_empty_row.emplace_back();
  for (const SparseRows& rows : {Lattice{20, 2, false}.rows(), with_empty_row, SparseRows(3)}) {
    SparseSolver solver(matrix(rows));
    const Report report = solve(solver, rows, consistent_right_side(rows) - Column(rows.size(), 1));
    EXPECT_FALSE(report.converged());
    EXPECT_NE(report.status, Status::non_finite) << report.reason;
    EXPECT_LT(report.iterations(), 2000) << report.reason;
  }
}

TEST_P(Solver, SolvesIndefiniteSystems) {
  SparseRows shifted = Lattice{20}.rows();
  SparseRows saddle = shifted;
  for (int i = 0; i < 400; ++i) shifted[i][i] -= 0.7;
  for (int i = 0; i < 400; i += 4) {
    const auto constraint = static_cast<int>(saddle.size());
    saddle.push_back({{i, 1.0}, {i + 1, -1.0}});
    saddle[i][constraint] = 1;
    saddle[i + 1][constraint] = -1;
  }
  EXPECT_LE(iterations(shifted), 1000);
  EXPECT_LE(iterations(saddle), 1000);
  EXPECT_LE(iterations({{{1, 1.0}}, {{0, 2.0}}}), 2);
}

TEST_P(Solver, NamesWhatItCannotTake) {
  SparseRows rows = mesh(10);
  SparseSolver solver(matrix(rows));
  Vector<double> x = vector(Column(100));
  EXPECT_THROW(solver.solve(nans(99), x), Error);
  EXPECT_EQ(solver.solve(nans(100), x).status, Status::non_finite);
  EXPECT_LE(iterations_of(solver, rows), 15);
  SparseOptions options;
  options.levels.strength = 2;
  EXPECT_THAT(refusal([&] { SparseSolver(matrix(rows), options); }), HasSubstr("strength"));
  EXPECT_THAT(refusal([&] { SparseSolver(to_sparse(context, rows, 101)); }), HasSubstr("square"));
  rows[42][43] = HUGE_VAL;
  EXPECT_THAT(refusal([&] { SparseSolver{matrix(rows)}; }), HasSubstr("row 42"));
}

TEST_P(Solver, TakesTheStoppingOfEachSolve) {
  const SparseRows rows = mesh(30);
  const Column b = consistent_right_side(rows);
  SparseSolver solver(matrix(rows));
  const Report rough = solve(solver, rows, b, {1e-3});
  const Report close = solve(solver, rows, b, {1e-12});
  EXPECT_TRUE(rough.converged() && close.converged());
  EXPECT_LT(rough.iterations(), close.iterations());
  EXPECT_EQ(solve(solver, rows, b, {1e-8, 0, 2}).status, Status::max_iterations);
  EXPECT_EQ(solve(solver, rows, b, {1e-20}).status, Status::rounding_limit);
  const Report trivial = solve(solver, rows, Column(900));
  EXPECT_TRUE(trivial.converged());
  EXPECT_EQ(trivial.iterations(), 0);
}

TEST_P(Solver, AnUpdateWorksNearlyAsWellAsASetup) {
  const SparseRows first = mesh(48);
  for (const AlgebraicCoarsening coarsening : kCoarsenings) {
    SparseSolver solver(matrix(first), with(coarsening));
    for (const SparseRows& rows : {with_other_values(first), -1e60 * first}) {
      solver.update(matrix(rows));
      EXPECT_NEAR(iterations_of(solver, rows), iterations(rows, with(coarsening)), 3);
    }
  }
}

TEST_P(Solver, AShallowUpdateSolvesTheNewSystem) {
  const SparseRows first = mesh(48);
  SparseRows drifted = first;
  for (int i = 0; i < 48 * 48; i += 3) drifted[i][i] *= 1.001;
  SparseSolver solver(matrix(first));
  solver.update(matrix(drifted), UpdateDepth::finest_level);
  EXPECT_LE(iterations_of(solver, drifted), iterations(drifted) + 5);
}

TEST_P(Solver, LevelsThatUpdatesHaveOutgrownAreChosenAgain) {
  const SparseRows rows = Lattice{200}.rows();
  SparseRows dominant = rows;
  for (int i = 0; i < 200 * 200; ++i) dominant[i][i] *= 2;
  SparseSolver solver(matrix(dominant));
  EXPECT_EQ(solver.method(), "cg, symmetric Gauss-Seidel");
  solver.update(matrix(rows));
  EXPECT_LE(iterations_of(solver, rows), 32 + iterations(rows));
  EXPECT_EQ(solver.method(), "cg, smoothed aggregation");
}

TEST_P(Solver, AFewTightlyTiedNodesCostFewIterations) {
  const SparseRows regular = Lattice{64}.rows();
  SparseRows tied = regular;
  // What a flat tetrahedron adds: a large multiple of v v^T, with v summing to zero.
  for (int corner = 650; corner < 3500; corner += 331) {
    const std::pair<int, double> v[] = {
        {corner, 1}, {corner + 1, -1}, {corner + 64, -1}, {corner + 65, 1}};
    for (const auto& [i, left] : v) {
      for (const auto& [j, right] : v) tied[i][j] += 20 * left * right;
    }
  }
  EXPECT_LE(iterations(tied), iterations(regular) + 6);
}

TEST_P(Solver, RefusesToOverwriteTheRightSide) {
  SparseSolver solver(matrix({{{0, 2.0}}, {{1, 4.0}}}));
  Vector<double> b = vector({6, 8});
  EXPECT_THROW(solver.solve(b, b), Error);
  EXPECT_EQ(column(b), (Column{6, 8}));
}

TEST_P(Solver, ADiagonalOfBothSignsGetsLevels) {
  const SparseRows laplacian = Lattice{60}.rows();
  EXPECT_LE(iterations(two_fields(laplacian, -1 * laplacian, 0.01, 0)), 25);
}

TEST_P(Solver, SmallEntriesThatAreNotSymmetricAreSeenBesideLargeOnes) {
  Lattice windy{40};
  windy.wind = 2;
  const SparseRows rows = two_fields(1e12 * Lattice{40}.rows(), windy.rows(), 0, 0);
  EXPECT_THAT(SparseSolver(matrix(rows)).method(), StartsWith("gmres"));
}

TEST_P(Solver, RowsWithScalesOfTheirOwnGetOtherLevels) {
  SparseRows rows = Lattice{70}.rows();
  const Column exponents = random_column(70 * 70, 3);
  for (int i = 0; i < 70 * 70; ++i) {
    for (auto& entry : rows[i]) entry.second *= std::pow(1e3, exponents[i]);
  }
  EXPECT_LE(iterations(rows), 100);
}

TEST_P(Solver, IdentityRowsMayFixOneComponentOfANode) {
  const SparseRows clamped = 1e11 * Truss(9, 3, true).rows;
  SparseRows rollers = clamped;
  for (int i = 2; i < static_cast<int>(rollers.size()); i += 3 * 9) rollers[i] = {{i, 1.0}};
  SparseSolver solver(matrix(rollers));
  EXPECT_LE(iterations_of(solver, rollers), 2 * iterations(clamped));
  EXPECT_EQ(solver.method(), "cg, smoothed aggregation");
}

TEST_P(Solver, AnUpdateThatCannotMakeItsFirstLevelsChangesNothing) {
  const SparseRows rows = Lattice{10}.rows();
  SparseRows saddle = rows;
  saddle[5][5] = 0;
  MatrixHints unfit;
  unfit.near_null_space = vector(Column(7, 1.0));
  SparseSolver solver(matrix(saddle), {}, unfit);
  EXPECT_THROW(solver.update(matrix(rows)), Error);
  EXPECT_GT(iterations_of(solver, saddle), 0);
}

TEST_P(Solver, AnUpdateMayChangeTheKindOfMatrix) {
  Lattice lattice{24};
  const SparseRows definite = lattice.rows();
  SparseRows mixed = definite;
  mixed[7][7] = -4;
  lattice.wind = 2;
  SparseSolver solver(matrix(mixed));
  for (const SparseRows& rows : {definite, lattice.rows(), mixed, definite}) {
    solver.update(matrix(rows));
    EXPECT_LE(iterations_of(solver, rows), 2 * iterations(rows));
  }
}

TEST_P(Solver, AFailedUpdateChangesNothing) {
  Lattice lattice{24};
  const SparseRows rows = lattice.rows();
  SparseSolver solver(matrix(rows), {KrylovMethod::cg});
  const int usual = iterations_of(solver, rows);
  SparseRows with_nan = rows;
  with_nan[3][3] = std::nan("");
  lattice.wind = 2;
  for (const SparseRows& bad : {mesh(24), Lattice{23}.rows(), with_nan, lattice.rows()}) {
    EXPECT_THROW(solver.update(matrix(bad)), Error);
    EXPECT_EQ(iterations_of(solver, rows), usual);
  }
}

TEST_P(Solver, ARepeatedSolveAllocatesNothingAndGivesTheSameBits) {
  Lattice windy{60};
  windy.wind = 1;
  SparseOptions chebyshev = with(AlgebraicCoarsening::plain_aggregation);
  chebyshev.smoother = SmootherKind::chebyshev;
  for (const auto& [rows, options] :
       {std::pair(mesh(90), SparseOptions{}), std::pair(mesh(30), chebyshev),
        std::pair(windy.rows(), SparseOptions{})}) {
    SparseSolver solver(matrix(rows), options);
    const Vector<double> b = vector(consistent_right_side(rows));
    Vector<double> first = zeros_like(b);
    Vector<double> second = zeros_like(b);
    solver.solve(b, first);
    {
      const KokkosTool tool;
      EXPECT_TRUE(solver.solve(b, second).converged());
      EXPECT_THAT(tool.allocations, testing::IsEmpty());
    }
    EXPECT_TRUE(agree(column(second), column(first), 0));
  }
}

TEST_P(Solver, MultigridRunsOnAnAlgebraicHierarchy) {
  const SparseRows rows = mesh(48);
  const auto hierarchy = std::make_shared<AlgebraicHierarchy>(matrix(rows));
  for (const CycleKind cycle : {CycleKind::fmg, CycleKind::v, CycleKind::w, CycleKind::f}) {
    for (const Krylov krylov : {Krylov::cg, Krylov::none}) {
      Multigrid solver(hierarchy, {cycle, krylov});
      EXPECT_LE(iterations_of(solver, rows), krylov == Krylov::cg ? 22 : 60);
    }
  }
}

TEST_P(Solver, TheCycleIsSymmetricAndPositive) {
  const SparseMatrix a = matrix(Lattice{40, 2, true, true, 100}.rows());
  const Vector<double> u = vector(random_column(1600, 1));
  const Vector<double> v = vector(random_column(1600, 2));
  for (const AlgebraicCoarsening coarsening : kCoarsenings) {
    const auto hierarchy = std::make_shared<AlgebraicHierarchy>(a, AlgebraicOptions{coarsening});
    for (const SmootherKind smoother : kSmoothers) {
      SparseOptions options{{}, CyclePrecision::only_double, {}, smoother};
      CyclePreconditioner cycle(hierarchy, options.cycle_options());
      Vector<double> b_u = nans(1600);
      Vector<double> b_v = nans(1600);
      const double energy = cycle.apply_and_dot(u, b_u);
      EXPECT_GT(energy, 0);
      EXPECT_NEAR(energy, dot(u, b_u), 1e-12 * energy);
      EXPECT_GT(cycle.apply_and_dot(v, b_v), 0);
      EXPECT_NEAR(dot(v, b_u), dot(u, b_v), 1e-12 * energy);

      options.precision = CyclePrecision::mixed;
      CyclePreconditioner(hierarchy, options.cycle_options()).apply(u, b_v);
      EXPECT_TRUE(agree(column(b_v), column(b_u), 1e-3));
    }
  }
}

TEST_P(Solver, AGeometricCyclePreconditionsKrylovMethods) {
  const Grid grid(context, {45, 38});
  const StencilOperator a(laplacian(grid));
  CyclePreconditioner cycle(geometric_hierarchy(laplacian(grid)));
  Vector<double> b = zeros_like(grid);
  fill(b, 1);
  for (const KrylovMethod krylov : {KrylovMethod::cg, KrylovMethod::minres, KrylovMethod::gmres}) {
    Vector<double> x = zeros_like(grid);
    Vector<double> r = zeros_like(grid);
    EXPECT_LE(KrylovSolver(krylov, context, b.layout()).solve(a, cycle, b, x).iterations(), 12);
    EXPECT_LE(std::sqrt(a.residual(b, x, 1, r)), 1e-8 * norm(b));
  }
}

TEST_P(Solver, SolvesPublishedMatrices) {
  const auto data = test_data();
  if (!data) GTEST_SKIP() << "TERRACE_TEST_DATA is not set";
  const std::pair<const char*, int> cases[] = {{"1138_bus.mtx", 60},
                                               {"ani4.mtx", 40},
                                               {"bar.mtx", 60},
                                               {"bcsstk15.mtx.gz", 400},
                                               {"bcsstk18.mtx.gz", 700},
                                               {"local_disc_galerkin_diffusion.mtx", 60},
                                               {"restricted_channel_3d.mtx.gz", 30},
                                               {"shallow_water1.mtx.gz", 15},
                                               {"G2_circuit.mtx.gz", 50},
                                               {"not-spd/orsirr_1.mtx", 40},
                                               {"not-spd/recirc_flow.mtx", 40}};
  for (const auto& [name, most] : cases) {
    const SparseMatrix a = read_matrix(context, *data / "matrices" / name);
    SparseSolver solver(a);
    EXPECT_LE(iterations_of(solver, to_rows(a)), most) << name;
  }
}

}  // namespace
}  // namespace terrace::test
