#include <kernels/support/fixtures.hpp>
#include <map>
#include <numeric>
#include <terrace/kernels/aggregation/aggregates.hpp>
#include <terrace/kernels/aggregation/rules.hpp>
#include <terrace/kernels/aggregation/split_blocks.hpp>
#include <terrace/kernels/grid/diffusion.hpp>

namespace terrace::test {
namespace {

constexpr Index kBoundary = -1;
constexpr double kTolerance = kRounding<float>;

// A level on the host. Each node maps a neighbour and a side to a link.
struct Graph {
  std::vector<std::map<std::pair<Index, int>, double>> links;
  Values shifts;

  explicit Graph(Index nodes) : links(nodes), shifts(nodes) {}
  Index size() const { return static_cast<Index>(shifts.size()); }

  Matrix matrix() const {
    Matrix a(size(), size());
    for (Index p = 0; p < size(); ++p) {
      a.add(p, p, shifts[p]);
      for (const auto& [end, weight] : links[p]) {
        a.add(p, p, weight);
        if (end.first != kBoundary) a.add(p, end.first, -weight);
      }
    }
    return a;
  }
};

Graph graph_of(const Lattice& lattice) {
  const Layout& layout = lattice.layout();
  Graph graph(layout.size());
  if (lattice.shifts) graph.shifts = read(*lattice.shifts);
  for (int m = 0; m < lattice.dimension(); ++m) {
    const auto host =
        Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), lattice.links[m].view());
    const int axis = (m + 2) % 3;
    for (Index n = 0; n < layout.size(); ++n) {
      for (const int ahead : {0, 1}) {
        Indices holder = indices_of(layout, n);
        Indices end = holder;
        end[axis] += 2 * ahead - 1;
        holder[axis] += ahead - 1;
        const bool inside = end[axis] >= 0 && end[axis] < layout.extent[axis];
        graph.links[n][{inside ? number_of(layout, end) : kBoundary, 2 * m + ahead}] =
            host(layout.origin + holder[0] * layout.stride[0] + holder[1] * layout.stride[1] +
                 holder[2]);
      }
    }
  }
  return graph;
}

Graph contracted(const Graph& fine, const std::vector<Index>& parent, Index nodes) {
  const auto lengthening = [&](Index p, int side, double weight) {
    double inner = 0;
    for (const auto& [end, link] : fine.links[p]) {
      if (end.first != kBoundary && end.second == side && parent[end.first] == parent[p]) {
        inner += link;
      }
    }
    return inner > 0 ? std::min(weight / (2 * inner), 2 * inner / weight) : 0;
  };
  Graph coarse(nodes);
  for (Index p = 0; p < fine.size(); ++p) {
    coarse.shifts[parent[p]] += fine.shifts[p];
    for (const auto& [end, weight] : fine.links[p]) {
      const auto [q, side] = end;
      const Index to = q == kBoundary ? kBoundary : parent[q];
      if (to == parent[p]) continue;
      const double beyond = q == kBoundary ? 0 : lengthening(q, side, weight);
      coarse.links[parent[p]][{to, side}] +=
          weight / (1 + lengthening(p, side ^ 1, weight) + beyond);
    }
  }
  return coarse;
}

// Links that span `decades`, in each direction independently. Every second one has shifts.
Stencil<double> rough_stencil(const Grid& grid, double decades, Random& random) {
  std::vector<Vector<double>> k;
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    Values values = random.values(grid.size(), -decades, 0);
    const double spacing = grid.spacings()[axis];
    for (double& value : values) value = spacing * spacing * std::pow(10, value);
    k.push_back(make_like<double>(grid, values));
  }
  Stencil<double> stencil = diffusion(grid, k);
  if (random.below(2) == 0) {
    const Values reaction = random.values(grid.size(), 0, std::pow(10, -decades));
    stencil.shifts = make_like<double>(grid, combination(1, read(*stencil.shifts), 1, reaction));
  }
  return stencil;
}

Lattice lattice_of(const Stencil<double>& stencil) {
  return to_lattice(stencil, 1, survey(stencil).has_inner_shifts);
}

void for_each_lattice(const std::function<void(const Stencil<double>&, Random&)>& visit) {
  Random random;
  int count = 0;
  for_each_grid([&](const Grid& grid) {
    visit(rough_stencil(grid, ++count % 3 == 0 ? 0.3 : 4, random), random);
  });
}

void relax(const Matrix& a, const Values& b, const std::vector<Index>& order, Values& x) {
  const Values diagonal = a.diagonal();
  for (const Index p : order) x[p] += 1.25 * (b[p] - a.row_times(p, x)) / diagonal[p];
}

// `order` is that of a forward sweep.
template <class T, class Operator>
void expect_acts_like(const Operator& level, const Context& context, const Matrix& a,
                      std::vector<Index> order, Random& random) {
  const Values b = random.values(a.row_count());
  const Values x = random.values(a.row_count());
  const Values y = random.values(a.row_count());
  const auto vector = [&](const Values& values) {
    return make_vector<T>(context, level.layout(), values);
  };
  const Values poison(b.size(), kNan);
  Vector<T> out = vector(poison);
  residual(level, vector(b), vector(x), out);
  const Values image = a * x;
  EXPECT_TRUE(are_close(read(out), combination(1, b, -1, image), kTolerance));

  const Products found = products(level, vector(b), vector(x), vector(y));
  EXPECT_TRUE(is_inner_product(found.b_x, b, x, kTolerance));
  EXPECT_TRUE(is_inner_product(found.b_y, b, y, kTolerance));
  EXPECT_TRUE(is_inner_product(found.x_a_x, x, image, kTolerance));
  EXPECT_TRUE(is_inner_product(found.y_a_x, y, image, 10 * kTolerance));

  Values expected(b.size());
  out = vector(poison);
  sweep_from_zero(level, vector(b), out, 1.25);
  relax(a, b, order, expected);
  EXPECT_TRUE(are_close(read(out), expected, kTolerance));
  for (const SweepOrder direction : {SweepOrder::forward, SweepOrder::backward}) {
    expected = x;
    out = vector(x);
    sweep(level, vector(b), out, 1.25, direction);
    relax(a, b, order, expected);
    EXPECT_TRUE(are_close(read(out), expected, kTolerance));
    std::reverse(order.begin(), order.end());
  }
}

std::vector<Index> sweep_order(const Layout& layout) {
  std::vector<Index> order(layout.size());
  std::iota(order.begin(), order.end(), 0);
  if (layout.origin == 0) return order;
  std::stable_partition(order.begin(), order.end(), [&](Index n) {
    const Indices p = indices_of(layout, n);
    return (p[0] + p[1] + p[2]) % 2 == 0;
  });
  return order;
}

// Checks a transfer and its coarse operator. Returns the coarse level, and sets `parent`.
template <class T, class Transfer, class Operator>
Graph expect_coarsens(const Context& context, const Layout& layout, const Graph& fine,
                      const Transfer& transfer, const Operator& coarse, Random& random,
                      std::vector<Index>& parent) {
  const Index nodes = coarse.layout().size();
  Values numbers(nodes);
  std::iota(numbers.begin(), numbers.end(), 0);
  Vector<T> prolonged = make_vector<T>(context, layout, Values(fine.size(), 1));
  prolong_add(transfer, make_vector<T>(context, coarse.layout(), numbers), prolonged);
  parent.clear();
  Matrix p(fine.size(), nodes);
  for (const double number : read(prolonged)) {
    p.add(static_cast<Index>(parent.size()), static_cast<Index>(number) - 1, 1);
    parent.push_back(static_cast<Index>(number) - 1);
  }

  const Values r = random.values(fine.size());
  Vector<T> restricted = make_vector<T>(context, coarse.layout(), Values(nodes, kNan));
  restrict_sum(transfer, make_vector<T>(context, layout, r), restricted);
  EXPECT_TRUE(are_close(read(restricted), p.transposed() * r, kTolerance));

  Graph expected = contracted(fine, parent, nodes);
  const Matrix a = expected.matrix();
  expect_acts_like<T>(coarse, context, a, sweep_order(coarse.layout()), random);

  const Values v = random.values(nodes);
  const Values pv = p * v;
  const double galerkin = inner_product(pv, fine.matrix() * pv);
  EXPECT_LE(inner_product(v, a * v), 1.0001 * galerkin);
  EXPECT_GE(inner_product(v, a * v), galerkin / 3);
  return expected;
}

Pairing long_directions(const Lattice& a) {
  return {a.extent(0) > 1, a.extent(1) > 1, a.extent(2) > 1};
}

template <class T>
class Aggregation : public testing::Test {};
TYPED_TEST_SUITE(Aggregation, Precisions);

TYPED_TEST(Aggregation, LatticesActLikeTheirStencils) {
  for_each_lattice([](const Stencil<double>& stencil, Random& random) {
    expect_acts_like<TypeParam>(lattice_of(stencil), stencil.context(), matrix_of(stencil),
                                sweep_order(stencil.layout()), random);
  });
}

TYPED_TEST(Aggregation, BlocksPairPointsInTheChosenDirections) {
  for_each_lattice([](const Stencil<double>& stencil, Random& random) {
    const Lattice fine = lattice_of(stencil);
    Pairing pairing = long_directions(fine);
    if (random.below(2) == 0) pairing[random.below(3)] = false;
    const Blocks blocks = form_blocks(fine, pairing);
    std::vector<Index> parent;
    expect_coarsens<TypeParam>(fine.context(), fine.layout(), graph_of(fine), blocks.whole,
                               blocks.coarse, random, parent);
    for (Index n = 0; n < fine.layout().size(); ++n) {
      Indices block = indices_of(fine.layout(), n);
      for (int m = 0; m < 3; ++m) block[(m + 2) % 3] /= pairing[m] ? 2 : 1;
      ASSERT_EQ(parent[n], number_of(blocks.coarse.layout(), block));
    }
  });
}

TYPED_TEST(Aggregation, NetworksMatchASequentialContraction) {
  for_each_lattice([](const Stencil<double>& stencil, Random& random) {
    const Lattice fine = lattice_of(stencil);
    const SplitBlocks split = split_blocks(fine, form_blocks(fine, long_directions(fine)));
    std::vector<Index> parent;
    Graph graph = expect_coarsens<TypeParam>(fine.context(), fine.layout(), graph_of(fine), split,
                                             split.coarse, random, parent);
    Network network = split.coarse;
    for (int level = 0; level < 3; ++level) {
      const MergedNodes aggregates = aggregate(network, detail::kLeastCohesion);
      graph = expect_coarsens<TypeParam>(fine.context(), network.layout(), graph, aggregates,
                                         aggregates.coarse, random, parent);
      network = aggregates.coarse;
    }
  });
}

TEST(AggregationRules, SplitABlockThatHoldsTwoConductors) {
  const Grid grid(Context(), {6, 6});
  Values k(36, 1);
  k[2 * 6 + 2] = 1e6;
  k[2 * 6 + 3] = 1e6;
  const auto blocks_for = [&] {
    return form_blocks(lattice_of(diffusion(grid, make_like<double>(grid, k))),
                       {true, true, false});
  };
  EXPECT_EQ(blocks_for().split_count, 0);

  // Two bars that meet at a corner inside the middle block.
  k[2 * 6 + 3] = 1;
  k[2 * 6 + 1] = k[3 * 6 + 3] = k[3 * 6 + 4] = 1e6;
  const Blocks blocks = blocks_for();
  EXPECT_EQ(blocks.split_count, 1);
  EXPECT_EQ(blocks.broken_count, 1);
  const Lattice fine = lattice_of(diffusion(grid, make_like<double>(grid, k)));
  EXPECT_EQ(split_blocks(fine, blocks).coarse.nodes, 10);
}

TEST(AggregationRules, GiveEqualLinksTheCoarseGridsOwnDiscretization) {
  const Grid grid(Context(), {8, 8, 8}, {9, 9, 9});
  const Lattice fine = lattice_of(diffusion(grid, make_like<double>(grid, Values(512, 1))));
  const Graph coarse = graph_of(form_blocks(fine, {true, true, true}).coarse);
  // A face of area 4, over a distance of 2 to the next centre or 1.5 to the boundary.
  for (const auto& links : coarse.links) {
    for (const auto& [end, weight] : links) {
      EXPECT_NEAR(weight, end.first == kBoundary ? 4 / 1.5 : 2, 1e-6);
    }
  }
}

}  // namespace
}  // namespace terrace::test
