#include <algorithm>
#include <ranks/support/spread.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/solvers/linear/block_relaxation.hpp>
#include <terrace/solvers/linear/bpx.hpp>
#include <terrace/solvers/linear/descent.hpp>
#include <terrace/solvers/linear/diagonal_preconditioner.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

constexpr int kSide = 15;
constexpr int kSize = kSide * kSide;
// Global numbers beyond 32 bits.
constexpr Index kBase = Index{1} << 40;

// Bilinear, from a square of this side to one of 2 side + 1.
SparseMatrix interpolation(const Context& context, int side) {
  const int fine = 2 * side + 1;
  SparseRows p(Index{fine} * fine);
  for (int node = 0; node < side * side; ++node) {
    for (int n = 0; n < 9; ++n) {
      p[(node / side * 2 + n / 3) * fine + node % side * 2 + n % 3][node] =
          (n / 3 == 1 ? 1 : 0.5) * (n % 3 == 1 ? 1 : 0.5);
    }
  }
  return to_sparse(context, p, side * side);
}

// The unknowns of overlapping squares.
IndexSets squares(int width, int step) {
  IndexSets sets;
  for (int y = 0; y + width <= kSide; y += step) {
    for (int x = 0; x + width <= kSide; x += step) {
      std::vector<Index>& set = sets.emplace_back();
      for (int n = width * width - 1; n >= 0; --n) {
        set.push_back((y + n / width) * kSide + x + n % width);
      }
    }
  }
  return sets;
}

class Subspaces : public testing::Test {
 protected:
  Column applied(Preconditioner&& preconditioner, const SparseMatrix& matrix) const {
    Vector<double> z = zeros_like(matrix);
    const Vector<double> own = to_vector(matrix.context(), own_part(r, matrix.row_ownership()));
    // The second result must not depend on the first.
    for (int n = 0; n < 2; ++n) preconditioner.apply(own, z);
    return collected(z);
  }

  // Blocks go round the ranks but the last, whoever owns their indices.
  IndexSets own_blocks(const IndexSets& all) const {
    IndexSets own;
    for (int n = 0; n < static_cast<int>(all.size()); ++n) {
      if (n / 3 % std::max(1, ranks.size() - 1) != ranks.rank()) continue;
      for (Index& index : own.emplace_back(all[n])) index += kBase;
    }
    return own;
  }

  const Communicator ranks = world();
  const Context context{ranks};
  const Context alone;
  const SparseMatrix whole = to_sparse(alone, diffusion(kSide), kSize);
  const Ownership rows{ranks, uneven(ranks, kSize).size(), kBase};
  const SparseMatrix a = spread(context, whole, rows);
  const Column r = random_column(kSize, 1);
};

TEST_F(Subspaces, BpxIsThatOfOneRank) {
  std::vector<SparseMatrix> wholes, spreads;
  Ownership fine = uneven(ranks, kSize);
  for (const int side : {7, 3, 1}) {
    const Ownership coarse = uneven(ranks, Index{side} * side, side / 2);
    spreads.push_back(
        spread(context, wholes.emplace_back(interpolation(alone, side)), fine, coarse));
    fine = coarse;
  }
  EXPECT_LT(deviation(applied(Bpx(a, spreads), a), applied(Bpx(whole, wholes), whole)), 1e-13);
  EXPECT_LT(deviation(applied(Bpx(spreads), a), applied(Bpx(wholes), whole)), 1e-13);

  const auto descend = [&](const SparseMatrix& matrix, Bpx frame) {
    Vector<double> x = zeros_like(matrix);
    const Vector<double> b = to_vector(matrix.context(), own_part(r, matrix.row_ownership()));
    const Report report = GradientDescent(matrix.context(), matrix.layout())
                              .solve(MatrixOperator(matrix), frame, b, x);
    EXPECT_TRUE(report.converged()) << report.reason;
    return report.iterations();
  };
  EXPECT_NEAR(descend(a, Bpx(a, spreads)), descend(whole, Bpx(whole, wholes)), 1);
}

TEST_F(Subspaces, CorrectionsAreThoseOfOneRank) {
  const LocalSolver jacobi = [](const SparseMatrix& local) {
    return std::make_shared<DiagonalPreconditioner>(diagonal(local));
  };
  const SparseMatrix p = interpolation(alone, 7);
  std::vector<LinearSubspace> wholes{{p, 0.7}, {p, 0.5, jacobi}};
  const SparseMatrix own_p = spread(context, p, uneven(ranks, kSize), uneven(ranks, 49, 1));
  std::vector<LinearSubspace> spreads{{own_p, 0.7}, {own_p, 0.5, jacobi}};
  for (const std::vector<Index>& square : squares(9, 6)) {
    wholes.push_back({injection_of(whole, square)});
    std::vector<Index> own;
    for (const Index index : square) {
      if (rows.holds(kBase + index)) own.push_back(kBase + index);
    }
    spreads.push_back({injection_of(a, own)});
  }
  EXPECT_LT(deviation(applied(ParallelCorrection(a, spreads), a),
                      applied(ParallelCorrection(whole, wholes), whole)),
            1e-12);
  EXPECT_LT(deviation(applied(SuccessiveCorrection(a, spreads), a),
                      applied(SuccessiveCorrection(whole, wholes), whole)),
            1e-12);
}

TEST_F(Subspaces, BlockJacobiIsThatOfOneRank) {
  const IndexSets all = squares(3, 2);
  EXPECT_LT(deviation(applied(BlockJacobi(a, own_blocks(all), 0.4), a),
                      applied(BlockJacobi(whole, all, 0.4), whole)),
            1e-13);
}

TEST_F(Subspaces, BlockGaussSeidelIsSymmetricAndAsFastAsOnOneRank) {
  const IndexSets all = squares(3, 2);
  BlockGaussSeidel sweeps(a, own_blocks(all));
  const Vector<double> u = to_vector(context, own_part(r, rows));
  const Vector<double> v = to_vector(context, own_part(random_column(kSize, 2), rows));
  Vector<double> z = zeros_like(a);
  sweeps.apply(u, z);
  const double forward = dot(z, v);
  sweeps.apply(v, z);
  EXPECT_NEAR(dot(z, u), forward, 1e-12);

  const auto solve = [&](const SparseMatrix& matrix, Preconditioner& preconditioner) {
    Vector<double> x = zeros_like(matrix);
    const Vector<double> b = to_vector(matrix.context(), own_part(r, matrix.row_ownership()));
    const Report report = KrylovSolver(KrylovMethod::cg, matrix.context(), matrix.layout())
                              .solve(MatrixOperator(matrix), preconditioner, b, x, {1e-11});
    EXPECT_TRUE(report.converged()) << report.reason;
    return std::pair(report.iterations(), collected(x));
  };
  BlockGaussSeidel reference(whole, all);
  const auto [expected_count, expected] = solve(whole, reference);
  const auto [count, x] = solve(a, sweeps);
  EXPECT_THAT(count, IsCloseToCount(expected_count));
  EXPECT_LT(deviation(x, expected), 1e-9);
}

// The last one leaves no residual, provided that it goes alone and sees all the corrections.
TEST_F(Subspaces, BlocksThatAllOverlapTakeTurns) {
  const IndexSets all = squares(9, 3);
  const Column z = applied(BlockGaussSeidel(a, own_blocks(all), Succession::forward), a);
  Vector<double> product = zeros_like(whole);
  apply(whole, to_vector(alone, z), product);
  const Column residual = r - to_column(product);
  const auto is_solved = [&](const std::vector<Index>& block) {
    return std::all_of(block.begin(), block.end(),
                       [&](Index i) { return std::abs(residual[i]) < 1e-12; });
  };
  EXPECT_EQ(std::count_if(all.begin(), all.end(), is_solved), 1);
}

TEST_F(Subspaces, AMistakeOnOneRankIsRefusedOnAll) {
  const bool is_last = ranks.rank() + 1 == ranks.size();
  IndexSets blocks = own_blocks(squares(3, 3));
  if (is_last) blocks.push_back({kBase + kSize});
  EXPECT_THAT(refusal(ranks, [&] { BlockJacobi(a, blocks); }), HasSubstr("outside"));

  IndexSets all = squares(3, 3);
  all.back().erase(all.back().begin());
  EXPECT_THAT(refusal(ranks, [&] { BlockGaussSeidel(a, own_blocks(all)); }),
              HasSubstr(join_text("no block holds the index ", kBase + kSize - 1)));

  SparseRows singular = diffusion(kSide);
  singular[100] = {{100, 0}};
  const SparseMatrix b = spread(context, to_sparse(alone, singular, kSize), rows);
  EXPECT_THAT(refusal(ranks, [&] { BlockJacobi(b, own_blocks(squares(3, 3))); }),
              HasSubstr(join_text("lowest index is ", kBase + 99, " is singular")));

  EXPECT_THAT(refusal(ranks, [&] { injection_of(a, {}); }), HasSubstr("no indices"));
  if (ranks.is_alone()) return;
  EXPECT_THAT(refusal(ranks, [&] { injection_of(a, {kBase}); }), HasSubstr("outside"));
  const std::vector<LinearSubspace> some(is_last ? 1 : 2, {a});
  EXPECT_THAT(refusal(ranks, [&] { ParallelCorrection(a, some); }), HasSubstr("same number"));
}

}  // namespace
}  // namespace terrace::test
