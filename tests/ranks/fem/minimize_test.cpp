#include <cmath>
#include <numeric>
#include <ranks/support/grids.hpp>
#include <ranks/support/spread.hpp>
#include <support/host_callbacks.hpp>
#include <support/mesh_energy.hpp>
#include <terrace/kernels/sparse/near_null.hpp>
#include <terrace/problems/semilinear.hpp>
#include <terrace/solvers/nonlinear/subspace_correction.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;
using Triple = std::array<double, 3>;

// Every rank assembles the whole energy, and keeps its rows.
SparseCallbacks callbacks_of(const MeshEnergy& energy, const SparseMatrix& a) {
  const auto whole = [a](const InputView& x) {
    return a.context().ranks().gather_all(read_view(x));
  };
  const Ownership rows = a.row_ownership();
  return {[=, &energy](const InputView& x, const OutputView& out) {
            Column gradient(energy.size());
            const double value = energy.assemble(whole(x), &gradient, nullptr);
            write_view(own_part(gradient, rows), out);
            return value * rows.size() / energy.size();
          },
          [=, &energy](const InputView& x, const OutputView& out) {
            Column values(energy.indices.size());
            energy.assemble(whole(x), nullptr, &values);
            const double* first = values.data() + energy.offsets[rows.first()];
            write_view({first, first + out.size()}, out);
          }};
}

SparseObjective objective_of(const Context& context, const MeshEnergy& energy, int components = 1) {
  const SparseMatrix a =
      spread(context, energy.matrix(), uneven(context.ranks(), energy.size(), 0, components));
  std::optional<Vector<double>> modes;
  if (components == 2) {
    const Ownership nodes(context.ranks(), a.rows() / 2);
    const Column both = energy.sample([](double x, double y, int c) { return c == 0 ? x : y; });
    Vector<double> coordinates(Context(), Layout::flat(energy.size() / 2).with_components(2));
    Column by_axis;
    for (int n = 0; n < energy.size(); ++n) {
      by_axis.push_back(both[2 * n % energy.size() + 2 * n / energy.size()]);
    }
    write_view(by_axis, coordinates.view());
    modes = rigid_body_modes(spread(context, coordinates, nodes));
  }
  return {a, callbacks_of(energy, a), {}, modes};
}

MeshEnergy film(int cells) { return {cells, power_density(1, 1), uniform_load(3)}; }

struct Solved {
  Report report;
  Column u;
};

Solved solve(SparseObjective objective, const MinimizeOptions& options,
             std::optional<double> ceiling = {}) {
  Vector<double> u = zeros_like(objective);
  Bounds bounds(std::nullopt);
  if (ceiling) fill(bounds.upper.emplace(zeros_like(u)), *ceiling);
  const Report report = Minimizer(objective, options).minimize(u, bounds);
  EXPECT_TRUE(report.converged()) << report.reason;
  return {report, collected(u)};
}

void expect_as_on_one_rank(const MeshEnergy& energy, Method method, int components = 1,
                           std::optional<double> ceiling = {}) {
  const Solved expected = solve(objective_of(Context(), energy, components), {method}, ceiling);
  const Solved found = solve(objective_of(Context(world()), energy, components), {method}, ceiling);
  EXPECT_LT(deviation(found.u, expected.u), 1e-6);
  EXPECT_THAT(found.report.iterations(), IsCloseToCount(expected.report.iterations()));
  EXPECT_EQ(found.report.levels.size() > 1, expected.report.levels.size() > 1);
  EXPECT_EQ(found.report.levels.front().unknowns, energy.size());
}

TEST(SparseObjectiveOnRanks, FindsNewtonsSolutionOnEachTraversal) {
  const MeshEnergy energy = film(16);
  const Column expected = energy.newton(Column(energy.size()));
  for (const Context& alone : all_contexts()) {
    const Context context(world(), alone.space(), alone.traversal());
    EXPECT_LT(deviation(solve(objective_of(context, energy), {}).u, expected), 1e-7);
  }
}

TEST(SparseObjectiveOnRanks, EachMethodTakesTheIterationsOfOneRank) {
  for (const Method method : {Method::rmtr, Method::marc, Method::mgopt, Method::tr, Method::ssc}) {
    SCOPED_TRACE(static_cast<int>(method));
    expect_as_on_one_rank(film(24), method);
  }
}

TEST(SparseObjectiveOnRanks, GathersSmallLevels) {
  const MeshEnergy energy = film(60);
  const Report expected = solve(objective_of(Context(), energy), {}).report;
  const Report found = solve(objective_of(Context(world({})), energy), {}).report;
  EXPECT_THAT(found.iterations(), IsCloseToCount(expected.iterations()));
  EXPECT_EQ(found.levels.at(1).ranks, 1);
}

TEST(SparseObjectiveOnRanks, KeepsBounds) {
  expect_as_on_one_rank(film(24), Method::rmtr, 1, 0.15);
}

TEST(SparseObjectiveOnRanks, TakesANearNullSpace) {
  const auto load = [](double u, double x, double) { return Triple{-0.3 * x * u, -0.3 * x, 0}; };
  expect_as_on_one_rank({14, neo_hookean(), load, 2, MeshEnergy::Fixed::left}, Method::rmtr, 2);
}

TEST(SparseObjectiveOnRanks, LeavesAnIndefiniteStart) {
  const auto tilted_wells = [](double u, double, double) {
    return Triple{100 * (u * u - 1) * (u * u - 1) - 30 * u, 400 * u * (u * u - 1) - 30,
                  400 * (3 * u * u - 1)};
  };
  const MeshEnergy energy(20, power_density(2), tilted_wells);
  const Solved found = solve(objective_of(Context(world()), energy), {});
  EXPECT_LT(deviation(found.u, energy.newton(Column(energy.size(), 1))), 1e-6);
}

TEST(SparseObjectiveOnRanks, HasFewerUnknownsThanRanks) {
  expect_as_on_one_rank(film(3), Method::rmtr);
}

TEST(SparseObjectiveOnRanks, AnExceptionInOneCallbackEndsAllRanks) {
  const Context context(world());
  const MeshEnergy energy = film(12);
  const SparseMatrix a = spread(context, energy.matrix(), uneven(context.ranks(), energy.size()));
  SparseCallbacks callbacks = callbacks_of(energy, a);
  callbacks.hessian = [&, assemble = callbacks.hessian](const InputView& x, const OutputView& out) {
    require(context.ranks().rank() + 1 < context.ranks().size(), "an element is inverted");
    assemble(x, out);
  };
  SparseObjective objective(a, callbacks);
  Vector<double> u = zeros_like(objective);
  EXPECT_THAT(refusal(context.ranks(), [&] { minimize(objective, u); }), HasSubstr("is inverted"));
}

// Three overlapping strips, of which the outer two share a colour.
std::vector<Subspace> strips(const Ownership& rows) {
  std::vector<Subspace> subspaces;
  for (int strip = 0; strip < 3; ++strip) {
    std::vector<Index> own;
    for (Index n = rows.total() * strip * 3 / 10; n < rows.total() * (strip * 3 + 4) / 10; ++n) {
      if (rows.holds(n)) own.push_back(n - rows.first());
    }
    subspaces.emplace_back(own, strip % 2);
  }
  return subspaces;
}

TEST(SubspacesOnRanks, EachRankGivesItsPart) {
  const MeshEnergy energy = film(8);
  const auto solve_on = [&](const Context& context, CorrectionOrder order) {
    SparseObjective objective = objective_of(context, energy);
    Vector<double> u = zeros_like(objective);
    const Report report = minimize_by_subspaces(
        objective, strips(uneven(context.ranks(), energy.size())), u, {order}, {1e-4});
    EXPECT_TRUE(report.converged()) << report.reason;
    return Solved{report, collected(u)};
  };
  for (const CorrectionOrder order : {CorrectionOrder::successive, CorrectionOrder::parallel}) {
    const Solved expected = solve_on(Context(), order);
    const Solved found = solve_on(Context(world()), order);
    EXPECT_NEAR(found.report.iterations(), expected.report.iterations(), 1);
    EXPECT_LT(deviation(found.u, expected.u), 1e-3);
    EXPECT_EQ(found.report.levels.at(2).unknowns, expected.report.levels.at(2).unknowns);
  }
}

TEST(SubspacesOnRanks, OnAGridEachRankCountsItsOwnPoints) {
  const std::vector<Index> points{7, 9};
  const auto solve_on = [](const Grid& grid) {
    std::vector<Index> numbers(global_size(grid));
    std::iota(numbers.begin(), numbers.end(), 0);
    numbers = own_entries(grid, numbers);
    std::vector<Subspace> halves(2, std::vector<Index>());
    for (Index n = 0; n < grid.size(); ++n) {
      if (numbers[n] < 45) halves[0].indices.push_back(n);
      if (numbers[n] >= 18) halves[1].indices.push_back(n);
    }
    PointwiseEnergy energy = semilinear_energy(grid, semilinear_source(grid));
    Vector<double> u = zeros_like(grid);
    const Report report = minimize_by_subspaces(energy, halves, u);
    EXPECT_TRUE(report.converged()) << report.reason;
    return std::pair(report.iterations(), u);
  };
  const Grid twin(Context(), points);
  const Grid grid(Context(world()), points);
  const auto [expected_count, expected] = solve_on(twin);
  const auto [count, u] = solve_on(grid);
  EXPECT_NEAR(count, expected_count, 1);
  EXPECT_LT(mismatch(grid, u, twin, expected), 1e-6);
}

TEST(SubspacesOnRanks, ListsThatDifferAreRefused) {
  const Communicator ranks = world();
  if (ranks.is_alone()) GTEST_SKIP();
  const MeshEnergy energy = film(6);
  SparseObjective objective = objective_of(Context(ranks), energy);
  Vector<double> u = zeros_like(objective);
  std::vector<Subspace> subspaces = strips(uneven(ranks, energy.size()));
  const auto run = [&] { minimize_by_subspaces(objective, subspaces, u); };
  if (ranks.rank() == 1) subspaces.back().colour.reset();
  EXPECT_THAT(refusal(ranks, run), HasSubstr("colour or the kind of subspace 2"));
  if (ranks.rank() == 1) subspaces.pop_back();
  EXPECT_THAT(refusal(ranks, run), HasSubstr("the same number of subspaces"));
}

}  // namespace
}  // namespace terrace::test
