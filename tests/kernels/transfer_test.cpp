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

TYPED_TEST(Transfers, GalerkinProductMatchesTheTripleProduct) {
  using T = TypeParam;
  Random random;
  for_each_grid_pair([&](const GridPair& grids) {
    // A large reference is slow, and one precision shows that threads share the work correctly.
    if (is_large(grids.fine) && std::is_same_v<T, double>) return;
    const Matrix p = linear_interpolation(grids);
    const Matrix transpose = p.transposed();
    // Reused, so that anything left from the last product shows.
    GalerkinProduct<T> product(grids);
    auto coarse = random_stencil<T>(grids.coarse, Coefficients::stored_box, random);
    for_each_stencil<T>(grids.fine, random, [&](const Stencil<T>& fine) {
      product.compute(fine, coarse);
      EXPECT_TRUE(are_close(matrix_of(coarse), transpose * (matrix_of(fine) * p), kRounding<T>));
    });
  });
}

// The shifts are a billionth of the diagonal, far below its rounding error in float.
TEST(GalerkinProduct, KeepsSmallRowSumsInFloat) {
  constexpr double kShift = 1e-9;
  Random random;
  for (const Context& context : contexts()) {
    for (const Shape& shape : {Shape{200}, Shape{90, 77}, Shape{40, 41, 42}}) {
      Grid grid(context, shape);
      SCOPED_TRACE(describe(grid));
      auto fine = random_stencil<float>(grid, Coefficients::stored_star, random);
      fine.shifts = make_like<float>(grid, Values(grid.size(), kShift));
      double row_sum = kShift;
      for (int level = 0; level < 2; ++level) {
        const GridPair grids(grid, {grid.uses(0), grid.uses(1), true});
        grid = grids.coarse;
        auto coarse = Stencil<float>::stored(grid, StencilShape::box);
        GalerkinProduct<float>(grids).compute(fine, coarse);
        fine = coarse;
        row_sum *= grids.volume_ratio();
      }
      const Index centre =
          number_of(grid.layout(), {grid.extent(0) / 2, grid.extent(1) / 2, grid.extent(2) / 2});
      EXPECT_NEAR(matrix_of(fine).row_times(centre, Values(grid.size(), 1)), row_sum,
                  1e-4 * row_sum);
    }
  }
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

  GalerkinProduct<double> product(grids);
  auto box = Stencil<double>::stored(grids.coarse, StencilShape::box);
  auto star = Stencil<double>::stored(grids.coarse, StencilShape::star);
  EXPECT_THROW(product.compute(laplacian(grids.coarse), box), Error);
  EXPECT_THROW(product.compute(laplacian(grids.fine), star), Error);
}

}  // namespace
}  // namespace terrace::test
