#include <kernels/support/fixtures.hpp>
#include <terrace/kernels/grid/galerkin.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>

namespace terrace::test {
namespace {

// A product of one polynomial per axis, zero on the boundary of the unit box. Each is a cubic, or a
// parabola where a single coarse point determines no more.
Values vanishing_cubic(const Grid& grid, const Grid& coarse) {
  return tabulate(grid, [&](Position position) {
    const double coordinates[3] = {position.x, position.y, position.z};
    double product = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (!grid.uses(axis)) continue;
      const double x = coordinates[grid.user_axis(axis)];
      product *= 4 * x * (1 - x) * (coarse.extent(axis) > 1 ? 3 * x - 0.3 * (axis + 1) : 1);
    }
    return product;
  });
}

template <class T>
class Transfers : public testing::Test {};
TYPED_TEST_SUITE(Transfers, Precisions);

TYPED_TEST(Transfers, ProlongationInterpolatesLinearly) {
  using T = TypeParam;
  Random random;
  for_each_grid_pair([&](const GridPair& grids) {
    const auto coarse = random_like<T>(grids.coarse, random);
    const Values expected = linear_interpolation(grids) * read(coarse);
    auto fine = poisoned_like<T>(grids.fine);
    prolong(grids, coarse, fine, Update::overwrite);
    EXPECT_TRUE(are_close(read(fine), expected, kRounding<T>));

    const Values start = random.values(grids.fine.size());
    fine = make_like<T>(grids.fine, start);
    prolong(grids, coarse, fine, Update::add);
    EXPECT_TRUE(are_close(read(fine), combination(1, start, 1, expected), kRounding<T>));
  });
}

TYPED_TEST(Transfers, RestrictionIsTheTransposeAndAveragingNormalizesIt) {
  using T = TypeParam;
  Random random;
  for_each_grid_pair([&](const GridPair& grids) {
    const Matrix transpose = linear_interpolation(grids).transposed();
    const auto fine = random_like<T>(grids.fine, random);
    Values expected = transpose * read(fine);
    auto coarse = poisoned_like<T>(grids.coarse);
    restrict_sum(grids, fine, coarse);
    EXPECT_TRUE(are_close(read(coarse), expected, kRounding<T>));

    const Values total_weights = transpose * Values(grids.fine.size(), 1);
    for (std::size_t n = 0; n < expected.size(); ++n) expected[n] /= total_weights[n];
    restrict_average(grids, fine, coarse);
    EXPECT_TRUE(are_close(read(coarse), expected, kRounding<T>));
  });
}

TEST(CubicInterpolation, IsExactOnCubics) {
  for_each_grid_pair([](const GridPair& grids) {
    const auto coarse =
        make_like<double>(grids.coarse, vanishing_cubic(grids.coarse, grids.coarse));
    const Values expected = vanishing_cubic(grids.fine, grids.coarse);
    auto fine = poisoned_like<double>(grids.fine);
    interpolate_cubic(grids, coarse, fine, Update::overwrite);
    EXPECT_TRUE(are_close(read(fine), expected, 1e-13));
    interpolate_cubic(grids, coarse, fine, Update::add);
    EXPECT_TRUE(are_close(read(fine), times(2, expected), 1e-13));
  });
}

// Any four nodes would reproduce a cubic; the nearest four give the smallest error.
TEST(CubicInterpolation, UsesTheNearestNodes) {
  for (const Context& context : contexts()) {
    const GridPair grids(Grid(context, {19}), {false, false, true});
    auto fine = zeros_like(grids.fine);
    interpolate_cubic(grids, make_like<double>(grids.coarse, {0, 0, 0, 0, 16, 0, 0, 0, 0}), fine,
                      Update::overwrite);
    EXPECT_TRUE(are_close(read(fine), {0, 0, 0, 0, 0, 0, -1, 0, 9, 16, 9, 0, -1, 0, 0, 0, 0, 0, 0},
                          kRounding<double>));
  }
}

TEST(GalerkinProduct, MatchesTheTripleProduct) {
  Random random;
  for_each_grid_pair([&](const GridPair& grids) {
    const Matrix p = linear_interpolation(grids);
    const Matrix transpose = p.transposed();
    // Reused, so that anything left from the last product shows.
    GalerkinProduct product(grids);
    BlockStencil coarse(random_stencil<double>(grids.coarse, Coefficients::stored_box, random));
    for_each_stencil<double>(grids.fine, random, [&](const Stencil<double>& fine) {
      product.compute(BlockStencil(fine), coarse);
      EXPECT_TRUE(are_close(matrix_of(coarse.block(0, 0)), transpose * (matrix_of(fine) * p),
                            kRounding<double>));
    });
  });
}

TEST(TransferMisuse, OperandsMustLieOnTheirGrids) {
  const GridPair grids(Grid(Context(), {9, 8}), {true, false, true});
  auto fine = zeros_like(grids.fine);
  auto coarse = zeros_like(grids.coarse);
  EXPECT_THROW(prolong(grids, fine, fine, Update::add), Error);
  EXPECT_THROW(prolong(grids, coarse, coarse, Update::add), Error);
  EXPECT_THROW(interpolate_cubic(grids, fine, coarse, Update::add), Error);
  EXPECT_THROW(restrict_sum(grids, fine, fine), Error);
  EXPECT_THROW(restrict_average(grids, coarse, coarse), Error);

  GalerkinProduct product(grids);
  BlockStencil box(grids.coarse, StencilShape::box, 1);
  BlockStencil star(grids.coarse, StencilShape::star, 1);
  EXPECT_THROW(product.compute(BlockStencil(laplacian(grids.coarse)), box), Error);
  EXPECT_THROW(product.compute(BlockStencil(laplacian(grids.fine)), star), Error);
}

}  // namespace
}  // namespace terrace::test
