#include <kernels/support/fixtures.hpp>
#include <terrace/kernels/grid/pointwise_density.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>

namespace terrace::test {
namespace {

// W = c(x) e^u - u^3, which takes both signs.
template <class T>
struct Reaction {
  KOKKOS_INLINE_FUNCTION BasicDensity<T> operator()(Position p, T u) const {
    const T growth = static_cast<T>(0.1 + p.x - 0.5 * p.y + 0.25 * p.z) * math::exp(u);
    return {growth - u * u * u, growth - 3 * u * u, growth - 6 * u};
  }
};

// W = c u^2 / 2, with c looked up by position. Holding a View, it cannot be held back by a Batch.
template <class T>
struct TabulatedSpring {
  Kokkos::View<const T*, MemorySpace> stiffness;

  KOKKOS_INLINE_FUNCTION BasicDensity<T> operator()(Position p, T u) const {
    const T c = stiffness(p.x < 0.4321 ? 0 : 1);
    return {c * u * u / 2, c * u, c};
  }
};

// Counts its calls: all of them, and those outside the unit box or on a ghost's zero.
template <class T>
struct CallCounter {
  double* counts;

  KOKKOS_INLINE_FUNCTION BasicDensity<T> operator()(Position p, T u) const {
    Kokkos::atomic_add(counts, 1.0);
    if (u == 0 || p.x <= 0 || p.x >= 1 || p.y >= 1 || p.z >= 1) Kokkos::atomic_add(counts + 1, 1.0);
    return {0, 0, 0};
  }
};

template <class T>
struct Logarithm {
  KOKKOS_INLINE_FUNCTION BasicDensity<T> operator()(Position /*p*/, T u) const {
    return {math::log(u), 1 / u, -1 / (u * u)};
  }
};

struct Evaluated {
  Evaluation measures;
  Values gradient, curvature;
};

template <class T>
Evaluated evaluate(const GridEnergy<T>& energy, const Values& u, const Values& previous) {
  const Grid& grid = energy.quadratic.grid;
  auto gradient = poisoned_like<T>(grid);
  auto curvature = poisoned_like<T>(grid);
  const Evaluation measures = evaluate_energy(energy, make_like<T>(grid, u),
                                              make_like<T>(grid, previous), gradient, curvature);
  return {measures, read(gradient), read(curvature)};
}

template <class T, class Function>
GridEnergy<T> random_energy(const Grid& grid, const Function& density, Random& random) {
  GridEnergy<T> energy{random_stencil<T>(grid, Coefficients::constant, random),
                       density_pass<T>(density), 0.75};
  if (random.below(3) > 0) energy.source = random_like<T>(grid, random);
  return energy;
}

// Compares everything that an evaluation gives with the definition of the energy.
template <class T, class HostDensity>
void expect_definition(const GridEnergy<T>& energy, const HostDensity& density, Random& random) {
  const Grid& grid = energy.quadratic.grid;
  const Values u = random.values(grid.size());
  const Values previous = random.values(grid.size());
  const Values source = energy.source ? read(*energy.source) : Values(grid.size());
  const Values a_u = matrix_of(energy.quadratic) * u;
  const Values x = tabulate(grid, [](Position p) { return p.x; });
  const Values y = tabulate(grid, [](Position p) { return p.y; });
  const Values z = tabulate(grid, [](Position p) { return p.z; });
  Values gradient(u.size());
  Values curvature(u.size());
  double value = 0;
  double magnitude = 0;
  for (std::size_t n = 0; n < u.size(); ++n) {
    const Density w = density(Position{x[n], y[n], z[n]}, u[n]);
    for (const double term : {u[n] * a_u[n] / 2, energy.weight * w.value, -source[n] * u[n]}) {
      value += term;
      magnitude += std::abs(term);
    }
    gradient[n] = a_u[n] + energy.weight * w.first - source[n];
    curvature[n] = energy.weight * w.second;
  }

  const auto actual = evaluate(energy, u, previous);
  EXPECT_TRUE(are_close(actual.gradient, gradient, kRounding<T>));
  EXPECT_TRUE(are_close(actual.curvature, curvature, kRounding<T>));
  const double allowed = (kRounding<T> + 1e-12) * magnitude;
  EXPECT_NEAR(actual.measures.value, value, allowed);
  EXPECT_NEAR(actual.measures.magnitude, magnitude, allowed);
  EXPECT_TRUE(is_inner_product(std::pow(actual.measures.gradient_norm, 2), actual.gradient,
                               actual.gradient, 0));
  EXPECT_TRUE(is_inner_product(actual.measures.slope, actual.gradient,
                               combination(1, u, -1, previous), kRounding<T>));
}

template <class T>
class Energies : public testing::Test {};
TYPED_TEST_SUITE(Energies, Precisions);

TYPED_TEST(Energies, MatchTheirDefinition) {
  Random random;
  for_each_grid([&](const Grid& grid) {
    expect_definition(random_energy<TypeParam>(grid, Reaction<TypeParam>{}, random),
                      Reaction<double>{}, random);
  });
}

TYPED_TEST(Energies, DensityMayHoldAView) {
  using T = TypeParam;
  const auto on_host = [](Position p, double u) {
    const double c = p.x < 0.4321 ? 2 : 5;
    return Density{c * u * u / 2, c * u, c};
  };
  Random random;
  for_each_grid([&](const Grid& grid) {
    // Only the energy keeps the table alive.
    const auto energy = random_energy<T>(
        grid, TabulatedSpring<T>{make_vector<T>(grid.context(), Layout::flat(2), {2, 5}).view()},
        random);
    expect_definition(energy, on_host, random);
  });
}

TYPED_TEST(Energies, DensityIsCalledOncePerPointAndNeverOutside) {
  using T = TypeParam;
  Random random;
  for_each_grid([&](const Grid& grid) {
    Vector<double> counts(grid.context(), Layout::flat(2));
    const Values ones(grid.size(), 1);
    evaluate(random_energy<T>(grid, CallCounter<T>{counts.data()}, random), ones, ones);
    EXPECT_EQ(read(counts), (Values{static_cast<double>(grid.size()), 0}));
  });
}

TYPED_TEST(Energies, NanFromOnePointReachesTheValue) {
  Random random;
  for_each_grid([&](const Grid& grid) {
    const auto energy = random_energy<TypeParam>(grid, Logarithm<TypeParam>{}, random);
    Values u(grid.size(), 1);
    EXPECT_TRUE(std::isfinite(evaluate(energy, u, u).measures.value));
    u[random.below(static_cast<int>(u.size()))] = -1;
    EXPECT_TRUE(std::isnan(evaluate(energy, u, u).measures.value));
  });
}

TEST(EnergyDerivatives, MatchFiniteDifferences) {
  constexpr double kStep = 1e-4;
  Random random;
  for_each_grid([&](const Grid& grid) {
    const auto energy = random_energy<double>(grid, Reaction<double>{}, random);
    const Values u = random.values(grid.size());
    const Values direction = random.values(grid.size());
    const auto here = evaluate(energy, u, u);
    const auto ahead = evaluate(energy, combination(1, u, kStep, direction), u);
    const auto behind = evaluate(energy, combination(1, u, -kStep, direction), u);
    EXPECT_NEAR((ahead.measures.value - behind.measures.value) / (2 * kStep),
                inner_product(here.gradient, direction), 1e-7 * grid.size());

    Stencil<double> hessian = energy.quadratic;
    hessian.shifts = make_like<double>(grid, here.curvature);
    auto product = zeros_like(grid);
    apply(hessian, make_like<double>(grid, direction), product);
    EXPECT_TRUE(are_close(read(product),
                          combination(0.5 / kStep, ahead.gradient, -0.5 / kStep, behind.gradient),
                          1e-7));
  });
}

TEST(EnergyMisuse, NeedsConstantCoefficientsAndFieldsOnItsGrid) {
  const Grid grid(Context(), {5, 4});
  GridEnergy<double> energy{laplacian(grid), density_pass<double>(Reaction<double>{})};
  const auto u = zeros_like(grid);
  auto gradient = zeros_like(grid);
  auto curvature = zeros_like(grid);
  auto other = zeros_like(Grid(grid.context(), {5, 5}));
  EXPECT_THROW(evaluate_energy(energy, u, other, gradient, curvature), Error);
  EXPECT_THROW(evaluate_energy(energy, u, u, gradient, other), Error);
  energy.source = other;
  EXPECT_THROW(evaluate_energy(energy, u, u, gradient, curvature), Error);
  energy.source.reset();
  energy.quadratic.shifts = u;
  EXPECT_THROW(evaluate_energy(energy, u, u, gradient, curvature), Error);
}

TEST(EnergyMisuse, OutputsMustNotOverwriteInputsOrEachOther) {
  const Grid grid(Context(), {5, 4});
  const GridEnergy<double> energy{laplacian(grid), density_pass<double>(Reaction<double>{})};
  auto u = zeros_like(grid);
  auto gradient = zeros_like(grid);
  auto curvature = zeros_like(grid);
  EXPECT_THROW(evaluate_energy(energy, u, u, u, curvature), Error);
  EXPECT_THROW(evaluate_energy(energy, u, u, gradient, u), Error);
  EXPECT_THROW(evaluate_energy(energy, u, u, gradient, gradient), Error);
  EXPECT_THROW(evaluate_energy(energy, u, gradient, gradient, curvature), Error);
}

constexpr int kFunctionCount = 10;

// Writes every function of each argument. In a CPU's rows, these are the vector variants.
template <class T>
struct AllFunctions {
  const T* arguments;
  T* results;
  Index count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const detail::Point& p) const {
    const T x = arguments[p.index];
    T* out = results + p.index;
    out[0] = math::exp(x);
    out[count] = math::expm1(x);
    out[2 * count] = math::log(x);
    out[3 * count] = math::log1p(x);
    out[4 * count] = math::sin(x);
    out[5 * count] = math::cos(x);
    out[6 * count] = math::sinh(x);
    out[7 * count] = math::cosh(x);
    out[8 * count] = math::tanh(x);
    out[9 * count] = math::abs(x);
  }
};

template <class T>
bool agrees_within_rounding(double actual, double expected) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= 8 * std::numeric_limits<T>::epsilon() * std::abs(expected);
}

TYPED_TEST(Energies, ElementaryFunctionsMatchTheStandardLibrary) {
  using T = TypeParam;
  Values arguments{0, 1e-20, -1e-7, -1, 1, 1e3, -1e3, kInfinity, -kInfinity, kNan};
  for (const double x : Random().values(200, -20, 20)) arguments.push_back(x);
  const auto count = static_cast<Index>(arguments.size());
  for (const Context& context : contexts()) {
    const auto input = make_vector<T>(context, Layout::flat(count), arguments);
    Vector<T> output(context, Layout::flat(kFunctionCount * count));
    detail::for_each_point<detail::Tail::exact>(
        context, "all functions", input.layout(),
        AllFunctions<T>{input.data(), output.data(), count});
    const Values results = read(output);
    for (Index n = 0; n < count; ++n) {
      const auto x = static_cast<T>(arguments[n]);
      const T expected[kFunctionCount] = {std::exp(x),  std::expm1(x), std::log(x),  std::log1p(x),
                                          std::sin(x),  std::cos(x),   std::sinh(x), std::cosh(x),
                                          std::tanh(x), std::abs(x)};
      for (int f = 0; f < kFunctionCount; ++f) {
        EXPECT_PRED2(agrees_within_rounding<T>, results[f * count + n], expected[f])
            << "function " << f << " of " << x;
      }
    }
  }
}

}  // namespace
}  // namespace terrace::test
