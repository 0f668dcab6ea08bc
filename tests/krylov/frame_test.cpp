// The five-point Laplacian on m x m cells, with a right-hand side of ones.

#include <gtest/gtest.h>

#include <cmath>
#include <support/dense.hpp>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/hierarchy/geometric_hierarchy.hpp>
#include <terrace/solvers/linear/bpx.hpp>
#include <terrace/solvers/linear/descent.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>
#include <terrace/solvers/linear/stencil_operator.hpp>

namespace terrace::test {
namespace {

SparseRows five_point_rows(int cells) {
  const int side = cells - 1;
  SparseRows rows(Index{side} * side);
  for (int p = 0; p < side * side; ++p) {
    rows[p][p] = 4;
    if (p % side > 0) rows[p][p - 1] = rows[p - 1][p] = -1;
    if (p >= side) rows[p][p - side] = rows[p - side][p] = -1;
  }
  return rows;
}

SparseMatrix five_point(const Context& context, int cells) {
  return to_sparse(context, five_point_rows(cells), (cells - 1) * (cells - 1));
}

SparseRows bilinear_rows(int cells) {
  const int fine = cells - 1;
  const int coarse = cells / 2 - 1;
  SparseRows rows(Index{fine} * fine);
  for (int q = 0; q < coarse * coarse; ++q) {
    for (const int i : {-1, 0, 1}) {
      for (const int j : {-1, 0, 1}) {
        const int p = (2 * (q / coarse) + 1 + i) * fine + 2 * (q % coarse) + 1 + j;
        rows[p][q] = (i == 0 ? 1 : 0.5) * (j == 0 ? 1 : 0.5);
      }
    }
  }
  return rows;
}

std::vector<SparseMatrix> bilinear(const Context& context, int cells) {
  std::vector<SparseMatrix> prolongations;
  for (; cells > 2; cells /= 2) {
    prolongations.push_back(
        to_sparse(context, bilinear_rows(cells), (cells / 2 - 1) * (cells / 2 - 1)));
  }
  return prolongations;
}

int iterations(IterativeSolver&& solver, const LinearOperator& a, Preconditioner& preconditioner,
               double rtol) {
  Vector<double> b = zeros_like(a);
  Vector<double> x = zeros_like(a);
  fill(b, 1);
  const Report report = solver.solve(a, preconditioner, b, x, {rtol, 0, 20000});
  EXPECT_TRUE(report.converged()) << report.reason;
  return report.iterations();
}

// Counts the steps until the residual of the expanded system, the root of r·B r, has fallen by
// 1e-6.
class ExpandedResidual final : public Preconditioner {
 public:
  explicit ExpandedResidual(Preconditioner& inner) : inner_(inner) {}

  void apply(const Vector<double>& r, Vector<double>& z) override {
    squares_.push_back(inner_.apply_and_dot(r, z));
  }

  int steps() const {
    int step = 0;
    while (step < static_cast<int>(squares_.size()) && squares_[step] > 1e-12 * squares_[0]) ++step;
    return step;
  }

 private:
  Preconditioner& inner_;
  Column squares_;
};

struct FrameCounts {
  int cells, descent_expanded, descent, cg_expanded;
};

constexpr FrameCounts kFrameTable[] = {
    {4, 15, 15, 3}, {16, 20, 23, 12}, {64, 24, 29, 13}, {256, 28, 35, 14}};

void expect_counts(const FrameCounts& counts, const LinearOperator& a, Bpx&& frame) {
  SCOPED_TRACE(counts.cells);
  EXPECT_EQ(iterations(GradientDescent(a.context(), a.layout()), a, frame, 1e-6), counts.descent);
  ExpandedResidual in_descent(frame);
  iterations(GradientDescent(a.context(), a.layout()), a, in_descent, 1e-8);
  EXPECT_EQ(in_descent.steps(), counts.descent_expanded);
  ExpandedResidual in_cg(frame);
  iterations(KrylovSolver(KrylovMethod::cg, a.context(), a.layout()), a, in_cg, 1e-8);
  EXPECT_EQ(in_cg.steps(), counts.cg_expanded);
}

TEST(Frame, PlainGradientDescentSlowsDownWithTheGrid) {
  const Context context;
  NoPreconditioner none;
  for (const auto& [cells, quarter, fifth] :
       {std::array{4, 54, 52}, std::array{16, 942, 883}, std::array{64, 15122, 14129}}) {
    const MatrixOperator a(five_point(context, cells));
    EXPECT_EQ(iterations(GradientDescent(context, a.layout(), 0.25), a, none, 1e-8), quarter);
    EXPECT_EQ(iterations(GradientDescent(context, a.layout(), 0.2), a, none, 1e-6), fifth);
  }
}

TEST(Frame, ListedProlongationsGiveTheTable) {
  const Context context;
  for (const FrameCounts& counts : kFrameTable) {
    expect_counts(counts, MatrixOperator(five_point(context, counts.cells)),
                  Bpx(bilinear(context, counts.cells)));
  }
}

TEST(Frame, TheGeometricHierarchyGivesTheTable) {
  for (const FrameCounts& counts : kFrameTable) {
    const Stencil<double> a = laplacian(Grid(Context(), {counts.cells - 1, counts.cells - 1}));
    expect_counts(counts, StencilOperator(a), Bpx(geometric_hierarchy(a)));
  }
}

Dense filled(const SparseRows& rows, int columns) {
  Dense a(rows.size(), Column(columns));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& [j, value] : rows[i]) a[i][j] = value;
  }
  return a;
}

TEST(Frame, DiagonalScalingIsJacobiOnTheExpandedSystem) {
  const Dense a = filled(five_point_rows(8), 49);
  const Dense first = filled(bilinear_rows(8), 9);
  Dense expected = 0.0 * a;
  for (const Dense& level : {identity(49), first, first * filled(bilinear_rows(4), 1)}) {
    for (const Column& hat : transpose(level)) {
      expected = expected + 1 / inner(hat, a * hat) * (transpose({hat}) * Dense(1, hat));
    }
  }
  for (const Context& context : all_contexts()) {
    Bpx frame(five_point(context, 8), bilinear(context, 8));
    EXPECT_LT(largest_difference(to_dense(frame, context, 49), expected), 1e-14);
  }
}

TEST(Frame, WorksOnAlgebraicLevels) {
  const Context context;
  const SparseMatrix a = five_point(context, 200);
  Bpx frame(std::make_shared<AlgebraicHierarchy>(a));
  EXPECT_LT(iterations(KrylovSolver(KrylovMethod::cg, context, a.layout()), MatrixOperator(a),
                       frame, 1e-8),
            100);
}

TEST(Frame, RefusesProlongationsThatDoNotChain) {
  const Context context;
  EXPECT_THROW(Bpx(five_point(context, 8), bilinear(context, 16)), Error);
  EXPECT_THROW(Bpx(std::vector<SparseMatrix>(2, bilinear(context, 8)[0])), Error);
}

}  // namespace
}  // namespace terrace::test
