#include <energy/support/quadrature.hpp>
#include <terrace/kernels/grid/sample.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace::test {
namespace {

struct Plane {
  KOKKOS_INLINE_FUNCTION double operator()(Position p) const { return p.x + 100 * p.y - 7 * p.z; }
};

TEST(FacedGrid, HasUnknownsOnEveryFaceButDirichletAndHighPeriodicOnes) {
  const auto expect = [](const Faces& faces, double origin, double spacing) {
    const Grid grid(Context(), {4, 9}, {6, 1}, homogeneous(faces + " DD"));
    EXPECT_DOUBLE_EQ(grid.origin()[0], origin) << faces;
    EXPECT_DOUBLE_EQ(grid.spacings()[0], spacing) << faces;
  };
  expect("DD", 1.2, 1.2);
  expect("DN", 1.5, 1.5);
  expect("RD", 0, 1.5);
  expect("NR", 0, 2);
  expect("PP", 0, 1.5);
}

TEST(FacedGrid, CoarseNodesAreFineOnesAndSpanTheBox) {
  for_each_faced_pair([](const GridPair& grids) {
    const Mesh fine(grids.fine);
    const Mesh coarse(grids.coarse);
    for (int axis = 0; axis < 3; ++axis) {
      const Values& nodes = fine.axes[axis].nodes;
      EXPECT_NEAR(coarse.axes[axis].nodes.back(), nodes.back(), 1e-13);
      for (const double node : coarse.axes[axis].nodes) {
        EXPECT_THAT(nodes, testing::Contains(testing::DoubleNear(node, 1e-13)));
      }
    }
  });
}

TEST(FacedGrid, PackedComponentsLieSideBySideInTheCallersOrder) {
  for_each_faced_pair([](const GridPair& grids) {
    const Grid& grid = grids.fine;
    if (grid.last_gap(0) != 1 || grid.last_gap(1) != 1 || grid.last_gap(2) != 1) return;
    const Values plane = Mesh(grid).tabulate(Plane{});
    const auto field = zeros_like(grid, 3);
    Values expected(3 * plane.size());
    for (int a = 0; a < 3; ++a) {
      auto part = field.component(a);
      scale(a + 1.0, sample(grid, Plane{}), part);
      for (std::size_t n = 0; n < plane.size(); ++n) expected[3 * n + a] = (a + 1) * plane[n];
    }
    EXPECT_TRUE(are_close(read_clean(grid, field), expected, 1e-14));
    EXPECT_TRUE(are_equal(read_clean(grid, from_host(grid, expected, 3)), expected));
    EXPECT_TRUE(is_inner_product(dot(field, field), expected, expected, 1e-14));
  });
}

using Move = void (GridTransfer::*)(const Vector<double>&, Vector<double>&) const;

Values moved(const GridPair& grids, Move move, const Values& values, int components = 1) {
  const bool down = static_cast<Index>(values.size()) == grids.fine.size() * components;
  const Grid& to = down ? grids.coarse : grids.fine;
  auto result = from_host(to, Values(to.size() * components, kNan), components);
  const GridTransfer transfer(grids);
  (transfer.*move)(from_host(down ? grids.fine : grids.coarse, values, components), result);
  return read_clean(to, result);
}

void expect_hat_transfers(const GridPair& grids, Random& random) {
  const int components = 1 + random.below(2);
  const Matrix p = hat_functions(grids, components);
  const Matrix transpose = p.transposed();
  const Values fine = random.values(p.row_count());
  const Values coarse = random.values(p.columns);
  const auto result = [&](Move move, const Values& values) {
    return moved(grids, move, values, components);
  };
  EXPECT_TRUE(are_close(result(&GridTransfer::prolong, coarse), p * coarse, 1e-10));
  EXPECT_TRUE(are_close(result(&GridTransfer::restrict_gradient, fine), transpose * fine, 1e-10));
  EXPECT_TRUE(are_close(result(&GridTransfer::restrict_state, fine),
                        averaging(grids, components) * fine, 1e-10));
  Values least(p.columns, kInfinity);
  for (Index row = 0; row < p.columns; ++row) {
    for (const auto& entry : transpose.rows[row]) {
      least[row] = std::min(least[row], std::abs(fine[entry.column]));
    }
  }
  EXPECT_TRUE(are_equal(result(&GridTransfer::restrict_room, fine), least));
}

TEST(FacedTransfers, MatchTheHatFunctions) {
  Random random;
  for_each_faced_pair([&](const GridPair& grids) { expect_hat_transfers(grids, random); });
  for (int dimension = 2; dimension <= 3; ++dimension) {
    expect_hat_transfers({large_faced_grid(dimension), {true, dimension == 3, true}}, random);
  }
}

TEST(FacedTransfers, StatesAreInterpolatedExactlyUpToCubics) {
  int degrees[3] = {};
  const auto polynomial = [&](Position p) {
    return std::pow(p.x + 1, degrees[0]) * std::pow(p.y + 2, degrees[1]) *
           std::pow(p.z - 3, degrees[2]);
  };
  const auto face = [&](Condition condition, int, int) { return Face{condition, polynomial}; };
  for (const Shape& shape : {Shape{2}, Shape{37}, Shape{22, 17}, Shape{5, 32}, Shape{9, 12, 6}}) {
    for (const Faces faces : {"DD DD DD", "DN RD NN", "ND PP DD", "NR DD PP", "PP NN DR"}) {
      for (Grid grid(Context(), shape, {}, boundary_of(faces, face)); grid.size() > 1;) {
        SCOPED_TRACE(join_text(faces, ", ", describe(grid)));
        const GridPair grids(grid, {grid.extent(0) > 1, grid.extent(1) > 1, grid.extent(2) > 1});
        const Mesh coarse(grids.coarse);
        for (int axis = 0; axis < 3; ++axis) {
          degrees[axis] = coarse.axes[axis].closes() ? 0 : std::min(3, coarse.axes[axis].cells());
        }
        EXPECT_TRUE(
            are_close(moved(grids, &GridTransfer::interpolate_state, coarse.tabulate(polynomial)),
                      Mesh(grid).tabulate(polynomial), 1e-12));
        grid = grids.coarse;
      }
    }
  }
}

TEST(FacedTransfers, PeriodicStatesAreInterpolatedToFourthOrder) {
  const auto wave = [](Position p) { return std::sin(2 * math::kPi * p.x + 1); };
  for (const int count : {64, 65, 66, 67}) {
    const Grid finest(Context(), {count}, {}, periodic());
    const GridPair grids(finest.coarsened({false, false, true}), {false, false, true});
    EXPECT_TRUE(
        are_close(moved(grids, &GridTransfer::interpolate_state, Mesh(grids.coarse).tabulate(wave)),
                  Mesh(grids.fine).tabulate(wave), 2e-3));
  }
}

// The Hessian of a rich density at a random point: symmetric, with blocks that are not.
struct RandomHessian {
  RandomHessian(const Grid& grid, Random& random)
      : grid(grid),
        density(rich_densities()[grid.dimension() == 2 ? 1 + random.below(2)
                                                       : (grid.dimension() == 1 ? 0 : 3)]),
        components(density.compiled.components),
        energy(grid, density.compiled,
               {from_host(grid, random.values(grid.size(), 1, 2)), zeros_like(grid)}) {
    auto gradient = zeros_like(energy);
    const auto u = field(random.values(grid.size() * components, -0.1, 0.1));
    energy.value_and_gradient(u, gradient);
    matrix = &energy.hessian(u);
  }

  Vector<double> field(const Values& values) const { return from_host(grid, values, components); }
  Values times(const Values& v) const { return times(*matrix, grid, v); }
  Values times(const Hessian& hessian, const Grid& on, const Values& v) const {
    auto product = zeros_like(on, components);
    hessian.apply(from_host(on, v, components), product);
    return read_clean(on, product);
  }

  Grid grid;
  const HostedDensity& density;
  int components;
  Energy energy;
  const Hessian* matrix;
};

Values entrywise(Values x, const Values& y) {
  for (std::size_t n = 0; n < x.size(); ++n) x[n] *= y[n];
  return x;
}

// Twice in a row, since the product of a product has every link.
void expect_triple_products(const GridPair& first, Random& random) {
  const RandomHessian hessian(first.fine, random);
  std::unique_ptr<Hessian> products[2];
  GridPair grids = first;
  for (int level = 0; level < 2; ++level) {
    const Hessian& fine = level == 0 ? *hessian.matrix : *products[0];
    const Matrix p = hat_functions(grids, hessian.components);
    GridTransfer transfer(grids);
    for (const bool truncates : {true, false, true}) {
      SCOPED_TRACE(join_text("product ", level, truncates ? ", truncated" : ""));
      Values free(p.row_count(), 1);
      for (double& entry : free) entry = truncates && random.below(4) == 0 ? 0 : 1;
      const auto mask = from_host(grids.fine, free, hessian.components);
      transfer.coarsen(fine, truncates ? &mask : nullptr, products[level]);
      const Values v = random.values(p.columns);
      const Values image = hessian.times(fine, grids.fine, entrywise(p * v, free));
      EXPECT_TRUE(are_close(hessian.times(*products[level], grids.coarse, v),
                            p.transposed() * entrywise(image, free), 1e-10));
    }
    const Grid coarse = grids.coarse;
    if (coarse.size() == 1) return;
    grids = {coarse, {coarse.extent(0) > 1, coarse.extent(1) > 1, coarse.extent(2) > 1}};
  }
}

TEST(BlockGalerkinProduct, MatchesTheTripleProductWithAndWithoutTruncation) {
  Random random;
  for_each_faced_pair([&](const GridPair& grids) { expect_triple_products(grids, random); });
  for (int dimension = 2; dimension <= 3; ++dimension) {
    expect_triple_products({large_faced_grid(dimension), {true, dimension == 3, true}}, random);
  }
}

TEST(BlockStencil, SumsApplyAsTheirTerms) {
  Random random;
  for_each_faced_pair([&](const GridPair& grids) {
    const RandomHessian fine(grids.fine, random);
    const RandomHessian coarse(grids.coarse, random);
    if (fine.components != coarse.components) return;
    std::unique_ptr<Hessian> product, sum;
    GridTransfer(grids).coarsen(*fine.matrix, nullptr, product);
    product->add(-0.7, *coarse.matrix, sum);
    const Values v = random.values(grids.coarse.size() * fine.components);
    EXPECT_TRUE(are_close(
        fine.times(*sum, grids.coarse, v),
        combination(1, fine.times(*product, grids.coarse, v), -0.7, coarse.times(v)), 1e-12));
  });
}

void expect_smoothing(const Grid& grid, Random& random) {
  const RandomHessian hessian(grid, random);
  const Index size = grid.size() * hessian.components;
  const Values g = random.values(size);
  const Values down = random.values(size, 0, 0.3);
  const Values up = random.values(size, 0, 0.3);
  const Room room{hessian.field(down), hessian.field(up), hessian.field(Values(size, 1)), 0.25};
  for (const bool confined : {false, true}) {
    auto direction = zeros_like(hessian.energy);
    const DirectionMeasures measures =
        (confined ? hessian.matrix->smooth_within(room, hessian.field(g), direction, 2)
                  : hessian.matrix->smooth(hessian.field(g), direction, 2))
            .value();
    const Values d = read_clean(grid, direction);
    EXPECT_TRUE(is_inner_product(measures.slope, g, d, 1e-13));
    EXPECT_TRUE(is_inner_product(measures.squared_length, d, d, 1e-13));
    EXPECT_TRUE(is_inner_product(measures.curvature, d, hessian.times(d), 1e-11));
    if (grid.size() < 8) continue;  // Without enough links the density is not convex.
    EXPECT_GE(measures.gradient_curvature_bound * (1 + 1e-12), inner_product(g, hessian.times(g)));
    EXPECT_GT(measures.slope - measures.curvature / 2, 0);
    for (Index n = 0; confined && n < size; ++n) {
      ASSERT_LE(d[n], std::min(down[n], room.radius));
      ASSERT_LE(-d[n], std::min(up[n], room.radius));
    }
  }
}

TEST(BlockStencil, SmoothingLowersTheModelAndMeasuresItsResult) {
  Random random;
  for (int dimension = 1; dimension <= 3; ++dimension) {
    for_each_faced_grid(dimension, [&](const Grid& grid) { expect_smoothing(grid, random); });
    expect_smoothing(large_faced_grid(dimension), random);
  }
}

}  // namespace
}  // namespace terrace::test
