#include "support/densities.hpp"

namespace terrace::test {
namespace {

using testing::PrintToString;

// Tells the axes apart.
struct Tilted {
  KOKKOS_INLINE_FUNCTION Density operator()(Position p, double u) const {
    const double c = 100 * (1 + p.x + 2 * p.y + 4 * p.z);
    return {c * u * u * u * u / 4, c * u * u * u, 3 * c * u * u};
  }
};

TEST(PointwiseEnergy, HasTheValueGradientAndHessianOfItsFormula) {
  for (const Diffusion& a :
       {Diffusion{{9}}, Diffusion{{18, 5}, {2, 0.7}, 3, 4}, Diffusion{{4, 9, 6}, {1, 2, 3}}}) {
    SCOPED_TRACE(PrintToString(a.points));
    const Energy energy(a, Tilted{}, a.random(-9, 9));
    const Values u = a.random(-1, 1, 2);
    const Values v = a.random(-1, 1, 3);
    const Grid grid = a.grid();
    PointwiseEnergy objective = energy.on(grid);
    const Vector<double> field = from_host(grid, u);
    Vector<double> result = zeros_like(grid);

    const Measured host = energy.at(u);
    EXPECT_NEAR(objective.value_and_gradient(field, result), host.value, 1e-14 * host.magnitude);
    EXPECT_LT(relative_error(to_host(grid, result), host.gradient), 1e-14);

    const double h = 1e-5;
    const Values change =
        plus(energy.at(plus(u, h, v)).gradient, -1, energy.at(plus(u, -h, v)).gradient);
    objective.hessian(field).apply(from_host(grid, v), result);
    EXPECT_LT(relative_error(to_host(grid, result), scaled_by(0.5 / h, change)), 1e-8);
  }
}

TEST(PointwiseEnergy, CoarsensToAnApproximationOfItself) {
  for (const Points& points : std::vector<Points>{{200}, {63, 80}, {160, 40}, {40, 47, 44}}) {
    const Diffusion a{points, {}, 1, 20};
    const Grid grid = a.grid();
    PointwiseEnergy fine = Energy(a, Tilted{}, a.constant(0)).on(grid);
    const Coarsening next = fine.coarsen().value();
    const Vector<double> u = from_host(grid, semilinear_profile(a));
    Vector<double> fine_gradient = zeros_like(fine);
    Vector<double> y = zeros_like(*next.objective);
    Vector<double> coarse_gradient = zeros_like(y);
    next.transfer->restrict_state(u, y);
    const double value = fine.value_and_gradient(u, fine_gradient);
    EXPECT_NEAR(next.objective->value_and_gradient(y, coarse_gradient), value, 0.03 * value)
        << PrintToString(points);
  }
}

TEST(PointwiseEnergy, FollowsASourceThatChangesBetweenSolves) {
  const Diffusion a{{30, 25}};
  const Grid grid = a.grid();
  Vector<double> source = zeros_like(grid);
  PointwiseEnergy energy = semilinear_energy(grid, source);
  Minimizer minimizer(energy);
  Vector<double> u = zeros_like(grid);
  for (const double load : {40.0, -7.0}) {
    fill(source, load);
    EXPECT_TRUE(minimizer.minimize(u, {0, 1e-8}).converged());
    EXPECT_LT(measure(a, a.constant(load), to_host(grid, u), Exponential{}).gradient_norm, 2e-8);
  }
}

TEST(PointwiseEnergy, RefusesStoredCoefficientsAndAMisfitSource) {
  const Diffusion varying{{8, 8}, {}, 1, 0, [](Position p) { return 1 + p.x; }};
  const Grid grid = varying.grid();
  EXPECT_THROW(PointwiseEnergy(varying.stencil(grid), Tilted{}), Error);
  EXPECT_THROW(PointwiseEnergy(laplacian(grid), Tilted{}, zeros_like(Grid(grid.context(), {8, 9}))),
               Error);
}

TEST(Semilinear, HasTheDocumentedSolutionAndSource) {
  for (const Points& points : std::vector<Points>{{33}, {20, 31}, {9, 12, 7}}) {
    SCOPED_TRACE(PrintToString(points));
    const Energy expected = semilinear_on(points);
    const Values exact = semilinear_profile(expected.a);
    const Grid grid = expected.a.grid();
    EXPECT_LT(relative_error(to_host(grid, semilinear_solution(grid)), exact), 1e-14);
    EXPECT_LT(relative_error(to_host(grid, semilinear_source(grid)), expected.source), 1e-12);

    PointwiseEnergy energy = semilinear_energy(grid, semilinear_source(grid));
    Vector<double> u = zeros_like(grid);
    EXPECT_TRUE(minimize(energy, u).converged());
    EXPECT_LT(relative_error(to_host(grid, u), exact), 1e-7);
  }
}

}  // namespace
}  // namespace terrace::test
