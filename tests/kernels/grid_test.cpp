#include <kernels/support/fixtures.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/grid/sample.hpp>

namespace terrace::test {
namespace {

// Tells the axes apart.
struct Ramp {
  KOKKOS_INLINE_FUNCTION double operator()(Position p) const {
    return 1 + p.x + 3 * p.y * p.y - 7 * p.z;
  }
};

// Reorders from storage order to the caller's, in which the last axis is contiguous.
Values in_user_order(const Grid& grid, const Values& stored) {
  const Shape points = grid.points();
  Values ordered(stored.size());
  for (Index n = 0; n < grid.size(); ++n) {
    const Indices p = indices_of(grid.layout(), n);
    Indices user{};
    for (int axis = 0; axis < 3; ++axis) user[grid.user_axis(axis)] = p[axis];
    Index place = 0;
    for (int d = 0; d < grid.dimension(); ++d) place = place * points[d] + user[d];
    ordered[place] = stored[n];
  }
  return ordered;
}

Indices user_axes(const Grid& grid) {
  return {grid.user_axis(0), grid.user_axis(1), grid.user_axis(2)};
}

TEST(Grid, TakesSidesOfAnyIntegerType) {
  const std::size_t n = 5;
  const int length = 3;
  const Grid grid(Context(), {n, 4}, {length, 0.5});
  EXPECT_EQ(grid.points(), (Shape{5, 4}));
  EXPECT_EQ(grid.spacing(2), 0.5);
}

TEST(Grid, RefusesTheFieldsOfItsTranspose) {
  const Context context;
  EXPECT_THROW(to_host(Grid(context, {2, 3}), zeros_like(Grid(context, {3, 2}))), Error);
}

TEST(Grid, RefusesBadBoxes) {
  const Context context;
  for (const Shape& points : {Shape{}, Shape{2, 2, 2, 2}, Shape{0}, Shape{4, -1},
                              Shape{kMaxExtent + 1}, Shape{kMaxExtent, kMaxExtent, kMaxExtent}}) {
    EXPECT_THROW(Grid(context, points), Error) << testing::PrintToString(points);
  }
  for (const Values& lengths : {Values{1}, Values{1, 1, 1}, Values{1, 0}, Values{-1, 1},
                                Values{1, kNan}, Values{kInfinity, 1}}) {
    EXPECT_THROW(Grid(context, {4, 4}, lengths), Error) << testing::PrintToString(lengths);
  }
}

TEST(Grid, CountsBeyond32Bits) {
  const Grid grid(Context(), {5000, 4000, 3000});
  EXPECT_EQ(grid.size(), 60'000'000'000);
  EXPECT_GT(grid.layout().storage, grid.size());
}

TEST(Grid, StoresTheLongestSideContiguouslyAndTheNextSlowest) {
  Shape points{3, 5, 9};
  const Values lengths{1, 2, 4};
  do {
    const Grid grid(Context(), points, lengths);
    EXPECT_EQ((Indices{grid.extent(0), grid.extent(1), grid.extent(2)}), (Indices{5, 3, 9}));
    EXPECT_EQ(grid.points(), points);
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_EQ(grid.spacing(axis), lengths[grid.user_axis(axis)] / (grid.extent(axis) + 1));
    }
  } while (std::next_permutation(points.begin(), points.end()));
}

TEST(Grid, KeepsTheOrderOfEqualSides) {
  const Context context;
  EXPECT_EQ(user_axes(Grid(context, {4, 4, 4})), (Indices{0, 1, 2}));
  EXPECT_EQ(user_axes(Grid(context, {4, 4})), (Indices{0, 2, 1}));
  EXPECT_EQ(user_axes(Grid(context, {9, 4, 4})), (Indices{1, 2, 0}));
  EXPECT_EQ(Grid(context, {300, 200}).shape(), "300 x 200");
}

TEST(Grid, EveryLevelSpansTheSameBox) {
  for_each_grid([](const Grid& grid) {
    EXPECT_EQ(grid.uses(0), grid.dimension() >= 2);
    EXPECT_EQ(grid.uses(1), grid.dimension() == 3);
    EXPECT_TRUE(grid.uses(2));
    for (int axis = 0; axis < 3; ++axis) {
      if (!grid.uses(axis)) continue;
      EXPECT_DOUBLE_EQ((grid.extent(axis) + grid.last_gap(axis)) * grid.spacing(axis), 1);
    }
  });
}

TEST(Grid, CoarseningHalvesTheChosenAxes) {
  const GridPair grids(Grid(Context(), {6, 5, 9}), {true, false, true});
  EXPECT_EQ(grids.coarse.points(), (Shape{3, 5, 4}));
  EXPECT_EQ(grids.coarse.last_gap(0), 0.5);
  EXPECT_EQ(grids.coarse.last_gap(2), 1);
  EXPECT_EQ(grids.volume_ratio(), 4);
}

TEST(Grid, RefusesImpossibleCoarsenings) {
  const Grid grid(Context(), {8, 1});
  EXPECT_THROW(grid.coarsened({true, false, true}), Error);
  EXPECT_THROW(grid.coarsened({false, true, false}), Error);
  EXPECT_THROW(GridPair(grid, {false, false, false}), Error);
}

template <class T>
class GridFields : public testing::Test {};
TYPED_TEST_SUITE(GridFields, Precisions);

TYPED_TEST(GridFields, SampleEvaluatesAtEveryPoint) {
  for_each_grid([](const Grid& grid) {
    EXPECT_TRUE(are_close(read(sample<TypeParam>(grid, Ramp{})), tabulate(grid, Ramp{}),
                          kRounding<TypeParam>));
  });
}

TYPED_TEST(GridFields, SampledValuesReachTheHostInTheCallersAxes) {
  Values expected;
  for (int x = 1; x <= 7; ++x) {
    for (int y = 1; y <= 2; ++y) {
      for (int z = 1; z <= 4; ++z) expected.push_back(Ramp{}({x * 0.25, y * 1.0, z * 0.1}));
    }
  }
  for (const Context& context : contexts()) {
    const Grid grid(context, {7, 2, 4}, {2, 3, 0.5});
    const auto values = to_host(grid, sample<TypeParam>(grid, Ramp{}));
    EXPECT_TRUE(are_close(Values(values.begin(), values.end()), expected, kRounding<TypeParam>));
  }
}

TYPED_TEST(GridFields, PackingReordersAndUnpackingRestores) {
  using T = TypeParam;
  Random random;
  for_each_grid([&](const Grid& grid) {
    const auto field = random_like<T>(grid, random);
    const Values ordered = in_user_order(grid, read(field));
    Vector<T> packed(grid.context(), Layout::flat(grid.size()));
    pack(grid, field, packed);
    EXPECT_TRUE(are_equal(read(packed), ordered));
    auto unpacked = poisoned_like<T>(grid);
    unpack(grid, packed, unpacked);
    EXPECT_TRUE(are_equal(read(unpacked), read(field)));

    const std::vector<T> host = to_host(grid, field);
    EXPECT_TRUE(are_equal(Values(host.begin(), host.end()), ordered));
    EXPECT_TRUE(are_equal(read(from_host(grid, host)), read(field)));
  });
}

TEST(Packing, RefusesArraysOfAnotherSize) {
  const Grid grid(Context(), {4, 3});
  auto field = zeros_like(grid);
  Vector<double> too_short(grid.context(), Layout::flat(11));
  EXPECT_THROW(pack(grid, field, too_short), Error);
  EXPECT_THROW(pack(grid, field, field), Error);
  EXPECT_THROW(unpack(grid, too_short, field), Error);
  EXPECT_THROW(to_host(grid, too_short), Error);
  EXPECT_THROW(from_host(grid, Values(13)), Error);
}

// Work on the array may still be pending in its own Context.
TEST(Packing, RefusesAnArrayOfAnotherContext) {
  const Grid grid(Context(), {4, 3});
  auto field = zeros_like(grid);
  Vector<double> foreign(Context(), Layout::flat(12));
  EXPECT_THROW(pack(grid, field, foreign), Error);
  EXPECT_THROW(unpack(grid, foreign, field), Error);
}

}  // namespace
}  // namespace terrace::test
