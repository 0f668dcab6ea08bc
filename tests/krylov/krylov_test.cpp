#include <gmock/gmock.h>

#include <cmath>
#include <support/dense.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

struct Result {
  Report report;
  Column x;
};

// Checks what every solve promises.
Result solve(KrylovMethod method, const Dense& a, Preconditioner&& preconditioner, const Column& b,
             const Stopping& stopping = {}, Column start = {}, const Context& context = {}) {
  start.resize(b.size());
  const MatrixOperator matrix(to_sparse(context, a));
  Vector<double> x = to_vector(context, start);
  const Report report = KrylovSolver(method, context, matrix.layout())
                            .solve(matrix, preconditioner, to_vector(context, b), x, stopping);
  const double residual = length(b - a * to_column(x));
  EXPECT_NEAR(report.history.back().norm, residual, 1e-3 * residual + matrix.rounding_error(x));
  EXPECT_LE(report.history.back().norm, report.history.front().norm);
  EXPECT_EQ(report.converged(), report.relative_norm() <= stopping.rtol) << report.reason;
  return {report, to_column(x)};
}

Dense diagonal_of(const Column& entries) {
  Dense a = identity(static_cast<int>(entries.size()));
  for (std::size_t i = 0; i < a.size(); ++i) a[i][i] = entries[i];
  return a;
}

Dense uneven_scaling(int size) {
  return identity(size) + 0.5 * diagonal_of(random_column(size, 7));
}

// The x in the Krylov space of B A and B b with the least residual in the inner product `weight`.
Column krylov_optimum(const Dense& a, const Dense& preconditioner, const Column& b, int dimension,
                      const Dense& weight) {
  Dense basis;
  for (Column v = preconditioner * b; static_cast<int>(basis.size()) < dimension;) {
    for (const Column& earlier : basis) v = v - inner(v, earlier) * earlier;
    basis.push_back(1 / length(v) * v);
    v = preconditioner * (a * basis.back());
  }
  const Dense image = a * transpose(basis);
  const Dense tests = transpose(image) * weight;
  return transpose(basis) * (inverse(tests * image) * (tests * b));
}

class EveryMethod : public testing::TestWithParam<KrylovMethod> {};

INSTANTIATE_TEST_SUITE_P(Krylov, EveryMethod,
                         testing::Values(KrylovMethod::cg, KrylovMethod::fcg, KrylovMethod::minres,
                                         KrylovMethod::gmres));

TEST_P(EveryMethod, MinimizesItsNormOverTheKrylovSpace) {
  const Dense a = lattice_laplacian(6, 1);
  const Dense preconditioner = uneven_scaling(36);
  const Column b = random_column(36, 1);
  const Dense weight = GetParam() == KrylovMethod::gmres    ? identity(36)
                       : GetParam() == KrylovMethod::minres ? preconditioner
                                                            : inverse(a);
  const Report whole = solve(GetParam(), a, HostPreconditioner(preconditioner), b).report;
  for (const Context& context : all_contexts()) {
    for (int steps = 1; steps <= 9; ++steps) {
      const auto [report, x] =
          solve(GetParam(), a, HostPreconditioner(preconditioner), b, {0, 0, steps}, {}, context);
      EXPECT_EQ(report.status, Status::max_iterations);
      EXPECT_LT(length(x - krylov_optimum(a, preconditioner, b, steps, weight)), 1e-11);
      EXPECT_NEAR(whole.history[steps].norm, report.history.back().norm, 1e-11);
    }
  }
}

TEST_P(EveryMethod, TakesOneStepPerDistinctEigenvalue) {
  for (int distinct = 1; distinct <= 4; ++distinct) {
    Column entries(37);
    for (int i = 0; i < 37; ++i) entries[i] = 1 + i % distinct;
    const auto result = solve(GetParam(), diagonal_of(entries), NoPreconditioner(), Column(37, 1));
    EXPECT_EQ(result.report.iterations(), distinct);
  }
}

TEST_P(EveryMethod, NeedsNoStepForAZeroRightSideOrASolvedStart) {
  const Dense a = lattice_laplacian(3, 1);
  const Column start = random_column(9, 1);
  const auto zero = solve(GetParam(), a, NoPreconditioner(), Column(9), {}, start);
  EXPECT_EQ(zero.report.iterations(), 0);
  EXPECT_EQ(zero.x, Column(9));
  EXPECT_EQ(solve(GetParam(), a, NoPreconditioner(), a * start, {}, start).report.iterations(), 0);
}

TEST_P(EveryMethod, IgnoresUnitsAndSigns) {
  const Dense a = lattice_laplacian(6, 0.5);
  const Column b = random_column(36, 1);
  const Dense scaling = uneven_scaling(36);
  const int usual = solve(GetParam(), a, HostPreconditioner(scaling), b).report.iterations();
  for (const double of_a : {1e-150, -1.0, 1e150, -1e150}) {
    for (const double of_b : {1e-150, 1.0, 1e150}) {
      for (const double of_preconditioner : {1 / of_a, 1.0}) {
        const auto result =
            solve(GetParam(), of_a * a, HostPreconditioner(of_preconditioner * scaling), of_b * b);
        EXPECT_TRUE(result.report.converged()) << of_a << " " << of_b << " " << of_preconditioner;
        EXPECT_EQ(result.report.iterations(), usual);
      }
    }
  }
}

TEST_P(EveryMethod, RecoversFromAStartThatIsFarOff) {
  const auto result = solve(GetParam(), lattice_laplacian(6, 1), NoPreconditioner(),
                            random_column(36, 1), {}, 1e30 * random_column(36, 2));
  EXPECT_TRUE(result.report.converged()) << result.report.reason;
}

TEST_P(EveryMethod, SolvesAConsistentSingularSystem) {
  const Dense a = lattice_laplacian(12, 0);
  const auto result =
      solve(GetParam(), a, HostPreconditioner(uneven_scaling(144)), a * random_column(144, 1));
  EXPECT_TRUE(result.report.converged());
}

TEST_P(EveryMethod, EndsAtTheRoundingLimit) {
  for (const double shift : {1.0, 1e-5, 0.0}) {
    for (unsigned seed = 1; seed <= 5; ++seed) {
      const Dense a = lattice_laplacian(9, shift);
      const Column b = shift > 0 ? random_column(81, seed) : a * random_column(81, seed);
      const Report report =
          solve(GetParam(), a, HostPreconditioner(uneven_scaling(81)), b, {0, 0, 2000}).report;
      EXPECT_EQ(report.status, Status::rounding_limit) << shift << ": " << report.reason;
      EXPECT_LT(report.relative_norm(), shift == 1e-5 ? 1e-10 : 1e-14);
      EXPECT_LT(report.iterations(), GetParam() == KrylovMethod::gmres ? 1500 : 500);
    }
  }
}

TEST_P(EveryMethod, NamesAnInconsistentSystem) {
  const Dense a = lattice_laplacian(10, 0);
  for (const double offset : {1.0, 1e-2, 1e-6}) {
    for (unsigned seed = 1; seed <= 5; ++seed) {
      const Column b = a * random_column(100, seed) - Column(100, offset);
      const Report report = solve(GetParam(), a, HostPreconditioner(uneven_scaling(100)), b).report;
      EXPECT_THAT(report.reason, testing::ContainsRegex("inconsistent|outside its range"))
          << offset;
      EXPECT_LT(report.iterations(), 300);
    }
  }
}

TEST_P(EveryMethod, SurvivesAZeroMatrixAndNan) {
  EXPECT_FALSE(
      solve(GetParam(), 0.0 * identity(4), NoPreconditioner(), Column(4, 1)).report.converged());
  int calls = 0;
  const auto result = solve(
      GetParam(), lattice_laplacian(5, 1),
      HostPreconditioner([&](const Column& r) { return (++calls > 3 ? std::nan("") : 1.0) * r; }),
      random_column(25, 1), {}, random_column(25, 2));
  EXPECT_EQ(result.report.status, Status::non_finite);
  EXPECT_TRUE(std::isfinite(length(result.x)));
}

// Useless until it is strengthened, and then exact.
class Upgradable final : public HostPreconditioner {
 public:
  Upgradable(const Dense& weak, const Dense& a, std::vector<Difficulty>& calls)
      : HostPreconditioner([weak, exact = inverse(a), &calls](const Column& r) {
          return (calls.empty() ? weak : exact) * r;
        }),
        calls_(calls) {}

  bool strengthen(const Difficulty& difficulty) override {
    calls_.push_back(difficulty);
    return calls_.size() == 1;
  }

 private:
  std::vector<Difficulty>& calls_;
};

TEST_P(EveryMethod, StrengthensThePreconditionerOnBreakdownAndOnSlowness) {
  const Dense a = tridiagonal(100, -1, 2, -1);
  const Column b = random_column(100, 1);
  for (const double weak : {0.0, 1.0}) {
    std::vector<Difficulty> calls;
    const Report report =
        solve(GetParam(), a, Upgradable(weak * identity(100), a, calls), b).report;
    EXPECT_TRUE(report.converged());
    ASSERT_EQ(calls.size(), 1U);
    EXPECT_EQ(calls[0].kind, weak == 0 ? Difficulty::Kind::breakdown : Difficulty::Kind::slowness);
    EXPECT_EQ(report.iterations(), calls[0].iterations_done + 1);
    EXPECT_GT(calls[0].iterations_left, 32);
  }
}

TEST_P(EveryMethod, ObeysTheMonitor) {
  Stopping stopping;
  stopping.monitor = [](const Iterate& iterate) { return iterate.iteration < 3; };
  const Report report =
      solve(GetParam(), lattice_laplacian(6, 1), NoPreconditioner(), random_column(36, 1), stopping)
          .report;
  EXPECT_EQ(report.status, Status::interrupted);
  EXPECT_EQ(report.iterations(), 3);
}

// It has only the members that an application must write.
class BareOperator final : public LinearOperator {
 public:
  explicit BareOperator(SparseMatrix a) : a_(std::move(a)) {}
  const Context& context() const override { return a_.context(); }
  Layout layout() const override { return a_.layout(); }
  void apply(const Vector<double>& x, Vector<double>& y) const override {
    terrace::apply(a_, x, y);
  }

 private:
  SparseMatrix a_;
};

TEST_P(EveryMethod, SolvesLargeSystemsRepeatedlyWithABareOperator) {
  const int size = 50001;
  SparseRows rows(size);
  for (int i = 0; i < size; ++i)
    rows[i] = {{i, 3}, {(i + 1) % size, -1}, {(i + size - 1) % size, -1}};
  for (const Context& context : all_contexts()) {
    const BareOperator a(to_sparse(context, rows, size));
    KrylovSolver solver(GetParam(), context, a.layout(), 7);
    NoPreconditioner none;
    const Column wanted = random_column(size, 1);
    Vector<double> b = zeros_like(a);
    a.apply(to_vector(context, wanted), b);
    Vector<double> x = zeros_like(a);
    EXPECT_TRUE(solver.solve(a, none, b, x).converged());
    EXPECT_LT(length(to_column(x) - wanted), 1e-7 * length(wanted));
    EXPECT_EQ(solver.solve(a, none, b, x, {0}).status, Status::rounding_limit);
    Vector<double> other(context, Layout::flat(3));
    EXPECT_THROW(solver.solve(a, none, b, other), Error);
    EXPECT_THROW(solver.solve(a, none, b, b), Error);
  }
}

TEST(Krylov, CgOutlastsAPlateau) {
  const Report report =
      solve(KrylovMethod::cg, tridiagonal(800, -1, 2, -1), NoPreconditioner(), Column(800, 1))
          .report;
  EXPECT_GT(report.history[350].relative_norm, 1);
  EXPECT_TRUE(report.converged());
}

TEST(Krylov, ALongSolveEndsNearWhatRoundingAllows) {
  const Dense second = tridiagonal(120, -1, 2, -1);
  const Dense a = second * second;
  const auto [report, x] =
      solve(KrylovMethod::cg, a, NoPreconditioner(), Column(120, 0.1), {1e-12, 0, 5000});
  EXPECT_EQ(report.status, Status::rounding_limit) << report.reason;
  const Context context;
  EXPECT_LT(report.history.back().norm,
            rounding_error(to_sparse(context, a), to_vector(context, x)));
}

TEST(Krylov, FlexibleMethodsTolerateAVaryingPreconditioner) {
  for (const KrylovMethod method : {KrylovMethod::fcg, KrylovMethod::gmres}) {
    const Dense a = lattice_laplacian(8, 0.01);
    unsigned seed = 0;
    const auto varying = [&, exact = inverse(a)](const Column& r) {
      return exact * (r - 0.3 * (diagonal_of(random_column(64, ++seed)) * r));
    };
    const Report report =
        solve(method, a, HostPreconditioner(varying), random_column(64, 99)).report;
    EXPECT_TRUE(report.converged()) << report.reason;
    EXPECT_LT(report.iterations(), 30);
  }
}

TEST(Krylov, GmresSolvesAnUnsymmetricSystemAcrossRestarts) {
  const Dense a = tridiagonal(100, -1.6, 2, -0.4);
  const Column b = random_column(100, 1);
  const auto [report, x] = solve(KrylovMethod::gmres, a, NoPreconditioner(), b);
  EXPECT_GT(report.iterations(), 80);
  EXPECT_LT(length(x - inverse(a) * b), 1e-6 * length(x));
}

TEST(Krylov, GmresKeepsItsBasisOrthogonal) {
  Column entries(30);
  for (int i = 0; i < 30; ++i) entries[i] = std::pow(10.0, i / 4.0);
  const auto result =
      solve(KrylovMethod::gmres, diagonal_of(entries), NoPreconditioner(), Column(30, 1));
  EXPECT_TRUE(result.report.converged());
  EXPECT_LE(result.report.iterations(), 30);
}

TEST(Krylov, GmresReportsStagnation) {
  Dense shift = tridiagonal(60, 1, 0, 0);
  shift[0][59] = 1;
  const auto result = solve(KrylovMethod::gmres, shift, NoPreconditioner(), identity(60)[0]);
  EXPECT_EQ(result.report.status, Status::stalled);
  EXPECT_LE(result.report.iterations(), 80);
}

TEST(Krylov, AnotherMethodContinuesWhereCgMeetsNegativeCurvature) {
  for (const KrylovMethod next : {KrylovMethod::minres, KrylovMethod::gmres}) {
    const Context context;
    const Dense dense = lattice_laplacian(6, -0.7);
    const MatrixOperator a(to_sparse(context, dense));
    const Vector<double> b = to_vector(context, random_column(36, 1));
    Vector<double> x = zeros_like(b);
    NoPreconditioner none;
    const Stopping stopping;
    Progress progress(Context(), stopping, "residual", {{"system", 36}});
    EXPECT_EQ(KrylovSolver(KrylovMethod::cg, context, a.layout()).iterate(a, none, b, x, progress),
              Failure::indefinite_matrix);
    EXPECT_THAT(progress.reason(), HasSubstr("indefinite"));
    EXPECT_EQ(KrylovSolver(next, context, a.layout()).iterate(a, none, b, x, progress),
              std::nullopt);
    EXPECT_TRUE(progress.finish(0).converged());
    EXPECT_LT(length(to_column(b) - dense * to_column(x)), 1e-8 * norm(b));
  }
}

TEST(Krylov, SymmetricMethodsNameAnIndefinitePreconditioner) {
  for (const KrylovMethod method : {KrylovMethod::cg, KrylovMethod::fcg, KrylovMethod::minres}) {
    const auto result = solve(method, lattice_laplacian(6, 1),
                              HostPreconditioner(diagonal_of(random_column(36, 3))), Column(36, 1));
    EXPECT_THAT(result.report.reason, HasSubstr("preconditioner is not definite"));
  }
}

}  // namespace
}  // namespace terrace::test
