#include <gmock/gmock.h>

#include <cmath>
#include <support/dense.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/solvers/linear/block_relaxation.hpp>
#include <terrace/solvers/linear/descent.hpp>
#include <terrace/solvers/linear/diagonal_preconditioner.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>

namespace terrace::test {
namespace {

Report stationary_solve(double epsilon, bool is_expanded, double tolerance) {
  const Context context;
  const SparseMatrix a =
      to_sparse(context, Dense{{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}} + epsilon * identity(3));
  std::vector<LinearSubspace> subspaces;
  for (const Index i : {0, 1, 2}) subspaces.push_back({injection_of(a, {i}), 0.7});
  if (is_expanded) subspaces.push_back({to_sparse(context, Dense(3, Column{1})), 0.7});
  ParallelCorrection correction(a, subspaces);
  Vector<double> x = zeros_like(a);
  Report report = StationaryIteration(context, a.layout())
                      .solve(MatrixOperator(a), correction, to_vector(context, {-1, -1, 2}), x,
                             {0, tolerance, 200000});
  EXPECT_TRUE(report.converged()) << report.reason;
  return report;
}

TEST(NearlySingular, JacobiSlowsDownAsTheMatrixNearsSingularity) {
  const std::map<double, int> counts{{1, 46},        {1e-1, 284}, {1e-2, 2285}, {1e-3, 18363},
                                     {1e-4, 139695}, {1e-9, 21},  {1e-10, 21},  {0, 21}};
  for (const auto& [epsilon, count] : counts) {
    // On a GPU, so many launches would take minutes.
    if (!kRunsOnHost && count > 3000) continue;
    EXPECT_EQ(stationary_solve(epsilon, false, 1e-8).iterations(), count) << epsilon;
  }
}

TEST(NearlySingular, TheNearNullVectorAsASubspaceKeepsItFast) {
  const double epsilons[] = {1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-9, 1e-10, 0};
  const int loose[] = {13, 14, 16, 16, 16, 16, 16, 16, 16};
  const int tight[] = {16, 19, 21, 21, 21, 21, 21, 21, 21};
  for (int n = 0; n < 9; ++n) {
    EXPECT_EQ(stationary_solve(epsilons[n], true, 1e-6).iterations(), loose[n]) << epsilons[n];
    EXPECT_EQ(stationary_solve(epsilons[n], true, 1e-8).iterations(), tight[n]) << epsilons[n];
  }
}

TEST(NearlySingular, UnscaledGradientDescentDiverges) {
  const Context context;
  const MatrixOperator a(to_sparse(context, Dense{{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}));
  NoPreconditioner none;
  Vector<double> x = zeros_like(a);
  const Report report =
      GradientDescent(context, a.layout(), 0.7).solve(a, none, to_vector(context, {-1, -1, 2}), x);
  EXPECT_EQ(report.status, Status::diverged);
  EXPECT_EQ(to_column(x), Column(3));
}

// For a matrix whose eigenvalues are real and not negative, by repeated squaring.
double largest_eigenvalue(const Dense& a) {
  const auto trace = [](const Dense& m) {
    double sum = 0;
    for (std::size_t i = 0; i < m.size(); ++i) sum += m[i][i];
    return sum;
  };
  Dense power = a;
  for (int n = 0; n < 30; ++n) power = 1 / trace(power * power) * (power * power);
  return trace(a * power);
}

// The constant of the XZ identity, for subspaces that are each spanned by one row of `frame`.
double xz_constant(const Dense& a, const Dense& frame, double damping) {
  const Dense gram = frame * a * transpose(frame);
  const int count = static_cast<int>(frame.size());
  Dense to_w = identity(count);
  Dense weights = identity(count);
  for (int i = 0; i < count; ++i) {
    weights[i][i] = gram[i][i] / (damping * (2 - damping));
    for (int j = i + 1; j < count; ++j) to_w[i][j] = damping * gram[i][j] / gram[i][i];
  }
  const Dense q = transpose(to_w) * weights * to_w;
  return largest_eigenvalue(inverse(transpose(frame) * inverse(q) * frame * a));
}

TEST(SuccessiveCorrection, ObeysTheXzIdentity) {
  const Context context;
  const Dense dense = tridiagonal(7, -1, 2, -1);
  const SparseMatrix a = to_sparse(context, dense);
  Dense multilevel = identity(7);
  for (const auto& [node, width] :
       std::vector<std::pair<int, int>>{{2, 2}, {4, 2}, {6, 2}, {4, 4}}) {
    Column& hat = multilevel.emplace_back(7);
    for (int i = 0; i < 7; ++i) hat[i] = std::max(0.0, 1 - std::abs(i + 1.0 - node) / width);
  }
  const double dampings[] = {1, 0.7, 1.5};
  const double expected[2][3] = {{0.7605826294, 0.8530695420, 0.6592003417},
                                 {0.1997488185, 0.1863445390, 0.5199999379}};
  for (int kind = 0; kind < 2; ++kind) {
    const Dense frame = kind == 0 ? identity(7) : multilevel;
    for (int n = 0; n < 3; ++n) {
      std::vector<LinearSubspace> subspaces;
      for (const Column& vector : frame) {
        subspaces.push_back({to_sparse(context, transpose({vector})), dampings[n]});
      }
      SuccessiveCorrection sweep(a, subspaces, Succession::forward);
      const Dense error = identity(7) + -1.0 * (to_dense(sweep, context, 7) * dense);
      const double square = largest_eigenvalue(inverse(dense) * transpose(error) * dense * error);
      EXPECT_NEAR(square, expected[kind][n], 1e-10);
      EXPECT_NEAR(square, 1 - 1 / xz_constant(dense, frame, dampings[n]), 1e-13);
    }
  }
}

Dense local_correction(const Dense& a, const Dense& basis) {
  return transpose(basis) * inverse(basis * a * transpose(basis)) * basis;
}

Dense successive(const Dense& a, std::vector<Dense> corrections, Succession succession) {
  const std::vector<Dense> forward = corrections;
  if (succession == Succession::symmetric) {
    corrections.insert(corrections.end(), forward.rbegin(), forward.rend());
  }
  Dense b = 0.0 * a;
  for (const Dense& correction : corrections) b = b + correction + -1.0 * (correction * a * b);
  return b;
}

TEST(SubspaceCorrection, MatchesDenseFormulasWithAnyBasisAndLocalSolver) {
  const Dense dense = lattice_laplacian(3, 0.3);
  const Dense basis{random_column(9, 1), random_column(9, 2), random_column(9, 3)};
  Dense jacobi = identity(9);
  for (int i = 0; i < 9; ++i) jacobi[i][i] = 0.8 / dense[i][i];
  const std::vector<Dense> parts{local_correction(dense, basis), jacobi};
  for (const Context& context : all_contexts()) {
    const SparseMatrix a = to_sparse(context, dense);
    const LocalSolver by_diagonal = [](const SparseMatrix& local) {
      return std::make_shared<DiagonalPreconditioner>(diagonal(local));
    };
    const std::vector<LinearSubspace> subspaces{
        {to_sparse(context, transpose(basis))},
        {to_sparse(context, identity(9)), 0.8, by_diagonal}};
    ParallelCorrection parallel(a, subspaces);
    EXPECT_LT(largest_difference(to_dense(parallel, context, 9), parts[0] + parts[1]), 1e-13);
    for (const Succession succession : {Succession::forward, Succession::symmetric}) {
      SuccessiveCorrection sweep(a, subspaces, succession);
      EXPECT_LT(
          largest_difference(to_dense(sweep, context, 9), successive(dense, parts, succession)),
          1e-13);
    }
  }
}

TEST(BlockRelaxation, MatchesDenseFormulasOnOverlappingBlocks) {
  // Unsymmetric, and one block needs pivoting.
  Dense dense = lattice_laplacian(4, 0.3) + tridiagonal(16, 0.2, 0, 0);
  dense[0][0] = 0;
  const IndexSets blocks{{4, 0, 1}, {2, 3}, {5, 6, 9, 10}, {7}, {12, 8, 13}, {15, 14, 11, 10}, {3}};
  std::vector<Dense> parts;
  Dense sum = 0.0 * dense;
  for (const auto& block : blocks) {
    Dense basis;
    for (const Index i : block) basis.push_back(identity(16)[i]);
    parts.push_back(0.9 * local_correction(dense, basis));
    sum = sum + parts.back();
  }
  for (const Context& context : all_contexts()) {
    const SparseMatrix a = to_sparse(context, dense);
    BlockJacobi jacobi(a, blocks, 0.9);
    EXPECT_LT(largest_difference(to_dense(jacobi, context, 16), sum), 1e-13);
    for (const Succession succession : {Succession::forward, Succession::symmetric}) {
      BlockGaussSeidel sweep(a, blocks, succession, 0.9);
      std::vector<Dense> ordered;
      for (const int n : sweep.order()) ordered.push_back(parts[n]);
      EXPECT_LT(
          largest_difference(to_dense(sweep, context, 16), successive(dense, ordered, succession)),
          1e-12);
    }
  }
}

TEST(BlockRelaxation, ThreadsSweepManyBlocksSymmetrically) {
  const int size = 30000;
  SparseRows rows(size);
  IndexSets blocks(size / 3);
  for (int i = 0; i < size; ++i) {
    rows[i] = {{i, 2.2}, {(i + 1) % size, -1}, {(i + size - 1) % size, -1}};
    blocks[i / 3].push_back(i);
    if (i % 3 == 2) blocks[i / 3].push_back((i + 1) % size);
  }
  for (const Context& context : all_contexts()) {
    const SparseMatrix a = to_sparse(context, rows, size);
    const Vector<double> b = to_vector(context, random_column(size, 1));
    const Vector<double> other = to_vector(context, random_column(size, 2));
    const auto iterations = [&](Preconditioner&& preconditioner) {
      Vector<double> x = zeros_like(a);
      const double one_way = (preconditioner.apply(b, x), dot(other, x));
      EXPECT_NEAR((preconditioner.apply(other, x), dot(b, x)), one_way, 1e-9);
      fill(x, 0);
      const Report report = KrylovSolver(KrylovMethod::cg, context, a.layout())
                                .solve(MatrixOperator(a), preconditioner, b, x);
      EXPECT_TRUE(report.converged());
      return report.iterations();
    };
    const int with_jacobi = iterations(BlockJacobi(a, blocks));
    EXPECT_LT(with_jacobi, iterations(NoPreconditioner()));
    EXPECT_LT(iterations(BlockGaussSeidel(a, blocks)), with_jacobi);
  }
}

TEST(SubspaceCorrection, NamesBadInput) {
  const Context context;
  const SparseMatrix a = to_sparse(context, Dense{{1, -1, 0}, {-1, 1, 0}, {0, 0, 1}});
  const auto says = [](const char* text) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
  };
  const auto jacobi = [&](const IndexSets& blocks) { return [=] { BlockJacobi(a, blocks); }; };
  EXPECT_THAT(jacobi({{2}, {0, 1}}), says("lowest index is 0 is singular"));
  EXPECT_THAT(jacobi({{0}, {2}}), says("no block holds the index 1"));
  EXPECT_THAT(jacobi({{0}, {1, 3}}), says("block 1 has the index 3"));
  EXPECT_THAT(jacobi({{0, 0}}), says("twice"));
  EXPECT_THAT(jacobi({}), says("at least one block"));
  const auto parallel = [&](const LinearSubspace& subspace) {
    return [=] { ParallelCorrection(a, {subspace}); };
  };
  EXPECT_THAT(parallel({to_sparse(context, identity(2))}), says("needs 3 rows"));
  EXPECT_THAT(parallel({injection_of(a, {0}), -1}), says("damping"));
}

}  // namespace
}  // namespace terrace::test
