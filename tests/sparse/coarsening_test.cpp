// How coarse levels are chosen, and the hierarchies that come of it.

#include <cstdlib>
#include <iostream>
#include <support/matrices.hpp>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/kernels/sparse/interpolation.hpp>
#include <terrace/kernels/sparse/near_null.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

constexpr double kShare = 0.25;

// A matrix with its strong links, which are also listed from their definition.
struct Linked {
  Linked(const Context& context, const SparseRows& rows)
      : size(static_cast<int>(rows.size())),
        a(to_sparse(context, rows, size)),
        measures(a),
        strength(a, measures, kShare),
        links(size) {
    const Column strongest = download(context, measures.strongest);
    for (int i = 0; i < size; ++i) {
      for (const auto& [j, value] : rows[i]) {
        if (strongest[i] != 0 && value / strongest[i] >= kShare) links[i].push_back(j);
      }
    }
  }

  bool is_strong(int i, int j) const {
    return std::binary_search(links[i].begin(), links[i].end(), j);
  }

  int size;
  SparseMatrix a;
  RowMeasures measures;
  Strength strength;
  std::vector<std::vector<int>> links;
};

// The largest are coarsened in several parts.
const std::vector<SparseRows>& graphs() {
  static const std::vector<SparseRows> all{{},
                                           random_definite(1, 1, 1),
                                           random_definite(3000, 5, 1),
                                           expander(2000, 0),
                                           -1 * Lattice{21, 3}.rows(),
                                           Lattice{100, 2, true, true, 1e4}.rows()};
  return all;
}

TERRACE_SUITE_ON_EACH_TRAVERSAL(Coarsening);

TEST_P(Coarsening, MeasuresRows) {
  const RowMeasures measures(matrix({{{0, 4.0}, {1, -1.0}, {2, 3.0}, {3, -2.0}},
                                     {{0, 1.0}, {1, -2.0}},
                                     {{0, -1.0}, {2, 100.0}},
                                     {{0, -2.0}}}));
  EXPECT_EQ(download(context, measures.diagonal), (Column{4, -2, 100, 0}));
  EXPECT_EQ(download(context, measures.strongest), (Column{-2, 1, 0, 0}));
  EXPECT_EQ(measures.smallest_diagonal, 2);
  EXPECT_EQ(measures.largest_diagonal, 100);
  EXPECT_EQ(measures.coupling, 1.5);
}

TEST_P(Coarsening, AggregatesAreConnectedAroundRootsThatLieApart) {
  for (const SparseRows& rows : graphs()) {
    const Linked graph(context, rows);
    const Aggregates aggregates = aggregate(graph.a, graph.strength);
    const auto of_row = download(context, aggregates.of_row);
    const auto roots = download(context, aggregates.roots);
    int count = 0;
    for (int i = 0; i < graph.size; ++i) {
      ASSERT_EQ(of_row[i] < 0, graph.links[i].empty()) << "row " << i << " of " << graph.size;
      if (of_row[i] < 0) continue;
      ASSERT_EQ(of_row[roots[i]], of_row[i]);
      const bool is_root = roots[i] == i;
      ASSERT_TRUE(!is_root || of_row[i] == count++);
      int roots_in_reach = is_root ? 1 : 0;
      bool is_attached = is_root;
      for (const int j : graph.links[i]) {
        roots_in_reach += roots[j] == j && graph.is_strong(j, i) ? 1 : 0;
        is_attached = is_attached || of_row[j] == of_row[i];
      }
      ASSERT_LE(roots_in_reach, 1) << "row " << i << " of " << graph.size;
      ASSERT_TRUE(is_attached) << "row " << i << " of " << graph.size;
    }
    EXPECT_EQ(aggregates.halo.own(), count);
    EXPECT_LE(2 * count, graph.size);
  }
}

TEST_P(Coarsening, FinePointsReachACoarseOneWithinTwoLinks) {
  for (const SparseRows& rows : graphs()) {
    const Linked graph(context, rows);
    const Splitting splitting = split_points(graph.a, graph.strength);
    const auto numbers = download(context, splitting.coarse_number);
    int count = 0;
    int neighbours = 0;
    for (int i = 0; i < graph.size; ++i) {
      ASSERT_EQ(numbers[i], numbers[i] < 0 ? -1 : count++);
      bool needs_one = false;
      bool has_one = numbers[i] >= 0;
      for (const int j : graph.links[i]) {
        needs_one = needs_one || !graph.links[j].empty();
        has_one = has_one || numbers[j] >= 0;
        for (const int k : graph.links[j]) has_one = has_one || numbers[k] >= 0;
        neighbours += numbers[i] >= 0 && numbers[j] >= 0 ? 1 : 0;
      }
      ASSERT_TRUE(has_one || !needs_one) << "row " << i << " of " << graph.size;
    }
    EXPECT_EQ(splitting.coarse_count, count);
    EXPECT_LE(neighbours, count / 10);
    EXPECT_LE(count, 0.55 * graph.size);
  }
}

TEST_P(Coarsening, ProlongationsReproduceConstants) {
  for (const SparseRows& rows : {Lattice{95, 2, false, true, 1e4}.rows(),
                                 -1 * Lattice{12, 3, false}.rows(), expander(1000, 0)}) {
    const Linked graph(context, rows);
    const Aggregates aggregates = aggregate(graph.a, graph.strength);
    const Splitting splitting = split_points(graph.a, graph.strength);
    const Prolongation classical = classical_interpolation(graph.a, graph.strength, splitting);
    for (const Prolongation& p :
         {indicators(graph.a, aggregates).prolongation(),
          smoothed_indicators(graph.a, graph.strength, aggregates).prolongation(),
          root_interpolation(graph.a, graph.strength, aggregates), classical}) {
      Vector<double> fine = nans(p.rows());
      prolong(p, vector(Column(p.columns(), 1)), fine, Update::overwrite);
      EXPECT_TRUE(agree(column(fine), Column(p.rows(), 1), 1e-6));
    }
    const SparseRows weights = to_rows(classical.matrix());
    const auto numbers = download(context, splitting.coarse_number);
    for (int i = 0; i < graph.size; ++i) {
      ASSERT_TRUE(numbers[i] < 0 || weights[i] == (std::map<int, double>{{numbers[i], 1}}));
    }
  }
}

class NearNull : public OnEachTraversal {
 protected:
  // Checks that the coarse modes give the fine ones. Returns the zero columns of a coarse node.
  double expect_reproduced(const SparseMatrix& a, const Modes& modes) const {
    const RowMeasures measures(a);
    const SparseMatrix nodes = node_matrix(a, measures, modes.block);
    const RowMeasures node_measures(nodes);
    const Strength strength(nodes, node_measures, kShare);
    const Aggregates aggregates = aggregate(nodes, strength);
    const ModalLevel level = smooth_modes(
        a, measures, 0.6, smoothed_indicators(nodes, strength, aggregates), aggregates, modes);
    const SparseRows p = to_rows(level.prolongation.matrix());
    for (int c = 0; c < modes.count; ++c) {
      EXPECT_TRUE(agree(p * mode(level.coarse_modes, c), mode(modes, c), 1e-5)) << "mode " << c;
    }
    const Column squares =
        column(restrict_diagonal(level.prolongation, vector(Column(a.rows(), 1))));
    EXPECT_THAT(squares, testing::Each(testing::Le(4)));
    return static_cast<double>(std::count(squares.begin(), squares.end(), 0)) /
           aggregates.halo.own();
  }

  Column mode(const Modes& modes, int number) const {
    const Column all = download(context, modes.values);
    Column one;
    for (std::size_t n = number; n < all.size(); n += modes.count) one.push_back(all[n]);
    return one;
  }
};
INSTANTIATE_TEST_SUITE_P(, NearNull, each_traversal(), testing::PrintToStringParamName());

TEST_P(NearNull, RigidBodyModesStretchNoSpringAndStayInTheRange) {
  for (const int dimension : {2, 3}) {
    const Truss truss(dimension == 2 ? 30 : 7, dimension, false);
    const Modes modes =
        modes_from(rigid_body_modes(to_components(context, truss.coordinates)), dimension);
    ASSERT_EQ(modes.count, dimension == 2 ? 3 : 6);
    for (int c = 0; c < modes.count; ++c) EXPECT_LT(length(truss.rows * mode(modes, c)), 1e-11);
    const SparseMatrix a = matrix(truss.rows);
    EXPECT_LT(expect_reproduced(a, modes), 0.2);
    EXPECT_EQ(expect_reproduced(a, constant_modes(context, a.rows(), dimension)), 0);
  }
}

TEST_P(NearNull, DependentModesGetZeroColumns) {
  const SparseMatrix a = matrix(Truss(12, 2, false).rows);
  const Modes shifts = constant_modes(context, a.rows(), 2);
  const Column x = mode(shifts, 0);
  const Column y = mode(shifts, 1);
  const Dense vectors{x, Column(a.rows()), 0.3 * x, y, x - 0.7 * y};
  EXPECT_EQ(expect_reproduced(a, modes_from(to_components(context, vectors), 2)), 3);
}

constexpr AlgebraicOptions kEachCoarsening[] = {{AlgebraicCoarsening::aggregation},
                                                {AlgebraicCoarsening::classical},
                                                {AlgebraicCoarsening::classical, {}, {}, 1},
                                                {AlgebraicCoarsening::plain_aggregation}};

std::vector<AlgebraicHierarchy> each_hierarchy(const Context& context, int side) {
  std::vector<AlgebraicHierarchy> all;
  const SparseMatrix a = to_sparse(context, Lattice{side, 2, true, true}.rows(), side * side);
  for (const AlgebraicOptions& options : kEachCoarsening) all.emplace_back(a, options);
  const Truss truss(side / 3, 2, true);
  all.emplace_back(to_sparse(context, truss.rows, static_cast<int>(truss.rows.size())),
                   AlgebraicOptions{{}, {}, 2},
                   rigid_body_modes(to_components(context, truss.coordinates)));
  return all;
}

TERRACE_SUITE_ON_EACH_TRAVERSAL(Hierarchy);

TEST_P(Hierarchy, HasGalerkinLevelsBeforeAndAfterAnUpdate) {
  for (AlgebraicHierarchy& hierarchy : each_hierarchy(context, 48)) {
    SCOPED_TRACE(hierarchy.method());
    ASSERT_GT(hierarchy.levels(), 2);
    std::vector<SparseRows> transfers;
    for (int level = 0; level + 1 < hierarchy.levels(); ++level) {
      transfers.push_back(to_rows(hierarchy.prolongation(level).matrix()));
    }
    const auto expect_levels_of = [&](SparseRows rows) {
      for (int level = 1; level < hierarchy.levels(); ++level) {
        const Prolongation& p = hierarchy.prolongation(level - 1);
        EXPECT_TRUE(agree(to_rows(p.matrix()), transfers[level - 1], 0));
        rows = galerkin(rows, transfers[level - 1], p.columns());
        EXPECT_TRUE(agree(to_rows(hierarchy.matrix(level)), rows, 1e-12));
      }
    };
    const SparseRows first = to_rows(hierarchy.matrix(0));
    expect_levels_of(first);
    hierarchy.update(matrix(with_other_values(first)));
    expect_levels_of(with_other_values(first));
  }
}

TEST_P(Hierarchy, IsTheSameEveryTime) {
  const auto first = each_hierarchy(context, 96);
  const auto second = each_hierarchy(context, 96);
  for (std::size_t n = 0; n < first.size(); ++n) {
    ASSERT_EQ(first[n].levels(), second[n].levels());
    for (int level = 1; level < first[n].levels(); ++level) {
      const SparseMatrix& a = first[n].matrix(level);
      const SparseMatrix& b = second[n].matrix(level);
      EXPECT_TRUE(download(context, a.indices()) == download(context, b.indices()));
      // A GPU adds the terms of a product in any order.
      EXPECT_TRUE(agree(download(context, a.values()), download(context, b.values()),
                        kRunsOnHost ? 0 : 1e-6));
    }
  }
}

std::string level_sizes() {
  std::string text = "sizes:";
  for (const AlgebraicHierarchy& hierarchy : each_hierarchy(Context(), 130)) {
    for (int level = 0; level < hierarchy.levels(); ++level) {
      text += join_text(' ', hierarchy.layout(level).size(), '/', hierarchy.entries(level));
    }
  }
  return text + ';';
}

// A death test starts this program anew, which is the only way to another number of threads.
TEST(HierarchyDeathTest, HasTheLevelsThatOneThreadFinds) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  setenv("OMP_NUM_THREADS", "1", 1);
  const std::string sizes = level_sizes();
  EXPECT_EXIT((std::cerr << sizes, std::_Exit(0)), testing::ExitedWithCode(0), sizes);
}

TEST_P(Hierarchy, ShrinksAUniformStencilOnEveryLevel) {
  const SparseMatrix a = matrix(Lattice{100}.rows());
  for (const AlgebraicOptions& options : kEachCoarsening) {
    const AlgebraicHierarchy hierarchy(a, options);
    for (int level = 1; level < hierarchy.levels(); ++level) {
      EXPECT_LT(hierarchy.matrix(level).rows(), 0.6 * hierarchy.matrix(level - 1).rows());
    }
    EXPECT_LE(hierarchy.matrix(hierarchy.levels() - 1).rows(), DenseInverse::kMaxRows);
  }
}

TEST_P(Hierarchy, DoesNotFillOnAnExpander) {
  const SparseMatrix a = matrix(expander(12000, 1e-3));
  for (const AlgebraicOptions& options : kEachCoarsening) {
    const AlgebraicHierarchy hierarchy(a, options);
    Index entries = 0;
    for (int level = 0; level < hierarchy.levels(); ++level) entries += hierarchy.entries(level);
    EXPECT_LT(entries, 8 * a.entries()) << hierarchy.method();
  }
}

TEST_P(Hierarchy, HasOneLevelWhereSmoothingIsEnough) {
  SparseRows weak = Lattice{40}.rows();
  SparseRows lone(1600);
  for (int i = 0; i < 1600; ++i) lone[i][i] = weak[i][i] = 50 + i;
  for (const AlgebraicOptions& options : kEachCoarsening) {
    EXPECT_EQ(AlgebraicHierarchy(matrix(weak), options).levels(), 1);
    EXPECT_EQ(AlgebraicHierarchy(matrix(lone), options).levels(), 1);
  }
}

TEST_P(Hierarchy, RefusesWhatDoesNotFit) {
  const SparseMatrix a = matrix(Lattice{10}.rows());
  const auto reason = [&](const AlgebraicOptions& options, const Column& mode) {
    return refusal([&] { AlgebraicHierarchy(a, options, vector(mode)); });
  };
  EXPECT_THAT(reason({{}, {}, 3}, Column(100, 1)), HasSubstr("block size"));
  EXPECT_THAT(reason({}, Column(99, 1)), HasSubstr("100 entries"));
  EXPECT_THAT(reason({}, Column(100, std::nan(""))), HasSubstr("NaN"));
  EXPECT_THAT(reason({AlgebraicCoarsening::classical}, Column(100, 1)), HasSubstr("classical"));
  const std::vector<SparseMatrix> too_short{matrix(Lattice{3}.rows())};
  EXPECT_THAT(refusal([&] { AlgebraicHierarchy(a, too_short); }), HasSubstr("9 rows"));
}

}  // namespace
}  // namespace terrace::test
