#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ranks/grid/cases.hpp>
#include <terrace/hierarchy/grid_transfer.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/grid/diffusion.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>
#include <terrace/kernels/grid/sample.hpp>
#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// What a computation gives, to be compared with what it gives on one rank.
struct Results {
  struct Field {
    std::string name;
    Grid grid;
    Vector<double> values;
  };
  std::vector<Field> fields;
  std::vector<double> numbers;

  void keep(const std::string& name, const Grid& grid, const Vector<double>& field) {
    fields.push_back({join_text(name, " on ", grid.shape()), grid, zeros_like(field)});
    copy(field, fields.back().values);
  }
};

void expect_as_on_one_rank(int cases, Faces faces,
                           const std::function<void(const Grid&, Results&)>& compute) {
  for_each_case(cases, faces, [&](const Grid& grid, const Grid& twin) {
    Results found, expected;
    compute(grid, found);
    compute(twin, expected);
    for (std::size_t n = 0; n < found.fields.size(); ++n) {
      const Results::Field& field = found.fields[n];
      EXPECT_LE(
          mismatch(field.grid, field.values, expected.fields[n].grid, expected.fields[n].values),
          1e-12)
          << field.name;
    }
    for (std::size_t n = 0; n < found.numbers.size(); ++n) {
      EXPECT_NEAR(found.numbers[n], expected.numbers[n], 1e-10 * std::abs(expected.numbers[n]))
          << "number " << n;
    }
  });
}

// Every axis that can be, or at odd depths only the first.
std::optional<GridPair> next_pair(const Grid& grid, int depth) {
  AxisFlags axes{};
  bool any = false;
  for (int n = 0; n < 3; ++n) {
    const int axis = (n + depth / 2) % 3;
    axes[axis] = grid.extent(axis) >= 2 && !(any && depth % 3 == 2);
    any |= axes[axis];
  }
  return any ? std::optional(GridPair(grid, axes)) : std::nullopt;
}

struct Ramp {
  KOKKOS_INLINE_FUNCTION double operator()(Position p) const { return p.x + 10 * p.y + 100 * p.z; }
};

TEST(GridOnRanks, PositionsAndSignsAreThoseOfTheWhole) {
  expect_as_on_one_rank(22, Faces::any, [](const Grid& grid, Results& results) {
    results.keep("positions", grid, sample(grid, Ramp{}));
    Vector<double> signs = zeros_like(grid, 2);
    fill_signs(signs, 3);
    remove_mean(signs);
    results.keep("signs", grid, signs);
    results.numbers.push_back(grid.context().ranks().sum(static_cast<double>(grid.size())));
  });
}

TEST(GridOnRanks, AFusedCycleGivesTheSameFields) {
  expect_as_on_one_rank(66, Faces::zero, [](const Grid& grid, Results& results) {
    const auto grids = next_pair(grid, 0);
    if (!grids) return;
    const Vector<double> b = random_field(grid, 1);
    const Stencil<double> stencils[] = {laplacian(grid),
                                        diffusion(grid, random_field(grid, 2, 1, 1, 9))};
    for (const Stencil<double>& a : stencils) {
      for (const SmootherKind kind : {SmootherKind::sor, SmootherKind::chebyshev}) {
        Smoother<double> smoother(a, kind);
        Vector<double> x = random_field(grid, 3);
        Vector<double> r = zeros_like(grid);
        Vector<double> coarse = random_field(grids->coarse, 4);
        const Batch batch(grid.context());
        prolong(*grids, coarse, x, Update::add);
        smoother.smooth(b, x, 3);
        residual(a, b, x, r);
        restrict_sum(*grids, r, coarse);
        results.numbers.push_back(scaled_residual(a, b, x, 2, r));
        results.keep("x", grid, x);
        results.keep("residual", grids->coarse, coarse);
      }
    }
  });
}

TEST(GridOnRanks, TransfersGiveTheSameFieldsOnEveryLevel) {
  using Move = void (GridTransfer::*)(const Vector<double>&, Vector<double>&) const;
  expect_as_on_one_rank(88, Faces::any, [](Grid grid, Results& results) {
    for (int depth = 0; const auto grids = next_pair(grid, depth); ++depth) {
      const GridTransfer transfer(*grids);
      const auto run = [&](const char* name, Move move, const Grid& from, const Grid& to) {
        Vector<double> out = zeros_like(to);
        (transfer.*move)(random_field(from, depth), out);
        results.keep(name, to, out);
      };
      run("interpolate_state", &GridTransfer::interpolate_state, grids->coarse, grid);
      run("prolong", &GridTransfer::prolong, grids->coarse, grid);
      run("interpolate", &GridTransfer::interpolate, grids->coarse, grid);
      run("restrict_gradient", &GridTransfer::restrict_gradient, grid, grids->coarse);
      run("restrict_state", &GridTransfer::restrict_state, grid, grids->coarse);
      run("restrict_room", &GridTransfer::restrict_room, grid, grids->coarse);
      grid = grids->coarse;
    }
  });
}

TEST(GridOnRanks, AnEnergyAndItsGalerkinHessiansAreTheSame) {
  expect_as_on_one_rank(66, Faces::any, [](Grid grid, Results& results) {
    const auto energy = general_energy(grid);
    const int components = energy->layout().components;
    const Vector<double> u = random_field(grid, 1, components);
    Vector<double> gradient = zeros_like(u);
    const Evaluation evaluation = energy->evaluate(u, random_field(grid, 2, components), gradient);
    results.numbers = {evaluation.value, evaluation.gradient_norm, evaluation.slope};
    results.keep("gradient", grid, gradient);
    const Hessian* hessian = &energy->hessian(u);
    std::unique_ptr<Hessian> held;
    for (int depth = 0;; ++depth) {
      const Vector<double> v = random_field(grid, 3, components);
      Vector<double> product = zeros_like(v);
      hessian->apply(v, product);
      results.keep("product", grid, product);
      fill(product, 0);
      results.numbers.push_back(hessian->smooth(v, product, 2)->curvature);
      results.keep("smoothed", grid, product);
      const auto grids = next_pair(grid, depth);
      if (!grids) break;
      const Vector<double> free = random_field(grid, 4, components, 0.5, 1);
      std::unique_ptr<Hessian> coarse;
      GridTransfer(*grids).coarsen(*hessian, depth == 1 ? &free : nullptr, coarse);
      held = std::move(coarse);
      hessian = held.get();
      grid = grids->coarse;
    }
  });
}

TEST(GridOnRanks, AnEvaluationTakesOneExchangeAndOneReduction) {
  const Context context(world());
  const Grid grid(context, {40, 30}, {}, robin(1.0));
  const auto energy = general_energy(grid);
  const Vector<double> u = random_field(grid, 1, 2);
  Vector<double> gradient = zeros_like(u);
  energy->value_and_gradient(u, gradient);
  const Traffic before = context.ranks().traffic();
  energy->value_and_gradient(u, gradient);
  EXPECT_EQ(context.ranks().traffic().reductions - before.reductions, 1);
  EXPECT_EQ(context.ranks().traffic().exchanges - before.exchanges,
            context.ranks().is_alone() ? 0 : 1);
}

TEST(GridOnRanks, RefusesPartsThatDoNotCoverTheGridOnce) {
  const Context context(world());
  const Index rank = context.ranks().rank();
  const Index size = context.ranks().size();
  const auto with_part = [&](Index first, Index count) {
    return [=] { Grid(context, {2 * size, 5}, {}, {}, {{first, 0}, {count, 5}}); };
  };
  EXPECT_NO_THROW(with_part(2 * rank, 2)());
  EXPECT_THAT(with_part(2 * rank, 1), ThrowsMessage<Error>(HasSubstr("parts hold")));
  EXPECT_THAT(with_part(2 * rank, rank + 1 == size ? 3 : 2),
              ThrowsMessage<Error>(HasSubstr("has 3 points from number")));
  if (size == 1) return;
  EXPECT_THAT(with_part(rank == 1 ? 1 : 2 * rank, 2), ThrowsMessage<Error>(HasSubstr("overlap")));
  EXPECT_THAT([&] { Grid(context, {9 + rank}); }, ThrowsMessage<Error>(HasSubstr("same points")));
  EXPECT_THAT([&] { Grid(context, {9}, {1 + rank}); }, ThrowsMessage<Error>(HasSubstr("lengths")));
}

}  // namespace
}  // namespace terrace::test
