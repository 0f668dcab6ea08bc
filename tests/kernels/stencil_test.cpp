#include <kernels/support/fixtures.hpp>
#include <set>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/grid/stencil_measures.hpp>

namespace terrace::test {
namespace {

template <class T>
void for_each_case(const std::function<void(const Stencil<T>&, Random&)>& visit) {
  Random random;
  for_each_grid([&](const Grid& grid) {
    for_each_stencil<T>(grid, random, [&](const Stencil<T>& a) { visit(a, random); });
  });
}

StencilBounds gershgorin_bounds(const Matrix& a) {
  const Values diagonal = a.diagonal();
  StencilBounds result{0, 0, *std::min_element(diagonal.begin(), diagonal.end())};
  for (Index row = 0; row < a.row_count(); ++row) {
    double magnitude = 0;
    for (const auto& entry : a.rows[row]) magnitude += std::abs(entry.value);
    result.norm = std::max(result.norm, magnitude);
    result.scaled_norm = std::max(result.scaled_norm, magnitude / diagonal[row]);
  }
  return result;
}

TEST(StencilOffsets, ReachEveryNeighbourOnce) {
  for (const int dimension : {1, 2, 3}) {
    const auto& star = forward_offsets(dimension, StencilShape::star);
    const auto& box = forward_offsets(dimension, StencilShape::box);
    ASSERT_EQ(static_cast<int>(star.size()), dimension);
    EXPECT_TRUE(std::equal(star.begin(), star.end(), box.begin()));
    std::set<Displacement> reached{Displacement{}};
    for (const Displacement& offset : box) {
      EXPECT_TRUE(reached.insert(offset).second);
      EXPECT_TRUE(reached.insert({-offset[0], -offset[1], -offset[2]}).second);
    }
    EXPECT_EQ(reached.size(), std::pow(3, dimension));
  }
}

// Second differences are exact on quadratics.
TEST(Laplacian, IsExactOnAProductOfParabolas) {
  const auto parabola = [](double x, double length) { return x * (length - x); };
  for (const Context& context : contexts()) {
    const Grid grid(context, {9, 20, 6}, {1, 2, 3});
    const auto u = [&](Position p) {
      return parabola(p.x, 1) * parabola(p.y, 2) * parabola(p.z, 3);
    };
    const Values expected = tabulate(grid, [&](Position p) {
      const double curvature = 2 / parabola(p.x, 1) + 2 / parabola(p.y, 2) + 2 / parabola(p.z, 3);
      return (0.7 * curvature + 5) * u(p);
    });
    auto result = poisoned_like<double>(grid);
    apply(laplacian(grid, 0.7, 5), make_like<double>(grid, tabulate(grid, u)), result);
    EXPECT_TRUE(are_close(read(result), expected, 1e-13));
  }
}

TEST(Laplacian, RediscretizedIsTheCoarseOneTimesTheVolumeRatio) {
  for_each_grid_pair([](const GridPair& grids) {
    const double ratio = grids.volume_ratio();
    const auto actual = rediscretized(laplacian(grids.fine, 0.7, 5), grids.coarse);
    const auto expected = laplacian(grids.coarse, 0.7 * ratio, 5 * ratio);
    EXPECT_EQ(actual.layout(), grids.coarse.layout());
    EXPECT_DOUBLE_EQ(actual.shift, expected.shift);
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_DOUBLE_EQ(actual.weights[axis], expected.weights[axis]);
    }
  });
}

TEST(Laplacian, RefusesBadCoefficients) {
  const Grid grid(Context(), {5, 4});
  for (const double diffusion : {0.0, -1.0, kNan, kInfinity, 1e308}) {
    EXPECT_THROW(laplacian(grid, diffusion), Error) << diffusion;
  }
  EXPECT_THROW(laplacian(grid, 1, kNan), Error);
}

template <class T>
class Stencils : public testing::Test {};
TYPED_TEST_SUITE(Stencils, Precisions);

TYPED_TEST(Stencils, ApplyResidualAndDiagonalMatchTheMatrix) {
  using T = TypeParam;
  for_each_case<T>([](const Stencil<T>& a, Random& random) {
    const Matrix matrix = matrix_of(a);
    const auto x = random_like<T>(a, random);
    auto b = random_like<T>(a, random);
    const Values product = matrix * read(x);
    const Values difference = combination(1, read(b), -1, product);

    auto result = poisoned_like<T>(a);
    apply(a, x, result);
    EXPECT_TRUE(are_close(read(result), product, kRounding<T>));
    residual(a, b, x, result);
    EXPECT_TRUE(are_close(read(result), difference, kRounding<T>));
    residual(a, b, x, b);
    EXPECT_TRUE(are_close(read(b), difference, kRounding<T>));
    diagonal(a, result);
    EXPECT_TRUE(are_close(read(result), matrix.diagonal(), kRounding<T>));
  });
}

TYPED_TEST(Stencils, ScaledResidualRoundsOnlyItsResult) {
  for_each_case<double>([](const Stencil<double>& a, Random& random) {
    // A residual this small is lost unless the difference is taken in double.
    const auto x = random_like<double>(a, random);
    const Values expected = random.values(x.size(), 0.5, 1);
    const auto b = make_like<double>(a, combination(1, matrix_of(a) * read(x), 1e-5, expected));
    auto r = poisoned_like<TypeParam>(a);
    const double square = scaled_residual(a, b, x, 1e5, r);
    EXPECT_TRUE(are_close(read(r), expected, kRounding<TypeParam> + 1e-8));
    EXPECT_TRUE(is_inner_product(square, expected, expected, 1e-8));
  });
}

TYPED_TEST(Stencils, BoundsCoverTheGershgorinDiscs) {
  using T = TypeParam;
  for_each_case<T>([](const Stencil<T>& a, Random& /*random*/) {
    const Matrix matrix = matrix_of(a);
    const StencilBounds exact = gershgorin_bounds(matrix);
    const StencilBounds actual = bounds(a);
    EXPECT_GE(actual.norm, exact.norm * (1 - kRounding<T>));
    EXPECT_GE(actual.scaled_norm, exact.scaled_norm * (1 - kRounding<T>));
    // Links to the boundary may count, although the matrix has no entry for them.
    EXPECT_LE(actual.norm, 2 * largest_magnitude(matrix.diagonal()));
    EXPECT_LE(actual.scaled_norm, 2);
    EXPECT_NEAR(actual.smallest_diagonal, exact.smallest_diagonal, kRounding<T> * exact.norm);
  });
}

TYPED_TEST(Stencils, BoundsFindASingleOutlier) {
  using T = TypeParam;
  for (const Context& context : contexts()) {
    const Grid grid(context, {35, 35, 35});
    auto a = Stencil<T>::stored(grid, StencilShape::box);
    a.shifts = make_like<T>(grid, Values(grid.size(), 4));
    Values links(grid.size());
    const Index outlier = number_of(grid.layout(), {30, 7, 33});
    links[outlier] = -2;
    a.links.back() = make_like<T>(grid, links);
    const StencilBounds found = bounds(a);
    EXPECT_EQ((Values{found.norm, found.scaled_norm, found.smallest_diagonal}), (Values{4, 2, 2}));
    links[outlier] = kNan;
    a.links.back() = make_like<T>(grid, links);
    EXPECT_TRUE(std::isnan(bounds(a).smallest_diagonal));
    EXPECT_TRUE(std::isnan(bounds(Stencil<T>{grid, {1, kNan, 1}}).smallest_diagonal));
  }
}

TYPED_TEST(Stencils, ScaledCopiesEveryCoefficient) {
  for_each_case<double>([](const Stencil<double>& a, Random& /*random*/) {
    if (is_large(a.grid)) return;
    Matrix expected(a.grid.size(), a.grid.size());
    expected.add(0.3, matrix_of(a));
    EXPECT_TRUE(are_close(matrix_of(scaled<TypeParam>(a, 0.3)), expected, kRounding<TypeParam>));
  });
}

TYPED_TEST(Stencils, AddMatchesTheSumOfTheMatrices) {
  using T = TypeParam;
  for_each_case<T>([](const Stencil<T>& b, Random& random) {
    if (is_large(b.grid)) return;
    const bool box = b.shape() == StencilShape::box || random.below(2) == 0;
    const auto coefficients = box ? Coefficients::stored_box : Coefficients::stored_star;
    const auto a = random_stencil<T>(b.grid, coefficients, random);
    Matrix expected = matrix_of(a);
    expected.add(0.6, matrix_of(b));
    const bool in_place = random.below(2) == 0;
    auto sum = in_place ? a : random_stencil<T>(b.grid, coefficients, random);
    add(a, 0.6, b, sum);
    EXPECT_TRUE(are_close(matrix_of(sum), expected, kRounding<T>)) << "in place: " << in_place;
  });
}

TEST(StencilSum, StoredLinksReplaceTheConstantCoefficients) {
  const Grid grid(Context(), {3});
  Random random;
  auto b = random_stencil<double>(grid, Coefficients::stored_star, random);
  b.weights = {0, 0, 1};
  b.shift = 1;
  auto sum = Stencil<double>::stored(grid, StencilShape::star);
  add(sum, 1, b, sum);
  const auto x = random_like<double>(grid, random);
  auto expected = zeros_like(grid);
  apply(b, x, expected);
  EXPECT_TRUE(are_close(matrix_of(sum) * read(x), read(expected), kRounding<double>));
}

TEST(StencilSum, RefusesToOverwriteItsSecondTerm) {
  const Grid grid(Context(), {3});
  const auto a = Stencil<double>::stored(grid, StencilShape::star);
  auto b = Stencil<double>::stored(grid, StencilShape::star);
  EXPECT_THROW(add(a, 1, b, b), Error);
}

TEST(MeasureDirection, MatchesTheQuadraticModel) {
  for_each_case<double>([](const Stencil<double>& h, Random& random) {
    const Matrix matrix = matrix_of(h);
    const Values g = random.values(h.grid.size());
    const Values d = random.values(h.grid.size());
    const auto measures = measure_direction(h, make_like<double>(h, g), make_like<double>(h, d));
    EXPECT_TRUE(is_inner_product(measures.slope, g, d, 0));
    EXPECT_TRUE(is_inner_product(measures.curvature, d, matrix * d, 0));
    EXPECT_TRUE(is_inner_product(measures.squared_length, d, d, 0));
    EXPECT_GE(measures.gradient_curvature_bound, std::abs(inner_product(g, matrix * g)));
    EXPECT_LE(measures.gradient_curvature_bound,
              2 * largest_magnitude(matrix.diagonal()) * inner_product(g, g));
  });
}

TEST(StencilMisuse, FieldsMustFitAndDiffer) {
  const Grid grid(Context(), {5, 4});
  const auto a = laplacian(grid);
  auto x = zeros_like(grid);
  auto y = zeros_like(grid);
  auto other = zeros_like(Grid(grid.context(), {5, 5}));
  EXPECT_THROW(apply(a, x, x), Error);
  EXPECT_THROW(apply(a, x, other), Error);
  EXPECT_THROW(residual(a, y, x, x), Error);
  EXPECT_THROW(residual(a, other, x, y), Error);
  EXPECT_THROW(scaled_residual(a, y, x, 1, x), Error);
  EXPECT_THROW(diagonal(a, other), Error);
  EXPECT_THROW(measure_direction(a, other, x), Error);
}

TEST(StencilMisuse, StoredCoefficientsMustBeComplete) {
  const Grid grid(Context(), {5, 4});
  const auto other = zeros_like(Grid(grid.context(), {5, 5}));
  const auto box = Stencil<double>::stored(grid, StencilShape::box);
  std::vector<Stencil<double>> broken(5, box);
  broken[0].shifts.reset();
  broken[1].shifts = other;
  broken[2].links = {box.links[0]};
  broken[3].links[1] = other;
  broken[4].links.push_back(box.links[0]);
  auto d = zeros_like(grid);
  for (const auto& a : broken) EXPECT_THROW(diagonal(a, d), Error);

  auto star = Stencil<double>::stored(grid, StencilShape::star);
  EXPECT_THROW(add(star, 1, box, star), Error);
  EXPECT_THROW(add(box, 1, box, star), Error);
  EXPECT_THROW(add(laplacian(grid), 1, star, star), Error);
}

}  // namespace
}  // namespace terrace::test
