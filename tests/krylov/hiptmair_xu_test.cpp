#include <gmock/gmock.h>

#include <cmath>
#include <iomanip>
#include <support/edge_elements.hpp>
#include <support/shared_data.hpp>
#include <terrace/io/matrix_file.hpp>
#include <terrace/kernels/sparse/edge_transfer.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/upload.hpp>
#include <terrace/solvers/linear/hiptmair_xu.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>

namespace terrace::test {
namespace {

Vector<double> times(const SparseMatrix& a, const Vector<double>& x) {
  Vector<double> y = zeros_like(a);
  apply(a, x, y);
  return y;
}

// A random right-hand side is the harder, but A times it is in the range of a singular A.
enum class Load { in_range, random };

int iterations(const SparseMatrix& a, Preconditioner& preconditioner, Load load = Load::in_range) {
  Vector<double> b = to_vector(a.context(), random_column(a.rows(), 1));
  if (load == Load::in_range) b = times(a, b);
  Vector<double> x = zeros_like(a);
  const Report report = KrylovSolver(KrylovMethod::cg, a.context(), a.layout())
                            .solve(MatrixOperator(a), preconditioner, b, x);
  EXPECT_TRUE(report.converged()) << report.reason;
  return report.iterations();
}

int iterations(const EdgeSystem& system, Load load = Load::in_range) {
  HiptmairXu preconditioner(system.a, system.gradient, system.coordinates);
  return iterations(system.a, preconditioner, load);
}

int iterations(const EdgeProblem& problem, Load load = Load::in_range) {
  return iterations(assemble(Context(), problem), load);
}

Coefficient inclusion(double inside, double outside) {
  return [=](const Position& at) {
    const bool is_inside = std::abs(at[0] - 0.5) < 0.25 && std::abs(at[1] - 0.5) < 0.25 &&
                           at[2] < 0.75 && (at[2] == 0 || at[2] > 0.25);
    return is_inside ? inside : outside;
  };
}

template <class Change>
SparseMatrix with_changed_values(const SparseMatrix& a, const Change& change) {
  Column values = download(a.context(), a.values());
  for (double& value : values) value = change(value);
  return a.with_values(upload(a.context(), "test", values));
}

class InEachDimension : public testing::TestWithParam<int> {
 protected:
  static int cells() { return GetParam() == 2 ? 48 : 8; }
};

INSTANTIATE_TEST_SUITE_P(HiptmairXu, InEachDimension, testing::Values(2, 3));

TEST_P(InEachDimension, TheCurlOfAGradientIsZeroAndConstantFieldsAreExact) {
  for (const Context& context : all_contexts()) {
    const auto system =
        assemble(context, {GetParam(), 4, Walls::natural, constant(1), constant(0)});
    const EdgeTransfer transfer(system.gradient, system.coordinates, zeros_like(system.a));
    const Vector<double> potential =
        to_vector(context, random_column(system.gradient.columns(), 1));
    Vector<double> nodal(context, transfer.nodal_layout());
    Vector<double> first = nodal.component(0);
    copy(potential, first);
    Vector<double> edges = zeros_like(system.a);
    transfer.add_correction(1, nodal, edges);
    EXPECT_EQ(to_column(edges), to_column(times(system.gradient, potential)));
    EXPECT_LT(norm(times(system.a, edges)), 1e-13 * norm(diagonal(system.a)));

    for (int axis = 0; axis < GetParam(); ++axis) {
      fill(nodal, 0);
      fill(edges, 0);
      Vector<double> field = nodal.component(1 + axis);
      fill(field, 1);
      transfer.add_correction(1, nodal, edges);
      const Vector<double> exact = times(system.gradient, system.coordinates.component(axis));
      EXPECT_NEAR(dot(edges, exact) / norm(edges) / norm(exact), 1, 1e-13);
    }
  }
}

TEST_P(InEachDimension, IsSymmetricAndPositive) {
  for (const Context& context : all_contexts()) {
    const auto system = assemble(context, {GetParam(), cells() / 2});
    SparseOptions options;
    options.precision = CyclePrecision::only_double;
    HiptmairXu preconditioner(system.a, system.gradient, system.coordinates, options);
    const Vector<double> u = to_vector(context, random_column(system.a.rows(), 1));
    const Vector<double> v = to_vector(context, random_column(system.a.rows(), 2));
    Vector<double> b_u = zeros_like(u);
    Vector<double> b_v = zeros_like(u);
    const double energy = preconditioner.apply_and_dot(u, b_u);
    preconditioner.apply(v, b_v);
    EXPECT_GT(energy, 0);
    EXPECT_NEAR(energy, dot(u, b_u), 1e-12 * energy);
    EXPECT_NEAR(dot(v, b_u), dot(u, b_v), 1e-12 * energy);
    EXPECT_LT(iterations(system), 35);
  }
}

TEST_P(InEachDimension, CountsDoNotGrowWithTheMesh) {
  for (const Walls walls : {Walls::natural, Walls::eliminated, Walls::removed}) {
    const int coarse = iterations({GetParam(), cells() / 2, walls}, Load::random);
    const int fine = iterations({GetParam(), GetParam() == 2 ? 128 : 18, walls}, Load::random);
    EXPECT_LT(fine, 40);
    EXPECT_LE(fine, coarse + 8);
  }
}

TEST_P(InEachDimension, CopesWithAnyBeta) {
  for (const Walls walls : {Walls::natural, Walls::eliminated, Walls::removed}) {
    for (const double beta : {0.0, 1e-11, 1e-8, 1e-4, 1e4, 1e8}) {
      EXPECT_LT(iterations({GetParam(), cells(), walls, constant(1), constant(beta)}), 40) << beta;
    }
  }
}

TEST_P(InEachDimension, CopesWithJumps) {
  for (const Walls walls : {Walls::natural, Walls::eliminated}) {
    for (const Coefficient& beta :
         {inclusion(1, 0), inclusion(0, 1), inclusion(1e4, 1e-4), inclusion(1e-4, 1e4)}) {
      EXPECT_LT(iterations({GetParam(), cells(), walls, constant(1), beta}), 50);
    }
    for (const Coefficient& alpha : {inclusion(1e4, 1), inclusion(1e-4, 1)}) {
      EXPECT_LT(iterations({GetParam(), cells(), walls, alpha}), 50);
    }
  }
}

TEST_P(InEachDimension, IgnoresUnitsAndSigns) {
  const EdgeSystem system = assemble(Context(), {GetParam(), cells() / 2});
  const int usual = iterations(system);
  for (const double unit : {1e-150, -1.0, 1e150}) {
    Vector<double> coordinates = zeros_like(system.coordinates);
    scale(unit, system.coordinates, coordinates);
    const SparseMatrix a =
        with_changed_values(system.a, [&](double value) { return unit * value; });
    EXPECT_NEAR(iterations({a, system.gradient, coordinates}), usual, 1) << unit;
  }
}

TEST_P(InEachDimension, SolvesASingularMatrixThatWasStoredWithFewerDigits) {
  EdgeSystem system =
      assemble(Context(), {GetParam(), cells(), Walls::eliminated, constant(1), constant(0)});
  const int usual = iterations(system);
  system.a = with_changed_values(
      system.a, [](double value) { return std::stod(join_text(std::setprecision(12), value)); });
  EXPECT_NEAR(iterations(system), usual, 1);
}

TEST_P(InEachDimension, AnUpdateWorksAsWellAsASetup) {
  const int dimension = GetParam();
  const int side = 2 * cells() / 3;
  for (const Context& context : all_contexts()) {
    const EdgeSystem first = assemble(context, {dimension, side});
    HiptmairXu preconditioner(first.a, first.gradient, first.coordinates);
    for (const EdgeProblem& problem :
         {EdgeProblem{dimension, side, Walls::eliminated, constant(50), constant(0.1)},
          EdgeProblem{dimension, side, Walls::eliminated, constant(1), constant(0)},
          EdgeProblem{dimension, side, Walls::eliminated},
          EdgeProblem{dimension, side, Walls::natural}}) {
      const EdgeSystem next = assemble(context, problem);
      preconditioner.update(next.a);
      EXPECT_NEAR(iterations(next.a, preconditioner), iterations(next), 2);
    }
    EXPECT_THROW(preconditioner.update(assemble(context, {dimension, 2}).a), Error);
  }
}

TEST_P(InEachDimension, SolvesAMeshWithNoInnerNode) { EXPECT_LT(iterations({GetParam(), 1}), 3); }

MatrixHints hints_of(const SparseMatrix& gradient, const Vector<double>& coordinates) {
  MatrixHints hints;
  hints.gradient = gradient;
  hints.coordinates = coordinates;
  return hints;
}

TEST_P(InEachDimension, TheSparseSolverTakesItFromTheHints) {
  const Context context;
  const EdgeSystem system = assemble(context, {GetParam(), cells()});
  SparseSolver solver(system.a, {}, hints_of(system.gradient, system.coordinates));
  EXPECT_EQ(solver.method(), "cg, Hiptmair-Xu");
  const Vector<double> b = to_vector(context, random_column(system.a.rows(), 1));
  // The last is indefinite, as for waves of a low frequency.
  for (const double beta : {1.0, 100.0, -4.0}) {
    const SparseMatrix a =
        assemble(context, {GetParam(), cells(), Walls::eliminated, constant(1), constant(beta)}).a;
    solver.update(a);
    Vector<double> x = zeros_like(b);
    const Report report = solver.solve(b, x);
    EXPECT_TRUE(report.converged()) << report.reason;
    EXPECT_LT(report.iterations(), 60);
    EXPECT_LT(length(to_column(b) - to_column(times(a, x))), 1e-8 * norm(b));
  }
}

TEST(HiptmairXu, NamesBadInput) {
  const Context context;
  const EdgeSystem system = assemble(context, {3, 2});
  const auto expect_error = [&](const MatrixHints& hints, const char* text) {
    EXPECT_THAT([&] { SparseSolver(system.a, {}, hints); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(text)));
  };
  const SparseMatrix& gradient = system.gradient;
  MatrixHints hints;
  hints.gradient = gradient;
  expect_error(hints, "coordinates");
  expect_error(hints_of(transposed(gradient), system.coordinates),
               "a row for each of the 98 edges");
  expect_error(hints_of(gradient, system.coordinates.component(0)), "2 or 3 axes");
  expect_error(hints_of(gradient, assemble(context, {3, 1}).coordinates), "coordinates of 8 nodes");
  expect_error(
      hints_of(with_changed_values(gradient, [](double) { return 1.0; }), system.coordinates),
      "row 0 of the discrete gradient");
  Vector<double> coordinates = zeros_like(system.coordinates);
  expect_error(hints_of(gradient, coordinates), "length 0");
  fill(coordinates, std::nan(""));
  expect_error(hints_of(gradient, coordinates), "NaN");
}

TEST(HiptmairXu, SolvesTheProblemOfHypresTests) {
  const auto data = test_data();
  if (!data) GTEST_SKIP() << "TERRACE_TEST_DATA is not set";
  const Context context;
  const std::string stem = data->string() + "/matrices/hcurl/ams_";
  const SparseMatrix a = read_matrix(context, stem + "A.mtx");
  const Vector<double> b = ColumnsReader(context, stem + "b.mtx").read();
  SparseSolver solver(a, {},
                      hints_of(read_matrix(context, stem + "G.mtx"),
                               ColumnsReader(context, stem + "coords.mtx").read()));
  Vector<double> x = zeros_like(a);
  // Rounding the solution to double leaves a relative residual near 1e-8.
  const Report report = solver.solve(b, x, {1e-7});
  EXPECT_TRUE(report.converged()) << report.reason;
  EXPECT_LT(report.iterations(), 25);
  EXPECT_LT(length(to_column(b) - to_column(times(a, x))), 1e-7 * norm(b));
}

}  // namespace
}  // namespace terrace::test
