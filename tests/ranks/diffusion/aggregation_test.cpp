// The aggregation hierarchy on many ranks against its twin on one.

#include <gmock/gmock.h>

#include <ranks/support/grids.hpp>
#include <terrace/hierarchy/aggregation_hierarchy.hpp>
#include <terrace/kernels/grid/diffusion.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/multigrid.hpp>

namespace terrace::test {
namespace {

enum class Medium { smooth, layers, checkerboard, noise, anisotropic, turning };

constexpr Medium kMedia[] = {Medium::smooth, Medium::layers,      Medium::checkerboard,
                             Medium::noise,  Medium::anisotropic, Medium::turning};

Vector<double> coefficient(const Grid& grid, Medium medium, int axis) {
  const std::vector<Index> points = grid.points();
  std::mt19937 random(7);
  std::vector<double> whole(global_size(grid));
  for (std::size_t n = 0; n < whole.size(); ++n) {
    auto rest = static_cast<Index>(n);
    Index tiles = 0;
    double phase = 0;
    for (const Index side :
         {points.size() > 2 ? points[2] : 1, points.size() > 1 ? points[1] : 1}) {
      tiles += rest % side / 5;
      phase += static_cast<double>(rest % side) / static_cast<double>(side);
      rest /= side;
    }
    tiles += rest / 5;
    phase += static_cast<double>(rest) / static_cast<double>(points[0]);
    const double values[] = {
        std::exp(std::sin(3 * phase)), rest / 3 % 2 == 0 ? 1e4 : 1,
        tiles % 2 == 0 ? 1e4 : 1,      std::pow(1e4, static_cast<double>(random() % 1000) / 1000),
        axis == 0 ? 1e3 : 1,           tiles % grid.dimension() == axis ? 1e3 : 1};
    whole[n] = values[static_cast<int>(medium)];
  }
  return from_host(grid, own_entries(grid, whole));
}

Stencil<double> stencil_of(const Grid& grid, Medium medium, bool has_reaction = false) {
  std::vector<Vector<double>> k;
  k.reserve(grid.dimension());
  for (int axis = 0; axis < grid.dimension(); ++axis) k.push_back(coefficient(grid, medium, axis));
  Stencil<double> a = diffusion(grid, k);
  if (has_reaction) add(1.0, random_field(grid, 5, 1, 0, 30), 1.0, *a.shifts, *a.shifts);
  return a;
}

struct Solved {
  Vector<double> x;
  Report report;
};

Solved solve(const Stencil<double>& a, const Stopping& stopping,
             const MultigridOptions& options = {}) {
  Vector<double> x = zeros_like(a);
  return {x, Multigrid(a, options).solve(random_field(a.grid, 1), x, stopping)};
}

std::vector<Index> level_sizes(const Report& report) {
  std::vector<Index> sizes;
  sizes.reserve(report.levels.size());
  for (const LevelReport& level : report.levels) sizes.push_back(level.unknowns);
  return sizes;
}

Grid twin_of(const Grid& grid) { return {Context(), grid.points()}; }

// With the same aggregates, links and colours, one cycle differs by rounding alone.
void expect_same_cycle(const Grid& grid, Medium medium, bool has_reaction) {
  SCOPED_TRACE(join_text(grid.shape(), ", medium ", static_cast<int>(medium)));
  const Grid twin = twin_of(grid);
  Stopping once;
  once.max_iterations = 1;
  MultigridOptions options;
  options.precision = CyclePrecision::only_double;
  const Solved found = solve(stencil_of(grid, medium, has_reaction), once, options);
  const Solved expected = solve(stencil_of(twin, medium, has_reaction), once, options);
  EXPECT_EQ(level_sizes(found.report), level_sizes(expected.report));
  EXPECT_LT(mismatch(grid, found.x, twin, expected.x), 1e-8);
}

void expect_same_solve(const Grid& grid, Medium medium, const MultigridOptions& options = {}) {
  SCOPED_TRACE(join_text(grid.shape(), ", medium ", static_cast<int>(medium)));
  const Grid twin = twin_of(grid);
  Stopping stopping;
  stopping.rtol = 1e-7;
  const Solved found = solve(stencil_of(grid, medium), stopping, options);
  const Solved expected = solve(stencil_of(twin, medium), stopping, options);
  EXPECT_TRUE(found.report.converged()) << found.report.reason;
  EXPECT_NEAR(found.report.iterations(), expected.report.iterations(), 1);
  EXPECT_LT(mismatch(grid, found.x, twin, expected.x), 1e-5);
}

const std::vector<std::vector<Index>> kShapes{{203}, {37, 70}, {13, 35, 10}};

TEST(AggregationOnRanks, CyclesAsOnOneRankWithAnyBoxes) {
  const std::vector<std::vector<Index>> tiny{{1}, {2}, {2, 3}, {1, 9}, {3, 2, 2}, {6, 1, 5}};
  unsigned seed = 0;
  for (const Traversal traversal : {kUsualTraversal, Traversal::points}) {
    for (const auto* shapes : {&kShapes, &tiny}) {
      for (const std::vector<Index>& points : *shapes) {
        for (const Medium medium : kMedia) {
          if (shapes == &tiny && medium != Medium::smooth && medium != Medium::noise) continue;
          const Communicator ranks = world({++seed % 5 == 0, seed % 3 == 0 ? 200 : 8});
          const Context context(ranks, ExecutionSpace(), traversal);
          expect_same_cycle({context, points, {}, {}, random_part(ranks, points, seed)}, medium,
                            seed % 4 == 0);
        }
      }
    }
  }
}

TEST(AggregationOnRanks, SolvesEachMediumInAsManyIterations) {
  const Context context(world({std::nullopt, 200}));
  unsigned seed = 100;
  for (const std::vector<Index>& points : kShapes) {
    for (const Medium medium : kMedia) {
      expect_same_solve({context, points}, medium);
      expect_same_solve({context, points, {}, {}, random_part(context.ranks(), points, ++seed)},
                        medium);
    }
  }
}

// Only large pieces share a pass among kernels, and visit levels twice.
TEST(AggregationOnRanks, KeepsFusedPassesRightAtOddCuts) {
  const Context context(world({}));
  const int rank = context.ranks().rank();
  const int count = context.ranks().size();
  for (const std::vector<Index>& points : {std::vector<Index>{45, 30, 150}, {300, 421}}) {
    for (std::size_t axis = 0; axis < points.size(); ++axis) {
      const auto cut = [&](int n) {
        return n == 0 ? 0 : std::min(points[axis], points[axis] * n / count | 1);
      };
      GridPart part{std::vector<Index>(points.size()), points};
      part.first[axis] = cut(rank);
      part.points[axis] = cut(rank + 1) - cut(rank);
      for (const Medium medium : {Medium::smooth, Medium::checkerboard}) {
        expect_same_cycle({context, points, {}, {}, part}, medium, false);
      }
    }
  }
}

TEST(AggregationOnRanks, OffersEachSmootherAndCycle) {
  const Grid grid(Context(world({std::nullopt, 200})), {40, 33});
  MultigridOptions options;
  options.smoother = SmootherKind::ssor;
  expect_same_solve(grid, Medium::checkerboard, options);
  options.smoother = SmootherKind::gauss_seidel;
  options.cycle = CycleKind::v;
  expect_same_solve(grid, Medium::noise, options);
}

TEST(AggregationOnRanks, SpreadsLargeLevelsAndGathersSmallOnes) {
  const Context context(world({std::nullopt, 300}));
  const Grid grid(context, {130, 150});
  Stopping once;
  once.max_iterations = 1;
  for (const Medium medium : {Medium::smooth, Medium::noise}) {
    const std::vector<LevelReport> levels = solve(stencil_of(grid, medium), once).report.levels;
    EXPECT_EQ(levels[1].name == "aggregates", medium == Medium::noise);
    EXPECT_EQ(levels[1].ranks, context.ranks().size());
    for (const LevelReport& level : levels) EXPECT_TRUE(level.unknowns > 60 || level.ranks == 1);
  }
}

TEST(AggregationOnRanks, DeclinesOnAllRanksIfOneHasANegativeShift) {
  const Grid grid(Context(world()), {20, 21});
  Stencil<double> a = stencil_of(grid, Medium::smooth);
  EXPECT_NE(aggregation_hierarchy(a), nullptr);
  if (grid.context().ranks().rank() == 0) fill(*a.shifts, -1);
  EXPECT_EQ(aggregation_hierarchy(a), nullptr);
}

}  // namespace
}  // namespace terrace::test
