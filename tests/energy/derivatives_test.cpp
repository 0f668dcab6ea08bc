#include <energy/support/solves.hpp>
#include <terrace/problems/derivative_check.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

// A stiffened area with a drift, a load and a barrier. It is NaN
// for u > 1.
struct Derived {
  static constexpr int dimension = 2;
  static constexpr int coefficients = 1;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const T& u, const Vec<T, 2>& grad) const {
    return sqrt(1 + dot(grad, grad)) + dot(grad, grad) + u * (grad[0] + 2 * grad[1]) / 4 -
           log(1 - u) / 10 - x.coefficient(0) * u;
  }
};

// The same, with one entry multiplied by `factor`. A first derivative has no `other`.
struct HandWritten {
  static constexpr int dimension = 2;
  static constexpr int coefficients = 1;
  int variable = -1, other = -1;
  double factor = 1;

  KOKKOS_INLINE_FUNCTION Derivatives<2> derivatives(Site x, double u, Vec<double, 2> grad) const {
    using W = Derivatives<2>;
    const double area = math::sqrt(1 + dot(grad, grad));
    const double drift = (grad[0] + 2 * grad[1]) / 4;
    W w(area + dot(grad, grad) + u * drift - math::log(1 - u) / 10 - x.coefficient(0) * u);
    w.first(W::u()) = drift + 0.1 / (1 - u) - x.coefficient(0);
    w.second(W::u(), W::u()) = 0.1 / ((1 - u) * (1 - u));
    for (int i = 0; i < 2; ++i) {
      w.first(W::grad(i)) = grad[i] / area + 2 * grad[i] + u * (i + 1) / 4;
      w.second(W::grad(i), W::u()) = (i + 1) / 4.0;
      for (int j = 0; j <= i; ++j) {
        w.second(W::grad(i), W::grad(j)) =
            (i == j ? 1 / area + 2 : 0) - grad[i] * grad[j] / (area * area * area);
      }
    }
    if (variable >= 0) (other < 0 ? w.first(variable) : w.second(variable, other)) *= factor;
    return w;
  }
};

TEST(DerivativeCheck, AcceptsRightDerivatives) {
  const Grid grid(Context(), {5, 4});
  const auto source = from_host(grid, Random().values(grid.size()));
  for (const StateRange range :
       {StateRange{}, StateRange{-30, 30}, StateRange{-1e-4, 1e-4}, StateRange{0.9, 1.1}}) {
    for (const auto& mismatch : {check_derivatives(grid, HandWritten{}, {source}, range),
                                 check_derivatives(grid, Derived{}, {source}, range)}) {
      EXPECT_FALSE(mismatch) << mismatch->message;
    }
  }
}

TEST(DerivativeCheck, NamesEachWrongEntry) {
  const Grid grid(Context(), {5, 4});
  const auto source = from_host(grid, Random().values(grid.size()));
  const std::string names[] = {"u()", "grad(0)", "grad(1)"};
  for (int variable = 0; variable < 3; ++variable) {
    for (int other = -1; other <= variable; ++other) {
      const std::string entry = other < 0 ? "first(" + names[variable] + ")"
                                          : "second(" + names[other] + ", " + names[variable] + ")";
      for (const double factor : {0.0, -1.0, 1.001, kNan, kInfinity}) {
        const auto mismatch =
            check_derivatives(grid, HandWritten{variable, other, factor}, {source});
        ASSERT_TRUE(mismatch) << entry << " times " << factor;
        EXPECT_EQ(mismatch->entry, entry);
        EXPECT_THAT(mismatch->message, HasSubstr(entry + " is "));
      }
    }
  }
}

struct LacksACoupling {
  static constexpr int dimension = 3;
  static constexpr int components = 2;

  KOKKOS_INLINE_FUNCTION Derivatives<3, 2> derivatives(Site /*x*/, Vec<double, 2> u,
                                                       Mat<double, 2, 3> grad) const {
    using W = Derivatives<3, 2>;
    W w(u[1] * grad[0][2]);
    w.first(W::u(1)) = grad[0][2];
    w.first(W::grad(0, 2)) = u[1];
    return w;
  }
};

// |u|^3, whose third derivative jumps.
struct Cube {
  double second_factor;

  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    return {math::abs(u) * u * u, 3 * math::abs(u) * u, second_factor * math::abs(u)};
  }
};

TEST(DerivativeCheck, ServesComponentsAndPointwiseDensities) {
  const Grid grid(Context(), {3, 2, 2});
  EXPECT_EQ(check_derivatives(grid, LacksACoupling{}).value().entry, "second(grad(0, 2), u(1))");
  EXPECT_FALSE(check_derivatives(grid, Cube{6}));
  EXPECT_EQ(check_derivatives(grid, Cube{3}).value().entry, "second(u(), u())");
}

TEST(DerivativeCheck, MisuseNamesItsCause) {
  const Grid grid(Context(), {5, 4});
  const auto message = [&](const std::vector<Vector<double>>& fields, StateRange range) {
    return error_of([&] { check_derivatives(grid, HandWritten{}, fields, range); });
  };
  EXPECT_THAT(message({}, {}), HasSubstr("declares 1 coefficient"));
  EXPECT_THAT(message({zeros_like(grid)}, {1, 0}), HasSubstr("lowest < highest"));
  EXPECT_THAT(message({zeros_like(grid)}, {2, 3}), HasSubstr("not finite at any state"));
}

TEST(HandWrittenDensity, GivesTheIteratesOfTheDerivedOne) {
  const Grid grid(Context(), {37, 30}, {}, homogeneous("DR PP"));
  const auto source = from_host(grid, Random().values(grid.size(), 0, 6));
  const auto iterates = [&](Energy energy) {
    auto u = zeros_like(grid);
    std::vector<Values> list;
    Stopping stopping;
    stopping.monitor = [&](const Iterate&) { return list.push_back(to_host(grid, u)), true; };
    EXPECT_TRUE(converged(minimize(energy, u, {}, stopping), 15));
    return list;
  };
  const auto derived = iterates(Energy(grid, Derived{}, {source}));
  const auto by_hand = iterates(Energy(grid, HandWritten{}, {source}));
  ASSERT_EQ(derived.size(), by_hand.size());
  for (std::size_t n = 0; n < derived.size(); ++n) {
    EXPECT_TRUE(are_close(by_hand[n], derived[n], 1e-10));
  }
}

TEST(Energy, NanAtTrialPointsShortensTheStep) {
  const Grid grid(Context(), {15, 12});
  // This load would lift the membrane far above the barrier.
  Energy energy(grid, Derived{}, {from_host(grid, Values(grid.size(), 60))});
  Values expected;
  for (const std::string& variant : solver_variants()) {
    auto u = zeros_like(grid);
    EXPECT_TRUE(converged(minimize(energy, u, options_of(variant), {1e-8, 0, 3000}), 3000))
        << variant;
    if (expected.empty()) expected = read_clean(grid, u);
    EXPECT_TRUE(are_close(read_clean(grid, u), expected, 1e-6)) << variant;
  }
  EXPECT_THAT(largest_magnitude(expected), testing::AllOf(testing::Gt(0.99), testing::Lt(1)));

  auto outside = from_host(grid, Values(grid.size(), 2));
  EXPECT_STREQ(to_string(minimize(energy, outside).status), "non_finite");
}

}  // namespace
}  // namespace terrace::test
