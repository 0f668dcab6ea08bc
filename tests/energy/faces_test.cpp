#include <energy/support/solves.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

// u and k are smooth, with period one along each axis, and have no symmetry about the faces.
struct Manufactured {
  int dimension;

  double u(Position p) const { return wave(p, 0.4) + 0.5; }
  double k(Position p) const { return 2 + wave(p, 1.9); }

  double flux(Position p, int axis) const {
    return k(p) * derivative([&](Position q) { return u(q); }, p, axis);
  }
  double source(Position p) const {
    double sum = 0;
    for (int axis = 0; axis < dimension; ++axis) {
      sum -= derivative([&](Position q) { return flux(q, axis); }, p, axis);
    }
    return sum;
  }

  Boundary boundary(const Faces& faces) const {
    return boundary_of(faces, [self = *this](Condition condition, int axis, int side) {
      const auto stiffness = [](Position p) { return 2 + std::sin(2 * math::kPi * (p.x + p.y)); };
      const auto values = [=](Position p) {
        if (condition == Condition::dirichlet) return self.u(p);
        const double held = condition == Condition::robin ? stiffness(p) * self.u(p) : 0;
        return (2 * side - 1) * self.flux(p, axis) + held;
      };
      return Face{condition, values, stiffness};
    });
  }

  double wave(Position p, double phase) const {
    return std::sin(2 * math::kPi * p.x + phase) * std::sin(2 * math::kPi * p.y + 2 * phase) *
           std::sin(2 * math::kPi * p.z + 2.5 * phase);
  }

  template <class Function>
  static double derivative(const Function& function, Position p, int axis) {
    const auto at = [&](double step) {
      return function(Position{p.x + (axis == 0 ? step : 0), p.y + (axis == 1 ? step : 0),
                               p.z + (axis == 2 ? step : 0)});
    };
    return (at(1e-4) - at(-1e-4)) / 2e-4;
  }
};

bool is_singular(const Faces& faces) { return faces.find_first_of("DR") == Faces::npos; }

double manufactured_error(const Faces& faces, const Shape& shape) {
  const Manufactured exact{static_cast<int>(shape.size())};
  const Grid grid(Context(), shape, {}, exact.boundary(faces));
  const Mesh mesh(grid);
  Conduction problem(grid, mesh.tabulate([&](Position p) { return exact.k(p); }),
                     mesh.tabulate([&](Position p) { return exact.source(p); }));
  auto u = zeros_like(grid);
  EXPECT_TRUE(converged(minimize(problem.energy, u), 15));
  Values error = combination(1, read_clean(grid, u), -1,
                             mesh.tabulate([&](Position p) { return exact.u(p); }));
  const double mean = is_singular(faces) ? mean_of(error) : 0;
  for (double& entry : error) entry -= mean;
  return largest_magnitude(error);
}

TEST(Faces, ManufacturedSolutionsAreMetAtSecondOrder) {
  std::vector<Faces> list = face_pairs();
  list.insert(list.end(), {"DD DD", "NN NN", "RR RR", "PP PP", "DN RD", "PP ND", "NR PP", "NN PP",
                           "DN RR PP", "NN NN NN", "PP DR ND"});
  for (const Faces& faces : list) {
    SCOPED_TRACE(faces);
    const std::size_t dimension = (faces.size() + 1) / 3;
    const Shape coarse = dimension == 3 ? Shape{15, 19, 17} : Shape{45, 38, 0};
    Shape shapes[2];
    for (std::size_t axis = 0; axis < dimension; ++axis) {
      // Twice the cells, whose number is that of the points plus this.
      const Faces pair = faces.substr(3 * axis, 2);
      const Index extra = pair == "PP" ? 0 : std::count(pair.begin(), pair.end(), 'D') - 1;
      shapes[0].push_back(coarse[axis]);
      shapes[1].push_back(2 * coarse[axis] + extra);
    }
    EXPECT_GT(manufactured_error(faces, shapes[0]) / manufactured_error(faces, shapes[1]), 3.7);
  }
}

Values trapezoid_weights(const Grid& grid) {
  const Mesh mesh(grid);
  Values weights(grid.size(), 1);
  for (Index n = 0; n < grid.size(); ++n) {
    for (int axis = 0; axis < 3; ++axis) weights[n] *= mesh.axes[axis].weight(mesh.point(n)[axis]);
  }
  return weights;
}

TEST(Faces, EachSourceCountsWithItsTrapezoidWeight) {
  for (int dimension = 1; dimension <= 3; ++dimension) {
    for_each_faced_grid(dimension, [&](const Grid& grid) {
      const auto gradient = [&](double source) {
        Conduction problem(grid, Values(grid.size(), 1), Values(grid.size(), source));
        auto result = zeros_like(grid);
        problem.energy.value_and_gradient(zeros_like(grid), result);
        return to_host(grid, result);
      };
      // Beside an uneven cell, the even corners weigh points differently.
      if (grid.last_gap(0) != 1 || grid.last_gap(1) != 1 || grid.last_gap(2) != 1) return;
      EXPECT_TRUE(
          are_close(combination(1, gradient(0), -1, gradient(1)), trapezoid_weights(grid), 1e-12));
    });
  }
}

// A random source whose integral is zero.
Values balanced_source(const Grid& grid, Random& random) {
  const Values weights = trapezoid_weights(grid);
  Values f = random.values(grid.size());
  const double mean = inner_product(f, weights) / inner_product(Values(f.size(), 1), weights);
  for (double& entry : f) entry -= mean;
  return f;
}

TEST(Faces, IterationsDoNotDependOnTheSize) {
  const std::vector<Shape> shapes{{2},       {3},          {97},        {1025},      {4099},
                                  {2, 2},    {17, 17},     {31, 37},    {66, 50},    {129, 129},
                                  {131, 2},  {3, 257},     {101, 1},    {127, 139},  {9, 9, 9},
                                  {3, 3, 3}, {17, 19, 23}, {33, 2, 35}, {1, 29, 22}, {3, 67, 5}};
  Random random;
  for (const Shape& shape : shapes) {
    for (const Faces faces : {"NN NN NN", "RR RR RR", "PP PP PP", "PP ND RN", "NN PP DN"}) {
      const Grid grid(Context(), shape, {}, homogeneous(faces));
      SCOPED_TRACE(faces + " on " + grid.shape());
      Conduction problem(grid, Values(grid.size(), 1), balanced_source(grid, random));
      auto u = zeros_like(grid);
      EXPECT_TRUE(converged(minimize(problem.energy, u), 12));
      EXPECT_LE(length_of(problem.gradient(read_clean(grid, u))),
                1.1e-8 * length_of(problem.gradient(Values(grid.size()))));
    }
  }
}

TEST(Faces, EveryAwkwardGridIsSolved) {
  Random random;
  for (int dimension = 1; dimension <= 3; ++dimension) {
    for_each_faced_grid(dimension, [&](const Grid& grid) {
      // The faces' fluxes do not balance, so something must hold u.
      bool is_held = false;
      for (int face = 0; face < 6; ++face) {
        const Condition condition = grid.face(face / 2, face % 2).condition;
        is_held |= grid.uses(face / 2) &&
                   (condition == Condition::dirichlet || condition == Condition::robin);
      }
      if (!is_held) return;
      Conduction problem(grid, random.values(grid.size(), 0.5, 2), random.values(grid.size()));
      const Values start = random.values(grid.size());
      auto u = from_host(grid, start);
      EXPECT_TRUE(converged(minimize(problem.energy, u), 20));
      EXPECT_LE(length_of(problem.gradient(read_clean(grid, u))),
                1.1e-8 * length_of(problem.gradient(start)));
    });
  }
}

TEST(Faces, AMinimizerFollowsDataThatChangeBetweenSolves) {
  Random random;
  double time = 0;
  const auto moving = [&](Position p) { return 2 + std::sin(time + 3 * p.x - p.y); };
  const Grid grid(Context(), {30, 25}, {}, boundary_of("DR ND", [&](Condition condition, int, int) {
                    return Face{condition, moving, moving};
                  }));
  const Values zeros(grid.size());
  for (const std::string& variant : solver_variants()) {
    // The levels are chosen at setup, so both start from the same fields.
    Conduction reused(grid, zeros, zeros);
    Minimizer minimizer(reused.energy, options_of(variant));
    for (int solve = 0; solve < 2; ++solve) {
      Conduction fresh(grid, zeros, zeros);
      Minimizer unused(fresh.energy, options_of(variant));
      time += 1;
      for (int n = 0; n < 2; ++n) {
        copy(from_host(grid, random.values(grid.size(), 1, 3)), fresh.fields[n]);
        copy(fresh.fields[n], reused.fields[n]);
      }
      auto u = zeros_like(grid);
      auto expected = zeros_like(grid);
      const Stopping early{1e-8, 0, 4};
      minimizer.minimize(u, early);
      unused.minimize(expected, early);
      EXPECT_TRUE(are_equal(to_host(grid, u), to_host(grid, expected))) << variant;
    }
  }
}

struct Layered {
  static constexpr int dimension = 3;
  Vec<double, 3> conductivity;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, const T& u, const Vec<T, 3>& grad) const {
    T sum = -u;
    unrolled<3>([&](int i) { sum += conductivity[i] / 2 * grad[i] * grad[i]; });
    return sum;
  }
};

TEST(Energy, AnisotropyAlongTheAxesCostsNoIterations) {
  for (const Faces faces : {"DD DD DD", "DN PP RR"}) {
    const Grid grid(Context(), {19, 26, 23}, {}, homogeneous(faces));
    for (int stiff = 1; stiff < 7; ++stiff) {
      Layered density{};
      for (int i = 0; i < 3; ++i) density.conductivity[i] = (stiff >> i & 1) == 1 ? 1000 : 1;
      Energy energy(grid, density);
      auto u = zeros_like(grid);
      EXPECT_TRUE(converged(minimize(energy, u), 12)) << faces << ", stiff axes " << stiff;
    }
  }
}

TEST(SingularProblem, EveryMethodKeepsTheMeanOfTheStart) {
  Random random;
  for (const Faces faces : {"NN NN", "PP NN"}) {
    const Grid grid(Context(), {13, 10}, {}, homogeneous(faces));
    Conduction problem(grid, random.values(grid.size(), 1, 2), balanced_source(grid, random));
    const Values start = random.values(grid.size(), 2, 4);
    for (const std::string& variant : solver_variants()) {
      SCOPED_TRACE(join_text(faces, ", ", variant));
      auto u = from_host(grid, start);
      EXPECT_TRUE(converged(minimize(problem.energy, u, options_of(variant))));
      EXPECT_NEAR(mean_of(to_host(grid, u)), mean_of(start), 1e-9);
      EXPECT_LE(length_of(problem.gradient(to_host(grid, u))),
                1.1e-8 * length_of(problem.gradient(start)));
    }
  }
}

TEST(SingularProblem, SourcesMustBalanceTheFluxes) {
  double outflow = 0.25;
  const Grid grid(Context(), {21, 17}, {}, neumann([&](Position) { return -outflow; }));
  Conduction problem(grid, Values(grid.size(), 1), Values(grid.size(), 1));
  Minimizer minimizer(problem.energy);
  const auto solve = [&] {
    auto u = zeros_like(grid);
    EXPECT_TRUE(converged(minimizer.minimize(u), 10));
  };
  solve();
  outflow = 0.125;
  EXPECT_THAT(error_of(solve), AllOf(HasSubstr("incompatible"), HasSubstr("sum to 0.5")));
  fill(problem.fields[1], 0.5);
  solve();
}

TEST(SingularProblem, ASlightImbalanceIsRemovedAndReported) {
  const Grid grid(Context(), {21, 17}, {}, neumann(-0.25));
  for (const double source : {1.0, 1.001}) {
    Conduction problem(grid, Values(grid.size(), 1), Values(grid.size(), source));
    auto u = zeros_like(grid);
    const Report report = minimize(problem.energy, u);
    EXPECT_TRUE(converged(report, 10));
    EXPECT_EQ(report.reason.find("sources were shifted") != std::string::npos, source != 1);
  }
}

TEST(SingularProblem, ABoundHoldsItInPlace) {
  const Grid grid(Context(), {21, 17}, {}, neumann());
  Conduction problem(grid, Values(grid.size(), 1), Values(grid.size(), -1));
  auto u = from_host(grid, Values(grid.size(), 5));
  EXPECT_TRUE(converged(minimize(problem.energy, u, Bounds(from_host(grid, Values(357, 2))))));
  EXPECT_TRUE(are_close(to_host(grid, u), Values(grid.size(), 2), 1e-7));
}

// The first component is held by a spring, and the second by nothing.
struct HalfHeld {
  static constexpr int dimension = 2;
  static constexpr int components = 2;
  static constexpr int coefficients = 2;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const Vec<T, 2>& u, const Mat<T, 2, 2>& grad) const {
    return dot(grad, grad) / 2.0 + 0.3 * grad[0][0] * grad[1][1] +
           u[0] * (u[0] + grad[1][0] / 2.0 - x.coefficient(0)) - x.coefficient(1) * u[1];
  }
};

TEST(SingularProblem, OneComponentOfTwoMayFloat) {
  Random random;
  const Grid grid(Context(), {19, 24}, {}, homogeneous("NN PP"));
  const HostedDensity density = hosted(HalfHeld{});
  const std::array<Values, 2> sources{random.values(grid.size(), 1, 2),
                                      balanced_source(grid, random)};
  std::vector fields{from_host(grid, sources[0]), from_host(grid, sources[1])};
  Energy energy(grid, density.compiled, fields);
  const Values start = random.values(2 * grid.size(), 2, 4);
  auto u = from_host(grid, start, 2);
  const double mean = mean_of(to_host(grid, u.component(1)));
  EXPECT_TRUE(converged(minimize(energy, u), 15));
  EXPECT_NEAR(mean_of(to_host(grid, u.component(1))), mean, 1e-9);
  EXPECT_LE(length_of(integrate(Mesh(grid), density, sources, read_clean(grid, u)).gradient),
            1.1e-8 * length_of(integrate(Mesh(grid), density, sources, start).gradient));

  fill(fields[1], 1);
  EXPECT_THAT(error_of([&] { minimize(energy, u); }), HasSubstr("nothing holds component 1"));
}

struct Reaction {
  static constexpr int dimension = 1;
  double rate, offset;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const T& u, const Vec<T, 1>& grad) const {
    return (dot(grad, grad) + rate * u * u) / 2 - (x.x * x.x - offset) * u;
  }
};

// -u'' = x^2 - 1/3 has the solution x^2 / 6 - x^4 / 12 + constant.
TEST(SingularProblem, IsFoundWhereARateIsZeroAtRunTime) {
  const Grid grid(Context(), {201}, {}, neumann());
  Energy compatible(grid, Reaction{0, 1.0 / 3});
  auto u = zeros_like(grid);
  EXPECT_TRUE(converged(minimize(compatible, u)));
  const Values values = to_host(grid, u);
  EXPECT_NEAR(values.back() - values.front(), 1.0 / 12, 1e-5);
  Energy incompatible(grid, Reaction{0, 0});
  EXPECT_THAT(error_of([&] { minimize(incompatible, u); }), HasSubstr("incompatible"));
}

struct Undeclared {
  static constexpr int dimension = 1;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const T& u, const Vec<T, 1>& grad) const {
    return dot(grad, grad) - x.coefficient(0) * u;
  }
};

TEST(Energy, AnUndeclaredCoefficientIsNotFinite) {
  Energy energy(Grid(Context(), {9}), Undeclared{});
  auto u = zeros_like(energy);
  EXPECT_EQ(minimize(energy, u).status, Status::non_finite);
}

// Linear in u outside [-1, 1]. Only inside has it mixed second derivatives.
struct Huber {
  static constexpr int dimension = 2;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site /*x*/, const T& u, const Vec<T, 2>& grad) const {
    const T stretch = dot(grad, grad) / 2;
    if (u > 1) return stretch + u - 0.5;
    if (u < -1) return stretch - u - 0.5;
    const T bump = 1 - u * u;
    return stretch + u * u / 2 + bump * bump * grad[0] * grad[1] / 4;
  }
};

TEST(BranchingDensity, LinearPiecesDoNotMakeItSingular) {
  const Grid grid(Context(), {20, 17}, {}, neumann());
  Energy energy(grid, Huber{});
  auto u = from_host(grid, Values(grid.size(), 5));
  EXPECT_TRUE(converged(minimize(energy, u)));
  EXPECT_LT(max_norm(u), 1e-6);
}

TEST(BranchingDensity, TheHessianGrowsWhenABranchNeedsIt) {
  Random random;
  const Grid grid(Context(), {9, 12}, {}, homogeneous("PP RN"));
  Energy energy(grid, Huber{});
  auto result = zeros_like(grid);
  const auto gradient = [&](const Values& u) {
    energy.value_and_gradient(from_host(grid, u), result);
    return read_clean(grid, result);
  };
  for (const double centre : {3.0, 0.0, -3.0}) {
    const Values u = random.values(grid.size(), centre - 0.9, centre + 0.9);
    const Values v = random.values(grid.size());
    gradient(u);
    energy.hessian(from_host(grid, u)).apply(from_host(grid, v), result);
    const Values product = read_clean(grid, result);
    EXPECT_TRUE(are_close(product,
                          combination(5e4, gradient(combination(1, u, 1e-5, v)), -5e4,
                                      gradient(combination(1, u, -1e-5, v))),
                          1e-7));
  }
}

// Its ghosts hold copies, which a solver for Dirichlet faces would take for boundary values.
TEST(Faces, APeriodicFieldIsRefusedOnAGridWithOtherFaces) {
  const Grid strip(Context(), {9, 7}, {}, homogeneous("DD PP"));
  Conduction problem(Grid(strip.context(), {9, 7}), Values(63, 1), Values(63, 1));
  auto u = zeros_like(strip);
  EXPECT_THAT(error_of([&] { minimize(problem.energy, u); }), HasSubstr("periodic in y"));
}

TEST(Energy, OneThatFallsWithoutLimitEndsWithAStatus) {
  for (const char* variant : {"method=rmtr", "method=marc", "method=mgopt", "norm=max"}) {
    // A Robin face of negative stiffness gives way.
    const Grid grid(Context(), {15, 12}, {}, robin(-1, 1));
    Conduction problem(grid, Values(grid.size(), 1), Values(grid.size(), 1));
    auto u = zeros_like(grid);
    EXPECT_STREQ(to_string(minimize(problem.energy, u, options_of(variant)).status), "unbounded")
        << variant;
  }
  const Grid grid(Context(), {15, 12}, {}, neumann());
  Conduction problem(grid, Values(grid.size(), 1), Values(grid.size(), 1));
  auto u = zeros_like(grid);
  EXPECT_STREQ(to_string(minimize(problem.energy, u, Bounds(zeros_like(grid))).status),
               "unbounded");
}

}  // namespace
}  // namespace terrace::test
