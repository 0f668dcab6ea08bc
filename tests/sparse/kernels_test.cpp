// Products, rearrangements and sweeps, against sequential versions.

#include <KokkosSparse_CrsMatrix.hpp>
#include <numeric>
#include <support/matrices.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/block_size.hpp>
#include <terrace/kernels/sparse/colouring.hpp>
#include <terrace/kernels/sparse/dense_inverse.hpp>
#include <terrace/kernels/sparse/fused_restriction.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/interpolation.hpp>
#include <terrace/kernels/sparse/smoother.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/sparse/survey.hpp>
#include <terrace/kernels/sparse/sweeps.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

struct Shape {
  int rows, columns, length;

  SparseRows random(unsigned seed = 1) const { return random_rows(rows, columns, length, seed); }
};

constexpr Shape kShapes[] = {{0, 0, 1},   {0, 3, 1},       {3, 0, 1},       {1, 1, 1},
                             {40, 40, 3}, {4001, 4001, 4}, {300, 9000, 50}, {9000, 7, 2}};

Column diagonal_of(const SparseRows& a) {
  Column result(a.size());
  for (int i = 0; i < static_cast<int>(a.size()); ++i) result[i] = a[i].count(i) ? a[i].at(i) : 0;
  return result;
}

TERRACE_SUITE_ON_EACH_TRAVERSAL(Matrix);

TEST_P(Matrix, RefusesArraysThatDoNotFit) {
  const auto reason = [&](const std::vector<Offset>& offsets, const std::vector<int>& indices,
                          const Column& values) {
    return refusal([&] { SparseMatrix::from_host(context, 2, offsets, indices, values); });
  };
  EXPECT_THAT(reason({}, {}, {}), HasSubstr("one more offset"));
  EXPECT_THAT(reason({1, 2}, {0, 1}, {1, 1}), HasSubstr("offset 0"));
  EXPECT_THAT(reason({0, 2, 1, 2}, {0, 1}, {1, 1}), HasSubstr("offset 1"));
  EXPECT_THAT(reason({0, 1, 3}, {0, 1}, {1, 1}), HasSubstr("offset 2"));
  EXPECT_THAT(reason({0, 2}, {0, 2}, {1, 1}), HasSubstr("entry 1"));
  EXPECT_THAT(reason({0, 2}, {-1, 1}, {1, 1}), HasSubstr("entry 0"));
  EXPECT_THAT(reason({0, 2}, {0, 1}, {1}), HasSubstr("as many values"));
}

template <class Size>
void expect_shared_views(const Context& context) {
  using Crs = KokkosSparse::CrsMatrix<double, int, ExecutionSpace::device_type, void, Size>;
  const Crs crs("test", 2, 3, 3, upload<double>(context, "values", {1, 2, 3}),
                upload<Size>(context, "offsets", {0, 2, 3}),
                upload<int>(context, "indices", {2, 0, 1}));
  const SparseMatrix a(context, crs);
  EXPECT_EQ(a.columns(), 3);
  EXPECT_TRUE(agree(to_rows(a), SparseRows{{{0, 2.0}, {2, 1.0}}, {{1, 3.0}}}));
  EXPECT_EQ(a.values().data(), crs.values.data());
  EXPECT_EQ(a.indices().data(), crs.graph.entries.data());
  EXPECT_EQ(static_cast<const void*>(a.offsets().data()) == crs.graph.row_map.data(),
            (std::is_same_v<Size, Offset>));
}

TEST_P(Matrix, SharesTheViewsOfACrsMatrix) {
  expect_shared_views<std::size_t>(context);
  expect_shared_views<int>(context);
}

TEST_P(Matrix, MultipliesWhateverTheOrderOfItsEntries) {
  for (const Shape& shape : kShapes) {
    const SparseRows rows = shape.random();
    const SparseMatrix a = to_untidy(context, rows, shape.columns);
    const Column x = random_column(shape.columns, 2);
    const Column b = random_column(shape.rows, 3);
    const Column product = rows * x;
    const Column remainder = 0.5 * (b - product);
    const double square = inner(remainder, remainder);
    Vector<double> y = nans(shape.rows);
    apply(a, vector(x), y);
    EXPECT_TRUE(agree(column(y), product));
    apply_and_add(a, vector(x), y);
    EXPECT_TRUE(agree(column(y), 2 * product));
    y = nans(shape.rows);
    EXPECT_NEAR(residual(a, vector(b), vector(x), 0.5, y), square, 1e-12 * square);
    EXPECT_TRUE(agree(column(y), remainder));
    Vector<float> narrow = nans<float>(shape.rows);
    EXPECT_NEAR(residual(a, vector(b), vector(x), 0.5, narrow), square, 1e-12 * square);
    EXPECT_TRUE(agree(column(narrow), remainder, 1e-7));
    if (shape.rows != shape.columns) continue;
    y = nans(shape.rows);
    EXPECT_NEAR(apply_and_dot(a, vector(x), y), inner(x, product), 1e-10);
    EXPECT_TRUE(agree(column(y), product));
    EXPECT_TRUE(agree(column(diagonal(a)), diagonal_of(rows)));
  }
}

TEST_P(Matrix, RefusesVectorsThatDoNotFit) {
  const SparseMatrix a = matrix(random_definite(4, 2, 1));
  Vector<double> x = nans(4);
  EXPECT_THAT(refusal([&] { apply(a, nans(3), x); }), HasSubstr("4 x 4"));
  EXPECT_THAT(refusal([&] { apply(a, x, x); }), HasSubstr("different vectors"));
  EXPECT_THAT(refusal([&] { residual(a, x, nans(4), 1, x); }), HasSubstr("different vectors"));
  EXPECT_THAT(refusal([&] { apply(a, to_vector(Context(), Column(4)), x); }), HasSubstr("Context"));
}

TEST_P(Matrix, IsSortedMergedAndTransposed) {
  for (const Shape& shape : kShapes) {
    const SparseRows rows = shape.random();
    const SparseMatrix untidy = to_untidy(context, rows, shape.columns);
    const SparseMatrix a = sorted_and_merged(untidy);
    EXPECT_TRUE(has_rising_rows(a));
    EXPECT_TRUE(agree(to_rows(a), rows));
    EXPECT_EQ(sorted_and_merged(a).values().data(), a.values().data());
    EXPECT_TRUE(has_rising_rows(transposed(a)));
    EXPECT_EQ(transposed(a).columns(), shape.rows);
    EXPECT_TRUE(agree(to_rows(transposed(untidy)), transpose(rows, shape.columns)));
    EXPECT_TRUE(have_same_pattern(a, transposed(transposed(a))));
  }
}

TEST_P(Matrix, GetsASymmetricPattern) {
  for (const int size : {0, 1, 40, 4001}) {
    const SparseRows rows = random_rows(size, size, 4, 1);
    SparseRows expected = rows;
    for (int i = 0; i < size; ++i) {
      for (const auto& entry : rows[i]) expected[entry.first].emplace(i, 0);
    }
    const SparseMatrix a = with_symmetric_pattern(to_untidy(context, rows, size));
    EXPECT_TRUE(has_rising_rows(a));
    EXPECT_TRUE(agree(to_rows(a), expected));
  }
}

TEST_P(Matrix, PatternsDifferByOneIndexOrOffset) {
  const SparseMatrix a = matrix({{{0, 1.0}}, {{1, 1.0}}, {{2, 1.0}}});
  EXPECT_FALSE(have_same_pattern(a, matrix({{{0, 1.0}}, {{1, 1.0}}, {{1, 1.0}}})));
  EXPECT_FALSE(have_same_pattern(a, matrix({{{0, 1.0}, {1, 1.0}}, {}, {{2, 1.0}}})));
}

TERRACE_SUITE_ON_EACH_TRAVERSAL(Survey);

TEST_P(Survey, CountsTheKindsOfRows) {
  const SparseRows rows{{{0, 2.0}, {1, 1.0}},
                        {{0, 1.0}, {1, -2.0}, {2, 1.0}},
                        {{1, 1.0}, {3, 0.0}},
                        {{2, 0.0}, {3, 5.0}},
                        {}};
  const MatrixSurvey found = survey(matrix(rows));
  EXPECT_TRUE(found.is_finite && found.is_sorted && found.has_symmetric_pattern &&
              found.is_symmetric);
  EXPECT_EQ(found.positive_diagonals, 1);
  EXPECT_EQ(found.negative_diagonals, 1);
  EXPECT_EQ(found.zero_diagonals, 1);
  EXPECT_EQ(found.lone_diagonals, 1);
  EXPECT_EQ(column(lone_diagonal(matrix(rows))), (Column{0, 0, 0, 5, 0}));
  EXPECT_FALSE(survey(to_untidy(context, rows, 5)).is_sorted);
  EXPECT_TRUE(survey(matrix({})).is_symmetric);
}

TEST_P(Survey, FindsNanAndInfinity) {
  SparseRows rows = Lattice{60}.rows();
  EXPECT_EQ(first_non_finite_row(matrix(rows)), -1);
  for (const double value : {std::nan(""), HUGE_VAL}) {
    rows[3000][3001] = rows[3500][3500] = value;
    EXPECT_FALSE(survey(matrix(rows)).is_finite);
    rows[3500][3500] = 1;
    EXPECT_FALSE(survey(matrix(rows)).is_finite);
    EXPECT_EQ(first_non_finite_row(matrix(rows)), 3000);
  }
}

// Its rows and columns have equal sums and equal lengths.
TEST_P(Survey, SeesThatACirculantIsNotSymmetric) {
  for (const int size : {3, 64, 5000}) {
    SparseRows rows(size);
    for (int i = 0; i < size; ++i) rows[i] = {{i, 3.0}, {(i + 1) % size, -1.0}};
    EXPECT_FALSE(survey(matrix(rows)).has_symmetric_pattern);
    for (int i = 0; i < size; ++i) rows[i][(i + size - 1) % size] = -1.001;
    EXPECT_TRUE(survey(matrix(rows)).has_symmetric_pattern);
    EXPECT_FALSE(survey(matrix(rows)).is_symmetric);
  }
}

TEST_P(Survey, TellsRoundingFromOneEntryThatDiffers) {
  for (const double scale : {1e-150, 1.0, 1e150}) {
    SparseRows rows = scale * Lattice{60}.rows();
    const Column noise = random_column(3600, 1);
    for (int i = 0; i < 3600; ++i) rows[i].begin()->second *= 1 + 1e-14 * noise[i];
    EXPECT_TRUE(survey(matrix(rows)).is_symmetric);
    rows[1234][1235] *= 1.0001;
    EXPECT_FALSE(survey(matrix(rows)).is_symmetric);
  }
}

TEST_P(Survey, FindsTheUnknownsOfANode) {
  EXPECT_EQ(likely_block_size(matrix(Truss(18, 2, true).rows)), 2);
  EXPECT_EQ(likely_block_size(matrix(Truss(6, 3, true).rows)), 3);
  EXPECT_EQ(likely_block_size(matrix(Lattice{60, 2, true, true}.rows())), 1);
  EXPECT_EQ(likely_block_size(matrix(Lattice{12, 3}.rows())), 1);
  EXPECT_EQ(likely_block_size(matrix({})), 1);
  // Fields that meet only within nodes.
  EXPECT_EQ(likely_block_size(matrix(two_fields(Lattice{30}.rows(), Lattice{30}.rows(), -1, 1))),
            1);
}

// Its rows are not sorted, and its last node is reached by none.
struct RandomProlongation {
  RandomProlongation(const Context& context, int fine, int nodes, int width)
      : columns(nodes * width), rows(fine) {
    const SparseRows pattern = random_rows(fine, std::max(1, nodes - 1), 2, 7);
    std::vector<Offset> offsets{0};
    std::vector<int> indices;
    std::vector<float> weights;
    for (int i = 0; i < fine; ++i) {
      for (const auto& [mirrored, value] : pattern[i]) {
        indices.push_back(std::max(0, nodes - 2) - mirrored);
        for (int c = 0; c < width; ++c) {
          weights.push_back(static_cast<float>(std::sin(value * (c + 1) + c)));
          rows[i][indices.back() * width + c] = weights.back();
        }
      }
      offsets.push_back(indices.size());
    }
    p.emplace(context, nodes, width,
              WeightRows{upload(context, "offsets", offsets), upload(context, "indices", indices),
                         upload(context, "weights", weights)});
  }

  int columns;
  SparseRows rows;
  std::optional<Prolongation> p;
};

class Transfers : public OnEachTraversal {
 protected:
  template <class T>
  void expect_products(const RandomProlongation& made, double share) {
    const Prolongation& p = *made.p;
    const Column coarse = random_column(p.columns(), 1);
    const Column fine = random_column(p.rows(), 2);
    Vector<T> up = nans<T>(p.rows());
    prolong(p, vector<T>(coarse), up, Update::overwrite);
    EXPECT_TRUE(agree(column(up), made.rows * coarse, share));
    prolong(p, vector<T>(coarse), up, Update::add);
    EXPECT_TRUE(agree(column(up), 2 * (made.rows * coarse), share));
    Vector<T> down = nans<T>(p.columns());
    restrict_residual(p, vector<T>(fine), down);
    EXPECT_TRUE(agree(column(down), transpose(made.rows, made.columns) * fine, share));
  }
};
INSTANTIATE_TEST_SUITE_P(, Transfers, each_traversal(), testing::PrintToStringParamName());

TEST_P(Transfers, MultiplyByPAndItsTranspose) {
  for (const int width : {1, 2, 3, 4, 6, kMaxWidth}) {
    for (const int fine : {1, 30, 6000 / width}) {
      SCOPED_TRACE(join_text(fine, " rows of width ", width));
      const RandomProlongation made(context, fine, fine / 4 + 1, width);
      EXPECT_TRUE(agree(to_rows(made.p->matrix()), made.rows));
      expect_products<double>(made, 1e-13);
      expect_products<float>(made, 1e-5);
      Column squares(made.columns);
      for (const auto& row : made.rows) {
        for (const auto& [j, weight] : row) squares[j] += 3 * weight * weight;
      }
      EXPECT_TRUE(agree(column(restrict_diagonal(*made.p, vector(Column(fine, -3)))), squares));
    }
  }
}

TEST_P(Transfers, RefuseWeightsThatFloatCannotHold) {
  for (const double weight : {1e39, std::nan("")}) {
    EXPECT_THAT(refusal([&] {
                  Prolongation(to_sparse(context, Dense{{1}, {weight}}));
                }),
                HasSubstr("entry 1"));
  }
}

TEST_P(Transfers, GiveTheGalerkinProductAndItsUpdates) {
  for (const int width : {1, 2, 3, 4, 6}) {
    for (const int fine : {1, 30, 900 / (width * width) + 120}) {
      SCOPED_TRACE(join_text(fine, " rows of width ", width));
      const RandomProlongation made(context, fine, fine / 4 + 1, width);
      const SparseRows rows = random_rows(fine, fine, 3, 1);
      const SparseRows expected = galerkin(rows, made.rows, made.columns);
      SparseGalerkin product(to_untidy(context, rows, fine), *made.p);
      const auto indices = download(context, product.coarse().indices());
      EXPECT_TRUE(agree(to_rows(product.coarse()), expected));
      EXPECT_EQ(sorted_and_merged(product.coarse()).entries(), product.coarse().entries());
      const SparseRows other = with_other_values(rows);
      product.update(to_untidy(context, other, fine));
      EXPECT_TRUE(agree(to_rows(product.coarse()), galerkin(other, made.rows, made.columns)));
      product.update(to_untidy(context, rows, fine));
      EXPECT_TRUE(agree(to_rows(product.coarse()), expected));
      EXPECT_EQ(download(context, product.coarse().indices()), indices);
    }
  }
}

TEST_P(Transfers, GiveAGalerkinProductWithoutEntries) {
  const SparseRows first{{{0, 1.0}}, {}};
  const SparseRows second{{}, {{1, 1.0}}};
  const SparseRows upper{{{1, 1.0}}, {}};
  const SparseRows none(2);
  for (const auto& [a, p] : {std::pair(none, first), std::pair(first, none),
                             std::pair(first, second), std::pair(upper, second)}) {
    SparseGalerkin product(matrix(a), Prolongation(matrix(p)));
    product.update(matrix(a));
    EXPECT_TRUE(agree(to_rows(product.coarse()), none));
  }
}

TEST_P(Transfers, GiveUpOnAGalerkinProductThatIsTooFull) {
  const Prolongation p = *RandomProlongation(context, 6000, 1500, 1).p;
  const SparseMatrix a = matrix(expander(6000, 0));
  const Index entries = SparseGalerkin(a, p).coarse().entries();
  EXPECT_TRUE(SparseGalerkin::within(entries, a, p).has_value());
  EXPECT_FALSE(SparseGalerkin::within(entries - 1, a, p).has_value());
  EXPECT_FALSE(SparseGalerkin::within(100, a, p).has_value());
  EXPECT_THAT(refusal([&] { SparseGalerkin(matrix(SparseRows(5)), p); }), HasSubstr("5 x 5"));
}

// Short rows, long rows and more colours than one word has bits, for one thread and for several.
const std::vector<SparseRows>& swept_matrices() {
  static const std::vector<SparseRows> matrices = [] {
    SparseRows full(130);
    for (int i = 0; i < 130; ++i) {
      for (int j = 0; j < 130; ++j) full[i][j] = i == j ? 140 : -1;
    }
    return std::vector<SparseRows>{{},
                                   random_definite(1, 1, 1),
                                   random_definite(50, 4, 2),
                                   random_definite(9001, 4, 3),
                                   random_definite(1200, 50, 4),
                                   -1 * Lattice{100, 2, true, true}.rows(),
                                   full};
  }();
  return matrices;
}

// Every 40th row is stiff, but for matrices with a round number of rows.
std::vector<unsigned char> kinship_for(int size) {
  std::vector<unsigned char> kinship(size);
  for (int i = 39; i < size && size % 1000 != 0; i += 40) kinship[i] = 100;
  return kinship;
}

// A matrix with its plan, and the sweep that the plan stands for.
struct Swept {
  Swept(const Context& context, const SparseRows& rows)
      : rows(rows),
        size(static_cast<int>(rows.size())),
        a(to_sparse(context, rows, size)),
        pivots(diagonal(a)),
        plan(a, upload(context, "kinship", kinship_for(size)).data()),
        order(size) {
    const auto groups = download(context, DeviceArray<const int>(plan.groups(), size));
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int i, int j) { return groups[i] < groups[j]; });
    const auto kinship = kinship_for(size);
    for (int n = size; n < SweepPlan::kStiffSweeps * size; ++n) {
      const int i = order[n % size];
      if (kinship[i] != 0) order.push_back(i);
    }
  }

  template <class T>
  SlicedMatrix<T> sliced() const {
    return {plan, a, pivots.data(), 1};
  }

  Column swept(const Column& b, Column x, SweepOrder direction, double weight = 1) const {
    for (std::size_t n = 0; n < order.size(); ++n) {
      const int i = order[direction == SweepOrder::forward ? n : order.size() - 1 - n];
      double remainder = b[i];
      for (const auto& [j, value] : rows[i]) remainder -= value * x[j];
      x[i] += weight * (rows[i].empty() ? -x[i] : remainder / rows[i].at(i));
    }
    return x;
  }

  // The residual over the sums of the sizes in each row.
  Column jacobi_step(const Column& b, const Column& x) const {
    Column step = b - rows * x;
    for (int i = 0; i < size; ++i) {
      double sum = 0;
      for (const auto& entry : rows[i]) sum += std::abs(entry.second);
      step[i] = rows[i].empty() ? 0 : step[i] / std::copysign(sum, rows[i].at(i));
    }
    return step;
  }

  const SparseRows& rows;
  int size;
  SparseMatrix a;
  Vector<double> pivots;
  SweepPlan plan;
  std::vector<int> order;
};

class Sweeps : public OnEachTraversal {
 protected:
  template <class T>
  void expect_gauss_seidel(const Swept& system, double share) {
    const SlicedMatrix<T> a = system.sliced<T>();
    const Column b = random_column(system.size, 1);
    const Column start = random_column(system.size, 2);
    const Vector<T> right = vector<T>(b);
    for (const SweepOrder order : {SweepOrder::forward, SweepOrder::backward}) {
      for (const double weight : {1.0, 1.3}) {
        Vector<T> x = vector<T>(start);
        sweep(a, right, x, weight, order);
        EXPECT_TRUE(agree(column(x), system.swept(b, start, order, weight), share));
      }
    }
    Vector<T> r = nans<T>(system.size);
    residual(a, right, vector<T>(start), r);
    EXPECT_TRUE(agree(column(r), b - system.rows * start, share));
    apply(a, vector<T>(start), r);
    EXPECT_TRUE(agree(column(r), system.rows * start, share));

    const Column consistent = system.rows * start;
    const Column first = system.swept(consistent, Column(system.size), SweepOrder::forward);
    Vector<T> x = nans<T>(system.size);
    r = nans<T>(system.size);
    SparseSmoother<T> smoother(a, SmootherKind::gauss_seidel);
    smoother.smooth_from_zero(vector<T>(consistent), x, 1, &r);
    EXPECT_TRUE(agree(column(x), first, share));
    EXPECT_TRUE(agree(consistent - column(r), system.rows * first, share));
    x = nans<T>(system.size);
    smoother.precondition(vector<T>(consistent), x);
    EXPECT_TRUE(agree(column(x), system.swept(consistent, first, SweepOrder::backward), share));
  }
};
INSTANTIATE_TEST_SUITE_P(, Sweeps, each_traversal(), testing::PrintToStringParamName());

TEST_P(Sweeps, ColoursSeparateLinkedRows) {
  for (const SparseRows& rows : swept_matrices()) {
    const SparseMatrix a = matrix(rows);
    for (const int parts : {1, 2, 7}) {
      const auto colours =
          download(context, detail::colour_rows(a, {context, a.rows(), parts}).array());
      for (int i = 0; i < a.rows(); ++i) {
        ASSERT_GE(colours[i], 0);
        ASSERT_LE(colours[i], static_cast<int>(rows[i].size()));
        for (const auto& entry : rows[i]) {
          ASSERT_TRUE(entry.first == i || colours[entry.first] != colours[i]) << "row " << i;
        }
      }
    }
  }
}

TEST_P(Sweeps, AreSequentialGaussSeidelInThePlansOrder) {
  for (const SparseRows& rows : swept_matrices()) {
    SCOPED_TRACE(join_text(rows.size(), " rows"));
    const Swept system(context, rows);
    expect_gauss_seidel<double>(system, 1e-13);
    expect_gauss_seidel<float>(system, 1e-5);
  }
}

TEST_P(Sweeps, TheFirstResidualIsRestrictedInTheSamePass) {
  for (const int number : {1, 2, 3, 4, 5}) {
    const Swept system(context, swept_matrices()[number]);
    const SlicedMatrix<double> a = system.sliced<double>();
    const Column b = system.rows * random_column(system.size, 1);
    Vector<double> x = nans(system.size);
    sweep_from_zero(a, vector(b), x);
    for (const int width : {1, 3}) {
      const RandomProlongation made(context, system.size, system.size / 4 + 1, width);
      Vector<double> r = nans(system.size);
      Vector<double> coarse = nans(made.columns);
      FusedRestriction(system.plan, *made.p).after_first_sweep(a, vector(b), x, r, coarse);
      EXPECT_TRUE(agree(b - column(r), system.rows * column(x)));
      EXPECT_TRUE(agree(column(coarse), transpose(made.rows, made.columns) * column(r)));
    }
  }
}

TEST_P(Sweeps, TakeNewValuesAndAScale) {
  const SparseRows& rows = swept_matrices()[3];
  const SparseRows other = with_other_values(rows);
  const SparseMatrix next = matrix(other);
  const Vector<double> pivots = diagonal(next);
  const Column b = random_column(next.rows(), 1);
  SparseSmoother<double> smoother(Swept(context, rows).sliced<double>(), SmootherKind::jacobi);
  smoother.update(next, pivots.data(), 0.25);
  Vector<double> x = vector(b);
  smoother.smooth(vector(0.25 * b), x, 1, SweepOrder::forward);
  EXPECT_TRUE(agree(column(x) - b, Swept(context, other).jacobi_step(b, b)));
}

TEST_P(Sweeps, JacobiDividesByL1NormsAndChebyshevIsItsPolynomial) {
  for (const SparseRows& rows : swept_matrices()) {
    const Swept system(context, rows);
    const Column b = random_column(system.size, 1);
    SparseSmoother<double> jacobi(system.sliced<double>(), SmootherKind::jacobi, 0.9);
    SparseSmoother<double> chebyshev(system.sliced<double>(), SmootherKind::chebyshev);
    Column by_jacobi(system.size);
    for (int sweeps = 1; sweeps <= 3; ++sweeps) {
      Vector<double> x = nans(system.size);
      jacobi.smooth_from_zero(vector(b), x, sweeps);
      by_jacobi = by_jacobi - -0.9 * system.jacobi_step(b, by_jacobi);
      EXPECT_TRUE(agree(column(x), by_jacobi));

      // Steps whose lengths are one over the polynomial's roots in [1/8, 1].
      Column by_roots(system.size);
      for (int n = 0; n < sweeps; ++n) {
        const double root = (9 + 7 * std::cos(M_PI * (n + 0.5) / sweeps)) / 16;
        by_roots = by_roots - -1 / root * system.jacobi_step(b, by_roots);
      }
      x = nans(system.size);
      chebyshev.smooth_from_zero(vector(b), x, sweeps);
      EXPECT_TRUE(agree(column(x), by_roots, 1e-12));
      fill(x, 0);
      chebyshev.smooth(vector(b), x, sweeps, SweepOrder::backward);
      EXPECT_TRUE(agree(column(x), by_roots, 1e-12));
    }
  }
}

TEST_P(Sweeps, BackwardIsTheAdjointOfForward) {
  const Swept system(context, swept_matrices()[3]);
  const Vector<double> u = vector(system.rows * random_column(system.size, 1));
  const Vector<double> v = vector(random_column(system.size, 2));
  for (const SmootherKind kind : {SmootherKind::jacobi, SmootherKind::gauss_seidel,
                                  SmootherKind::sor, SmootherKind::ssor, SmootherKind::chebyshev}) {
    SparseSmoother<double> smoother(system.sliced<double>(), kind,
                                    kind == SmootherKind::sor ? 1.2 : 0);
    for (const int sweeps : {1, 2}) {
      Vector<double> forward = nans(system.size);
      Vector<double> r = nans(system.size);
      Vector<double> backward = zeros_like(u);
      smoother.smooth_from_zero(u, forward, sweeps, &r);
      smoother.smooth(v, backward, sweeps, SweepOrder::backward);
      EXPECT_NEAR(dot(v, forward), dot(u, backward), 1e-11);
      EXPECT_TRUE(agree(column(u) - column(r), system.rows * column(forward)));
    }
  }
}

class Inverse : public OnEachTraversal {
 protected:
  Column solve(const SparseRows& rows, const Column& b) const {
    const SparseMatrix a = matrix(rows);
    Vector<double> x = nans(a.rows());
    DenseInverse(a, diagonal(a)).solve(2, vector(2 * b), x);
    return column(x);
  }
};
INSTANTIATE_TEST_SUITE_P(, Inverse, each_traversal(), testing::PrintToStringParamName());

TEST_P(Inverse, SolvesRegularAndConsistentSystems) {
  Lattice windy{9};
  windy.wind = 20;
  for (const SparseRows& rows :
       {SparseRows{}, SparseRows(1), random_definite(1, 1, 1), random_definite(301, 4, 1),
        -1e200 * Lattice{7}.rows(), windy.rows(), Lattice{9, 2, false, true}.rows(),
        1e-200 * Truss(3, 3, false).rows}) {
    const Column b = rows * random_column(static_cast<int>(rows.size()), 1);
    const Column x = solve(rows, b);
    EXPECT_TRUE(agree(rows * x, b, 1e-11));
    EXPECT_LT(length(x), 1e3);
  }
}

TEST_P(Inverse, OfASingularMatrixIsSymmetricAndBounded) {
  const SparseRows rows = Lattice{8, 2, false, true}.rows();
  const Column u = random_column(64, 1);
  const Column v = random_column(64, 2);
  EXPECT_NEAR(inner(v, solve(rows, u)), inner(u, solve(rows, v)), 1e-11);
  EXPECT_LT(length(solve(rows, Column(64, 1))), 1e3);
}

// The last rows of a matrix with very many entries, of which only those rows' are in memory.
SparseMatrix far_window(const SparseMatrix& a) {
  constexpr Offset kStart = (Offset{3} << 31) - 1000;
  std::vector<Offset> offsets = download(a.context(), a.offsets());
  for (Offset& offset : offsets) offset += kStart;
  const auto extended = [&](const auto& view) {
    const auto address = reinterpret_cast<std::uintptr_t>(view.data());
    const auto start =
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        reinterpret_cast<decltype(view.data())>(address - kStart * sizeof(*view.data()));
    return std::decay_t<decltype(view)>(start, offsets.back());
  };
  return {SparseMatrix::Unchecked{},           a.context(),           a.columns(),
          upload(a.context(), "far", offsets), extended(a.indices()), extended(a.values())};
}

TEST_P(Sweeps, AndOtherKernelsReachEntriesPast32Bits) {
  const SparseRows rows = Lattice{50, 2, true, true}.rows();
  const SparseMatrix near = matrix(rows);
  const SparseMatrix far = far_window(near);
  const Column b = random_column(near.rows(), 1);
  Vector<double> y = nans(near.rows());
  apply(far, vector(b), y);
  EXPECT_TRUE(agree(column(y), rows * b));
  EXPECT_TRUE(survey(far).has_symmetric_pattern);
  const Vector<double> pivots = diagonal(far);
  y = nans(near.rows());
  apply(SlicedMatrix<double>(SweepPlan(far), far, pivots.data(), 1), vector(b), y);
  EXPECT_TRUE(agree(column(y), rows * b));

  const auto prolongations = [](const SparseMatrix& a) {
    const RowMeasures measures(a);
    const Strength strength(a, measures, 0.25);
    const Aggregates aggregates = aggregate(a, strength);
    return std::vector<Prolongation>{
        smoothed_indicators(a, strength, aggregates).prolongation(),
        classical_interpolation(a, strength, split_points(a, strength))};
  };
  const auto expected = prolongations(near);
  const auto actual = prolongations(far);
  for (const int n : {0, 1}) {
    EXPECT_TRUE(agree(to_rows(actual[n].matrix()), to_rows(expected[n].matrix()), 0));
  }
  // The library's product reads the arrays from their start.
  if (GetParam() == Traversal::points) return;
  SparseGalerkin product(matrix(2 * rows), actual[0]);
  product.update(far);
  EXPECT_TRUE(agree(to_rows(product.coarse()), to_rows(SparseGalerkin(near, actual[0]).coarse())));
}

}  // namespace
}  // namespace terrace::test
