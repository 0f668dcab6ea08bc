#include <energy/support/quadrature.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

// An Energy with random coefficient fields.
struct RandomEnergy {
  RandomEnergy(const Grid& grid, const HostedDensity& density, Random& random)
      : coefficients{random.values(grid.size(), 0.5, 2), random.values(grid.size())},
        fields{from_host(grid, coefficients[0]), from_host(grid, coefficients[1])},
        energy(grid, density.compiled, fields) {}

  std::array<Values, 2> coefficients;
  std::vector<Vector<double>> fields;
  Energy energy;
};

void expect_quadrature(Objective& energy, const Grid& grid, const HostedDensity& density,
                       const std::array<Values, 2>& coefficients, Random& random) {
  const int components = density.compiled.components;
  const Mesh mesh(grid);
  const Values u = random.values(grid.size() * components);
  const Values v = random.values(grid.size() * components);
  const Integral expected = integrate(mesh, density, coefficients, u);

  const auto field = from_host(grid, u, components);
  const auto direction = from_host(grid, v, components);
  auto result = from_host(grid, Values(u.size(), kNan), components);
  const Evaluation evaluation = energy.evaluate(field, direction, result);
  const Values gradient = read_clean(grid, result);
  EXPECT_NEAR(evaluation.value, expected.value, 1e-11 * expected.magnitude);
  EXPECT_GE(evaluation.magnitude, 0.999 * std::abs(expected.value));
  EXPECT_TRUE(are_close(gradient, expected.gradient, 1e-10));
  EXPECT_TRUE(is_inner_product(std::pow(evaluation.gradient_norm, 2), gradient, gradient, 1e-14));
  EXPECT_TRUE(is_inner_product(evaluation.slope, gradient, combination(1, u, -1, v), 1e-14));
  EXPECT_EQ(evaluation.gradient_error, 0);
  EXPECT_TRUE(are_equal(read_clean(grid, field), u));

  constexpr double kStep = 1e-5;
  const auto gradient_at = [&](double step) {
    return integrate(mesh, density, coefficients, combination(1, u, step, v)).gradient;
  };
  energy.hessian(field).apply(direction, result);
  EXPECT_TRUE(are_close(
      read_clean(grid, result),
      combination(0.5 / kStep, gradient_at(kStep), -0.5 / kStep, gradient_at(-kStep)), 1e-7));
}

void for_each_energy(const std::function<void(const Grid&, const HostedDensity&)>& visit) {
  for (const HostedDensity& density : rich_densities()) {
    SCOPED_TRACE(join_text(density.compiled.components, " components"));
    for_each_faced_grid(density.compiled.dimension,
                        [&](const Grid& grid) { visit(grid, density); });
  }
}

TEST(Energy, MatchesASequentialQuadrature) {
  Random random;
  for_each_energy([&](const Grid& grid, const HostedDensity& density) {
    RandomEnergy problem(grid, density, random);
    expect_quadrature(problem.energy, grid, density, problem.coefficients, random);
  });
}

TEST(Energy, MatchesItAndRepeatsBitwiseWhenSharedAmongThreads) {
  Random random;
  for (const HostedDensity& density : rich_densities()) {
    const Grid grid = large_faced_grid(density.compiled.dimension);
    SCOPED_TRACE(describe(grid));
    RandomEnergy problem(grid, density, random);
    Energy& energy = problem.energy;
    expect_quadrature(energy, grid, density, problem.coefficients, random);

    const int components = density.compiled.components;
    const auto u = from_host(grid, random.values(grid.size() * components), components);
    const auto everything = [&] {
      auto gradient = zeros_like(energy);
      auto product = zeros_like(energy);
      const double value = energy.value_and_gradient(u, gradient);
      energy.hessian(u).apply(gradient, product);
      return std::tuple(value, to_host(grid, gradient), to_host(grid, product));
    };
    const auto first = everything();
    for (int n = 0; n < 3; ++n) EXPECT_TRUE(everything() == first);
  }
}

TEST(Energy, InFloatItIsWithinTheErrorThatItReports) {
  Random random;
  for_each_energy([&](const Grid& grid, const HostedDensity& density) {
    RandomEnergy problem(grid, density, random);
    const int components = density.compiled.components;
    const auto u = from_host(grid, random.values(grid.size() * components), components);
    auto rough = zeros_like(u);
    auto exact = zeros_like(u);
    const Evaluation in_float = problem.energy.evaluate_in_float(u, u, rough).value();
    const Evaluation in_double = problem.energy.evaluate(u, u, exact);
    EXPECT_NEAR(in_float.value, in_double.value, 1e-5 * in_double.magnitude);
    const Values error = combination(1, read_clean(grid, rough), -1, to_host(grid, exact));
    EXPECT_TRUE(are_close(to_host(grid, rough), to_host(grid, exact), 1e-5));
    if (grid.size() < 8) return;  // An estimate holds on average.
    EXPECT_LT(std::sqrt(inner_product(error, error)), 10 * in_float.gradient_error);
    EXPECT_GT(std::sqrt(inner_product(error, error)), 0.01 * in_float.gradient_error);
  });
}

// Visits each level of an energy with its grid and its averaged coefficients.
void for_each_level(
    const std::vector<Coarsening>& levels, Grid grid, std::array<Values, 2> coefficients,
    const std::function<void(Objective&, const Grid&, std::array<Values, 2>&)>& visit) {
  for (const Coarsening& level : levels) {
    AxisFlags axes{};
    for (int axis = 0; axis < 3; ++axis) {
      axes[axis] = level.objective->layout().extent[axis] < grid.extent(axis);
    }
    const GridPair grids(grid, axes);
    for (Values& field : coefficients) field = averaging(grids) * field;
    grid = grids.coarse;
    SCOPED_TRACE(describe(grid));
    visit(*level.objective, grid, coefficients);
  }
  EXPECT_EQ(grid.size(), 1);
}

TEST(Energy, EveryLevelFollowsCoefficientsAndFacesThatChangeBetweenSolves) {
  Random random;
  double time = 0;
  const auto moving = [&](Position p, int a) { return 1 + std::sin(time + p.x - p.y + a) / 2; };
  for (const HostedDensity& density : rich_densities()) {
    for (const Faces faces : {"DR PP ND", "PP NR DD", "DD DD DD"}) {
      SCOPED_TRACE(faces);
      const Shape shapes[] = {{22}, {13, 18}, {6, 11, 7}};
      const Grid grid(Context(), shapes[density.compiled.dimension - 1], {},
                      boundary_of(faces, [&](Condition condition, int, int) {
                        return Face{condition, moving, moving};
                      }));
      RandomEnergy problem(grid, density, random);
      std::vector<Coarsening> levels;
      for (auto next = problem.energy.coarsen(); next; next = levels.back().objective->coarsen()) {
        levels.push_back(std::move(*next));
      }
      for (int solve = 0; solve < 2; ++solve) {
        time += 1;
        problem.coefficients[solve] = random.values(grid.size(), 0.5, 2);
        copy(from_host(grid, problem.coefficients[solve]), problem.fields[solve]);
        problem.energy.begin_solve(zeros_like(problem.energy), false);
        expect_quadrature(problem.energy, grid, density, problem.coefficients, random);
        for_each_level(levels, grid, problem.coefficients,
                       [&](Objective& level, const Grid& coarse, const auto& averages) {
                         expect_quadrature(level, coarse, density, averages, random);
                       });
      }
    }
  }
}

TEST(Energy, ANanInOneEvaluationLeavesNothingBehind) {
  Random random;
  for_each_energy([&](const Grid& grid, const HostedDensity& density) {
    if (grid.size() > 40) return;
    RandomEnergy problem(grid, density, random);
    auto u = zeros_like(problem.energy);
    auto gradient = zeros_like(u);
    fill(u, kNan);
    EXPECT_FALSE(is_finite(problem.energy.evaluate(u, u, gradient)));
    read_clean(grid, gradient);
    expect_quadrature(problem.energy, grid, density, problem.coefficients, random);
  });
}

TEST(EnergyMisuse, NamesItsCause) {
  const Context context;
  const auto& density = rich_densities()[1].compiled;
  const Grid grid(context, {5, 4});
  auto field = zeros_like(grid);
  const auto start = [&](const Grid& on, const std::vector<Vector<double>>& fields) {
    return error_of([&] {
      Energy energy(on, density, fields);
      auto gradient = zeros_like(on);
      energy.value_and_gradient(zeros_like(on), gradient);
    });
  };
  EXPECT_THAT(start(grid, {field}), HasSubstr("declares 2 coefficient fields"));
  EXPECT_THAT(start(Grid(context, {5}), {}), HasSubstr("dimension 2"));
  EXPECT_THAT(start(Grid(context, {4, 5}), {field, field}), HasSubstr("a coefficient field"));
  EXPECT_THAT(start(grid, {field, from_host(grid, Values(20, kNan))}),
              HasSubstr("coefficient field 1 holds NaN"));
  for (const Face& face : {dirichlet(kNan), neumann(kInfinity), robin(kNan)}) {
    Boundary boundary;
    boundary.y_high = face;
    EXPECT_THAT(start(Grid(context, {5, 4}, {}, boundary), {field, field}), HasSubstr("y_high"));
  }
  EXPECT_THAT(error_of([&] {
                Grid(context, {5, 4}, {}, homogeneous("DD PN"));
              }),
              HasSubstr("y_low and y_high must both be periodic"));

  Energy energy(grid, density, {field, field});
  auto pair = zeros_like(grid, 2);
  EXPECT_THROW(energy.value_and_gradient(field, field), Error);
  EXPECT_THROW(energy.value_and_gradient(pair, field), Error);
}

}  // namespace
}  // namespace terrace::test
