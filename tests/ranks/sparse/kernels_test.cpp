#include <cmath>
#include <ranks/sparse/spread.hpp>
#include <terrace/hierarchy/clean_matrix.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/dense_inverse.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/smoother.hpp>
#include <terrace/kernels/sparse/strength.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

using SpreadKernels = Spread;
INSTANTIATE_TEST_SUITE_P(, SpreadKernels, each_traversal(), testing::PrintToStringParamName());

// Prolongations keep their weights in float.
SparseRows rounded(SparseRows p) {
  for (auto& row : p) {
    for (auto& entry : row) entry.second = std::round(64 * entry.second) / 64;
  }
  return p;
}

TEST_P(SpreadKernels, GatheredRangesKeepTheirOrderAndAreLargeEnough) {
  const Ownership spread = owners(100, Split::uneven);
  for (const Index least : {1, 20, 45, 1000}) {
    const Ownership fewer = spread.gathered(least);
    EXPECT_EQ(fewer.base(), kBase);
    EXPECT_EQ(ranks.sum(fewer.size()), 100);
    if (fewer.size() == 0) continue;
    EXPECT_GE(fewer.size(), std::min<Index>(least, 100));
    EXPECT_EQ(fewer.first(), spread.first());
    EXPECT_EQ(fewer.owner(fewer.first() + fewer.size() - 1), ranks.rank());
  }
}

TEST_P(SpreadKernels, RectangularProductsAndTransposesMatchTheHost) {
  const SparseRows rows = random_rows(300, 170, 5, 1);
  const Ownership own_rows = owners(300, Split::uneven);
  const Ownership own_columns = owners(170);
  const SparseMatrix a = spread(rows, own_rows, own_columns);
  EXPECT_TRUE(agree(whole(a), rows));
  EXPECT_EQ(sorted_and_merged(a).data().indices, a.data().indices);
  EXPECT_TRUE(agree(whole(transposed(a)), transpose(rows, 170)));
  EXPECT_TRUE(agree(whole(moved(a, owners(300), owners(170, Split::uneven))), rows));

  const Column x = random_column(170, 2);
  const Column b = random_column(300, 3);
  Vector<double> y = zeros_like(a);
  apply(a, spread(x, own_columns), y);
  EXPECT_TRUE(agree(whole(y), rows * x));
  apply_and_add(a, spread(x, own_columns), y);
  EXPECT_TRUE(agree(whole(y), 2.0 * (rows * x)));
  const Column expected = 3.0 * (b - rows * x);
  const double square = residual(a, spread(b, own_rows), spread(x, own_columns), 3, y);
  EXPECT_TRUE(agree(whole(y), expected));
  EXPECT_NEAR(square, inner(expected, expected), 1e-12 * square);
}

TEST_P(SpreadKernels, EntriesFromAnyRankAddUp) {
  const SparseRows rows = random_rows(40, 40, 4, 4);
  std::vector<MatrixEntry> entries;
  for (int i = 39; i >= 0; --i) {
    for (const auto& [j, value] : rows[i]) entries.push_back({kBase + i, kBase + j, value});
  }
  const Ownership own = owners(40, Split::uneven);
  EXPECT_TRUE(agree(whole(from_entries(shared, own, own, entries)), ranks.size() * 1.0 * rows));
}

TEST_P(SpreadKernels, CleaningSeesAcrossRanks) {
  const SparseRows rows = random_rows(200, 200, 4, 5);
  const CleanMatrix clean(spread(rows, Split::uneven));
  EXPECT_FALSE(clean.is_symmetric);
  EXPECT_TRUE(agree(whole(clean.matrix), to_rows(CleanMatrix(matrix(rows)).matrix)));

  SparseRows symmetric = shuffled(Lattice{15}.rows());
  EXPECT_TRUE(CleanMatrix(spread(symmetric)).is_symmetric);
  symmetric[0].rbegin()->second *= 1.001;
  EXPECT_FALSE(CleanMatrix(spread(symmetric)).is_symmetric);
}

TEST_P(SpreadKernels, TransfersAndGalerkinProductsMatchTheHost) {
  const SparseRows rows = random_rows(240, 240, 4, 6);
  const SparseRows weights = rounded(random_rows(240, 30, 2, 7));
  const SparseMatrix a = spread(rows, Split::uneven);
  const Prolongation given(spread(weights, a.row_ownership(), owners(30)));
  for (const Prolongation& p : {given, given.gathered()}) {
    EXPECT_TRUE(agree(whole(p.matrix()), weights));
    const Column x = random_column(30, 8);
    Vector<double> coarse = spread(x, p.halo().ownership());
    Vector<double> fine = zeros_like(a);
    prolong(p, coarse, fine, Update::overwrite);
    EXPECT_TRUE(agree(whole(fine), weights * x));
    restrict_residual(p, fine, coarse);
    EXPECT_TRUE(agree(whole(coarse), transpose(weights, 30) * (weights * x)));

    SparseGalerkin product(a, p);
    EXPECT_TRUE(agree(whole(product.coarse()), galerkin(rows, weights, 30)));
    product.update(spread(2.0 * rows, Split::uneven));
    EXPECT_TRUE(agree(whole(product.coarse()), galerkin(2.0 * rows, weights, 30)));
    product.forget_values();
    product.update(a);
    EXPECT_TRUE(agree(whole(product.coarse()), galerkin(rows, weights, 30)));
  }
}

TEST_P(SpreadKernels, SmoothersAreSymmetricLowerTheEnergyAndKnowTheirResidual) {
  const SparseRows rows = Truss(5, 3, true).rows;
  const SparseMatrix a = spread(rows, Split::uneven);
  const Ownership& own = a.row_ownership();
  const RowMeasures measures(a);
  // A few rows everywhere count as stiff.
  std::vector<unsigned char> kinship(own.size());
  for (int i = 0; i < own.size(); ++i) kinship[i] = (own.first() + i) % 61 < 2 ? 100 : 0;
  const auto stiff = upload(shared, "kinship", kinship);
  const SlicedMatrix<double> slices(SweepPlan(a, stiff.data()), a, measures.diagonal.data(), 1);
  const Column u = random_column(375, 9);
  const Column v = random_column(375, 10);
  for (const auto& [kind, weight] :
       {std::pair(SmootherKind::gauss_seidel, 0.0), std::pair(SmootherKind::ssor, 1.0),
        std::pair(SmootherKind::ssor, 1.7), std::pair(SmootherKind::jacobi, 1.0),
        std::pair(SmootherKind::chebyshev, 0.0)}) {
    SparseSmoother<double> smoother(slices, kind, weight);
    Vector<double> x = spread(Column(375, std::nan("")), own);
    Vector<double> r = zeros_like(a);
    smoother.smooth_from_zero(spread(rows * u, own), x, 1, &r);
    const Column error = u - whole(x);
    EXPECT_TRUE(agree(whole(r), rows * error, 1e-12));
    EXPECT_LT(inner(error, rows * error), 0.7 * inner(u, rows * u));

    smoother.precondition(spread(u, own), x);
    const double one_way = inner(v, whole(x));
    smoother.precondition(spread(v, own), x);
    EXPECT_NEAR(inner(u, whole(x)), one_way, 1e-12);
  }
}

TEST_P(SpreadKernels, ADenseInverseSolvesASpreadSystem) {
  const SparseRows rows = Lattice{5}.rows();
  const SparseMatrix a = spread(rows, Split::uneven);
  const Column expected = random_column(25, 11);
  Vector<double> x = zeros_like(a);
  DenseInverse(a, diagonal(a)).solve(1, spread(rows * expected, a.row_ownership()), x);
  EXPECT_TRUE(agree(whole(x), expected));
}

TEST_P(SpreadKernels, BadInputOnOneRankIsRefusedOnAllWithItsGlobalRow) {
  SparseRows rows = Lattice{6}.rows();
  const SparseMatrix good = spread(rows);
  rows[30][36] = 1;
  EXPECT_THAT(refusal([&] { spread(rows); }),
              HasSubstr(join_text("row ", kBase + 30, " of a sparse matrix has an entry in column ",
                                  kBase + 36)));
  rows[30].erase(36);
  rows[30][30] = rows[17][17] = std::nan("");
  EXPECT_THAT(refusal([&] { return CleanMatrix(spread(rows)); }),
              HasSubstr(join_text("row ", kBase + 17, " of the matrix")));

  const Vector<double> x(shared, Layout::flat(good.rows() + (ranks.rank() == 0 ? 1 : 0)));
  Vector<double> y = zeros_like(good);
  EXPECT_THAT(refusal([&] { apply_and_dot(good, x, y); }), HasSubstr("cannot map"));
}

}  // namespace
}  // namespace terrace::test
