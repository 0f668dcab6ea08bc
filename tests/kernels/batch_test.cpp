#include <kernels/support/fixtures.hpp>
#include <optional>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>
#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace::test {
namespace {

GridPair fully_coarsened(const Grid& grid) { return {grid, {grid.uses(0), grid.uses(1), true}}; }

// Runs `kernels` on two copies of some fields, once inside a Batch, and compares the fields.
template <class T>
void expect_batching_changes_nothing(const std::vector<Vector<T>>& start,
                                     const std::function<void(std::vector<Vector<T>>&)>& kernels) {
  std::vector<Vector<T>> plain;
  std::vector<Vector<T>> batched;
  for (const Vector<T>& field : start) {
    copy(field, plain.emplace_back(zeros_like<T>(field)));
    copy(field, batched.emplace_back(zeros_like<T>(field)));
  }
  kernels(plain);
  {
    const Batch batch(start[0].context());
    kernels(batched);
  }
  for (std::size_t n = 0; n < start.size(); ++n) {
    EXPECT_TRUE(are_equal(read(batched[n]), read(plain[n]))) << "field " << n;
  }
}

// Random kernels on three fine fields and a coarse one. None loses its input's history for long, so
// that a single wrong entry is still there at the end.
template <class T>
class RandomProgram {
 public:
  RandomProgram(const GridPair& grids, Coefficients coefficients, Random& random)
      : grids_(grids),
        a_(random_stencil<T>(grids.fine, coefficients, random)),
        chebyshev_(a_, SmootherKind::chebyshev),
        inverse_norm_(1 / bounds(a_).norm) {}

  std::vector<Vector<T>> random_fields(Random& random) const {
    return {random_like<T>(a_, random), random_like<T>(a_, random), random_like<T>(a_, random),
            random_like<T>(grids_.coarse, random)};
  }

  /// Returns the results of the reductions.
  Values run(std::vector<Vector<T>>& fields, int steps, Random random) {
    Values sums;
    for (int step = 0; step < steps; ++step) run_step(fields, random, sums);
    return sums;
  }

 private:
  void run_step(std::vector<Vector<T>>& fields, Random& random, Values& sums) {
    const int first = random.below(3);
    const int turn = 1 + random.below(2);
    Vector<T>& x = fields[first];
    Vector<T>& y = fields[(first + turn) % 3];
    Vector<T>& work = fields[(first + 2 * turn) % 3];
    Vector<T>& coarse = fields[3];
    // Rare, because each ends the pass.
    if (random.below(25) == 0) sums.push_back(dot(x, x));
    if (random.below(25) == 0) scale(0.5, coarse, coarse);
    switch (random.below(8)) {
      case 0:
        return colour_sweep(a_, y, x, 0.9, SweepOrder::forward);
      case 1:
        return colour_sweep(a_, y, x, 0.9, SweepOrder::backward);
      case 2:
        return chebyshev_.smooth(y, x, 1 + random.below(3));
      case 3:
        return simultaneous_sweep(a_, y, x, {0, 0.5, 0.3}, work);
      case 4:
        residual(a_, work, x, work);
        return add(inverse_norm_, work, 0.5, y, work);
      case 5:
        return restrict_average(grids_, x, coarse);
      case 6:
        return prolong(grids_, coarse, x, Update::add);
      default:
        return add(0.7, x, -0.6, y, y);
    }
  }

  GridPair grids_;
  Stencil<T> a_;
  Smoother<T> chebyshev_;
  double inverse_norm_;
};

template <class T>
void check_random_programs(const GridPair& grids, Coefficients coefficients, int programs,
                           Random& random) {
  SCOPED_TRACE(describe(grids.fine));
  RandomProgram<T> program(grids, coefficients, random);
  const auto start = program.random_fields(random);
  for (int n = 0; n < programs && !testing::Test::HasFailure(); ++n) {
    const Random choices(random.below(1000000));
    // Long programs hold more stages than the pipeline has room for.
    const int steps = n == 0 ? 30 : 2 + random.below(12);
    std::vector<Values> sums;
    expect_batching_changes_nothing<T>(start, [&](std::vector<Vector<T>>& fields) {
      sums.push_back(program.run(fields, steps, choices));
    });
    EXPECT_TRUE(are_close(sums[1], sums[0], 1e-11));
  }
}

template <class T>
class Batches : public testing::Test {};
TYPED_TEST_SUITE(Batches, Precisions);

TYPED_TEST(Batches, LeaveFieldsBitwiseUnchanged) {
  Random random;
  for (const Shape& shape :
       {Shape{9, 8}, Shape{20011}, Shape{3, 9001}, Shape{11, 2500}, Shape{170, 163},
        Shape{350, 401}, Shape{33, 30, 26}, Shape{70, 81, 5}}) {
    const Grid grid(Context(), shape);
    for (const auto coefficients :
         {Coefficients::constant, Coefficients::constant_with_shifts, Coefficients::stored_box}) {
      check_random_programs<TypeParam>(fully_coarsened(grid), coefficients, 3, random);
    }
  }
}

TYPED_TEST(Batches, LeaveFieldsUnchangedUnderPartialCoarsening) {
  Random random;
  const Grid grid = Grid(Context(), {90, 44, 42}).coarsened({false, true, true});
  for (const AxisFlags& axes : {AxisFlags{true, false, false}, AxisFlags{false, true, false},
                                AxisFlags{false, false, true}, AxisFlags{true, true, false}}) {
    check_random_programs<TypeParam>({grid, axes}, Coefficients::stored_star, 3, random);
  }
}

// Planes of more than 32768 points are cut into bands of rows, down to one row each.
TEST(Batch, LeavesFieldsUnchangedWhenPlanesAreCutIntoBands) {
  Random random;
  const auto grids = [](const Shape& shape) { return fully_coarsened(Grid(Context(), shape)); };
  check_random_programs<float>(grids({2100, 31, 16}), Coefficients::constant, 2, random);
  check_random_programs<float>(grids({16500, 20, 3}), Coefficients::constant, 2, random);
  check_random_programs<float>(grids({5500, 9, 6}), Coefficients::stored_box, 2, random);
  check_random_programs<double>(grids({8200, 4, 4}), Coefficients::stored_star, 3, random);
}

TEST(Batch, HoldsAnyNumberOfSweeps) {
  Random random;
  for (const Context& context : contexts()) {
    const Grid grid(context, {330, 340});
    Smoother<double> smoother(laplacian(grid), SmootherKind::jacobi);
    const auto b = random_like<double>(grid, random);
    const Values start = random.values(grid.size());
    auto at_once = make_like<double>(grid, start);
    auto one_by_one = make_like<double>(grid, start);
    smoother.smooth(b, at_once, 70);
    for (int sweep = 0; sweep < 70; ++sweep) smoother.smooth(b, one_by_one, 1);
    EXPECT_TRUE(are_equal(read(at_once), read(one_by_one)));
  }
}

// Cubic interpolation reads coarse points three planes away, further than the wavefront allows.
TEST(Batch, OrdersCubicInterpolationAndRestriction) {
  const GridPair grids = fully_coarsened(Grid(Context(), {255, 270}));
  Random random;
  const std::vector<Vector<double>> start{random_like<double>(grids.fine, random),
                                          zeros_like(grids.fine),
                                          random_like<double>(grids.coarse, random)};
  for (const bool restrict_first : {true, false}) {
    SCOPED_TRACE(restrict_first ? "restriction first" : "interpolation first");
    expect_batching_changes_nothing<double>(start, [&](std::vector<Vector<double>>& fields) {
      if (restrict_first) restrict_sum(grids, fields[0], fields[2]);
      interpolate_cubic(grids, fields[2], fields[1], Update::overwrite);
      if (!restrict_first) restrict_sum(grids, fields[0], fields[2]);
    });
  }
}

// Even with a weight of zero, a coarse plane must not be read before it is written.
TEST(Batch, ProlongationSeesNothingThatRestrictionOverwrites) {
  const GridPair grids = fully_coarsened(Grid(Context(), {255, 270}));
  Random random;
  expect_batching_changes_nothing<double>(
      {random_like<double>(grids.fine, random), poisoned_like<double>(grids.coarse)},
      [&](std::vector<Vector<double>>& fields) {
        restrict_sum(grids, fields[0], fields[1]);
        prolong(grids, fields[1], fields[0], Update::add);
      });
}

TEST(Batch, ReadersSeeTheHeldKernels) {
  for (const Context& context : contexts()) {
    const Grid grid(context, {3, 2});
    auto x = zeros_like(grid);
    const Batch outer(context);
    const Batch inner(context);
    fill(x, 1);
    EXPECT_EQ(dot(x, x), 6);
    fill(x, 2);
    EXPECT_EQ(read(x), Values(6, 2));
    fill(x, 3);
    EXPECT_EQ(to_host(grid, x), Values(6, 3));
  }
}

TEST(Batch, EveryReductionPassesThroughTheContextOnce) {
  for (const Context& context : contexts()) {
    const Grid grid(context, {250, 240});
    const auto a = laplacian(grid);
    auto x = zeros_like(grid);
    auto y = zeros_like(grid);
    const auto reductions_in = [&](const auto& work) {
      const long before = context.reductions();
      work();
      context.fence();
      return context.reductions() - before;
    };
    for (const bool batched : {false, true}) {
      const Batch batch(context, batched);
      EXPECT_EQ(reductions_in([&] { fill(x, 1); }), 0);
      EXPECT_EQ(reductions_in([&] { colour_sweep(a, x, y, 1, SweepOrder::forward); }), 0);
      EXPECT_EQ(reductions_in([&] { dot(x, y); }), 1);
      EXPECT_EQ(reductions_in([&] { dots(x, y, y); }), 1);
      EXPECT_EQ(reductions_in([&] { norm(x); }), 1);
      EXPECT_EQ(reductions_in([&] { max_norm(x); }), 1);
      EXPECT_EQ(reductions_in([&] { add_and_square(1, x, 1, x, 1, y); }), 1);
      EXPECT_EQ(reductions_in([&] { scaled_residual(a, x, x, 1, y); }), 1);
      EXPECT_EQ(reductions_in([&] { measure_direction(a, x, y); }), 1);
    }
  }
}

TEST(Batch, ExceptionThatLeavesItDropsHeldKernelsAndFreesTheContext) {
  for (const Context& context : contexts()) {
    const Grid grid(context, {3, 2});
    auto x = zeros_like(grid);
    const auto failing_work = [&] {
      const Batch batch(context);
      // Destroyed before the Batch is.
      auto local = zeros_like(grid);
      fill(local, 5);
      copy(local, x);
      apply(laplacian(grid), x, x);
    };
    EXPECT_THROW(failing_work(), Error);
    EXPECT_EQ(read(x), Values(6, context.traversal() == Traversal::rows ? 0 : 5));

    // Taken first, so that reading through it launches nothing.
    const Vector<double> storage(Context(), x.view());
    fill(x, 1);
    EXPECT_EQ(dot(storage, storage), 6);
  }
}

// A smoother opens a Batch of its own, which the exception unwinds.
TEST(Batch, ExceptionCaughtInsideItKeepsEarlierKernels) {
  for (const Context& context : contexts()) {
    const Grid grid(context, {3, 2});
    Smoother<double> smoother(laplacian(grid), SmootherKind::sor);
    auto x = zeros_like(grid);
    {
      const Batch batch(context);
      fill(x, 1);
      EXPECT_THROW(smoother.smooth(x, x, 1), Error);
    }
    EXPECT_EQ(read(x), Values(6, 1));
  }
}

}  // namespace
}  // namespace terrace::test
