#include <kernels/support/fixtures.hpp>
#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/kernels/math.hpp>

namespace terrace::test {
namespace {

constexpr SmootherKind kAllKinds[] = {SmootherKind::richardson,   SmootherKind::jacobi,
                                      SmootherKind::gauss_seidel, SmootherKind::sor,
                                      SmootherKind::ssor,         SmootherKind::chebyshev};

// Points by colour, ending with the colour of the points whose indices are all odd.
std::vector<Index> colour_order(const Grid& grid, StencilShape shape) {
  std::vector<Index> order;
  for (int colour = 0; colour < 8; ++colour) {
    for (Index n = 0; n < grid.size(); ++n) {
      const auto [i, j, k] = indices_of(grid.layout(), n);
      const int red_or_black = (i + j + k) % 2 == grid.dimension() % 2 ? 1 : 0;
      const int corner = k % 2 + 2 * (i % 2) + 4 * (j % 2);
      if (colour == (shape == StencilShape::star ? red_or_black : corner)) order.push_back(n);
    }
  }
  return order;
}

// A x = b and a start, with the textbook iterations on the explicit matrix.
template <class T>
struct System {
  Stencil<T> stencil;
  Matrix a;
  Values diagonal, b, start;

  System(const Stencil<T>& stencil, Random& random)
      : stencil(stencil),
        a(matrix_of(stencil)),
        diagonal(a.diagonal()),
        b(random.values(a.columns)),
        start(random.values(a.columns)) {}

  Values smoothed(Smoother<T>& smoother, int sweeps, SweepOrder order = SweepOrder::forward) const {
    auto x = make_like<T>(stencil, start);
    smoother.smooth(make_like<T>(stencil, b), x, sweeps, order);
    return read(x);
  }

  Values relaxed_in_order(Values x, const std::vector<Index>& order, double weight) const {
    for (const Index n : order) x[n] += weight * (b[n] - a.row_times(n, x)) / diagonal[n];
    return x;
  }

  Values relaxed_at_once(const Values& x, double plain, double over_diagonal) const {
    Values next = x;
    for (Index n = 0; n < a.columns; ++n) {
      next[n] += (plain + over_diagonal / diagonal[n]) * (b[n] - a.row_times(n, x));
    }
    return next;
  }
};

template <class T>
void for_each_system(const std::function<void(const System<T>&)>& visit) {
  Random random;
  for_each_grid([&](const Grid& grid) {
    for_each_stencil<T>(grid, random, [&](const Stencil<T>& a) { visit(System<T>(a, random)); });
  });
}

// The preconditioner that a smoother defines: its result from a start of zero.
template <class T>
Values precondition(Smoother<T>& smoother, const Values& b, SweepOrder order) {
  auto x = zeros_like<T>(smoother.stencil());
  smoother.smooth(make_like<T>(x, b), x, 2, order);
  return read(x);
}

double chebyshev_polynomial(int degree, double x) {
  return std::abs(x) <= 1
             ? std::cos(degree * std::acos(x))
             : std::pow(x < 0 ? -1 : 1, degree) * std::cosh(degree * std::acosh(std::abs(x)));
}

template <class T>
class Smoothers : public testing::Test {};
TYPED_TEST_SUITE(Smoothers, Precisions);

TYPED_TEST(Smoothers, MulticolourKindsMatchSequentialSweeps) {
  using T = TypeParam;
  for_each_system<T>([](const System<T>& system) {
    const auto forward = colour_order(system.stencil.grid, system.stencil.shape());
    const std::vector<Index> backward(forward.rbegin(), forward.rend());
    const auto two_sweeps = [&](const auto& first, const auto& second, double weight) {
      return system.relaxed_in_order(system.relaxed_in_order(system.start, first, weight), second,
                                     weight);
    };
    Smoother<T> gauss_seidel(system.stencil, SmootherKind::gauss_seidel);
    Smoother<T> sor(system.stencil, SmootherKind::sor, 1.3);
    Smoother<T> ssor(system.stencil, SmootherKind::ssor, 0.8);
    EXPECT_TRUE(
        are_close(system.smoothed(gauss_seidel, 2), two_sweeps(forward, forward, 1), kRounding<T>));
    EXPECT_TRUE(are_close(system.smoothed(sor, 2, SweepOrder::backward),
                          two_sweeps(backward, backward, 1.3), kRounding<T>));
    EXPECT_TRUE(
        are_close(system.smoothed(ssor, 1), two_sweeps(forward, backward, 0.8), kRounding<T>));
  });
}

TYPED_TEST(Smoothers, SimultaneousKindsMatchSequentialSweeps) {
  using T = TypeParam;
  for_each_system<T>([](const System<T>& system) {
    const StencilBounds limits = bounds(system.stencil);
    Smoother<T> richardson(system.stencil, SmootherKind::richardson, 1.1);
    Smoother<T> jacobi(system.stencil, SmootherKind::jacobi, 0.7);
    Values by_richardson = system.start;
    Values by_jacobi = system.start;
    // Odd and even counts end in different buffers.
    for (const int sweeps : {1, 2}) {
      by_richardson = system.relaxed_at_once(by_richardson, 1.1 / limits.norm, 0);
      by_jacobi = system.relaxed_at_once(by_jacobi, 0, 0.7);
      EXPECT_TRUE(are_close(system.smoothed(richardson, sweeps), by_richardson, kRounding<T>));
      EXPECT_TRUE(are_close(system.smoothed(jacobi, sweeps), by_jacobi, kRounding<T>));
    }

    // Chebyshev is Jacobi with the reciprocal roots of its polynomial as weights.
    const double highest = limits.scaled_norm;
    const double lowest = highest / (2 * system.stencil.grid.dimension());
    Values by_roots = system.start;
    for (const double node : {-std::sqrt(0.75), 0.0, std::sqrt(0.75)}) {
      const double root = (highest + lowest + node * (highest - lowest)) / 2;
      by_roots = system.relaxed_at_once(by_roots, 0, 1 / root);
    }
    Smoother<T> chebyshev(system.stencil, SmootherKind::chebyshev);
    EXPECT_TRUE(are_close(system.smoothed(chebyshev, 3), by_roots, kRounding<T>));
  });
}

TYPED_TEST(Smoothers, ChebyshevScalesAnEigenvectorByItsPolynomial) {
  using T = TypeParam;
  constexpr int kSide = 17;
  for (const Context& context : contexts()) {
    for (const int dimension : {1, 2, 3}) {
      const Grid grid(context, Shape(dimension, kSide));
      Smoother<T> smoother(scaled<T>(laplacian(grid), 1), SmootherKind::chebyshev);
      // D^-1 A has its spectrum below 2, and its oscillatory part above 1 / dimension.
      const double centre = 1 + 0.5 / dimension;
      const double radius = 1 - 0.5 / dimension;
      for (const int waves : {1, 8, kSide}) {
        const double frequency = waves * math::kPi;
        const Values mode = tabulate(grid, [&](Position p) {
          return std::sin(frequency * p.x) * (dimension < 2 ? 1 : std::sin(frequency * p.y)) *
                 (dimension < 3 ? 1 : std::sin(frequency * p.z));
        });
        const double eigenvalue = 1 - std::cos(frequency / (kSide + 1));
        for (const int degree : {1, 2, 5}) {
          auto x = make_like<T>(grid, mode);
          smoother.smooth(zeros_like<T>(grid), x, degree);
          const double factor = chebyshev_polynomial(degree, (centre - eigenvalue) / radius) /
                                chebyshev_polynomial(degree, centre / radius);
          EXPECT_TRUE(are_close(read(x), times(factor, mode), 4 * kRounding<T>))
              << describe(grid) << ", " << waves << " waves, degree " << degree;
        }
      }
    }
  }
}

// Conjugate gradients needs this of a cycle's two smoothing phases.
TYPED_TEST(Smoothers, BackwardIsTheAdjointOfForward) {
  using T = TypeParam;
  Random random;
  for (const Context& context : contexts()) {
    for (const Shape& shape : {Shape{37}, Shape{18, 7}, Shape{5, 19, 6}}) {
      const Grid grid(context, shape);
      SCOPED_TRACE(describe(grid));
      const Values u = random.values(grid.size());
      const Values v = random.values(grid.size());
      for_each_stencil<T>(grid, random, [&](const Stencil<T>& a) {
        for (const SmootherKind kind : kAllKinds) {
          SCOPED_TRACE(static_cast<int>(kind));
          Smoother<T> smoother(a, kind);
          const Values forward = precondition(smoother, v, SweepOrder::forward);
          const Values backward = precondition(smoother, u, SweepOrder::backward);
          EXPECT_TRUE(is_inner_product(inner_product(backward, v), u, forward, kRounding<T>));
          if (kind == SmootherKind::gauss_seidel || kind == SmootherKind::sor) continue;
          EXPECT_TRUE(are_equal(precondition(smoother, u, SweepOrder::forward), backward))
              << "the other kinds are symmetric by themselves";
        }
      });
    }
  }
}

TYPED_TEST(Smoothers, DefaultWeightsDampTheErrorAtAnyScale) {
  using T = TypeParam;
  for (const Context& context : contexts()) {
    for (const Shape& shape : {Shape{63}, Shape{31, 31}, Shape{15, 15, 15}}) {
      const Grid grid(context, shape);
      const Values error = Random().values(grid.size());
      const Matrix a = matrix_of(laplacian(grid));
      for (const SmootherKind kind : kAllKinds) {
        SCOPED_TRACE(join_text(describe(grid), ", kind ", static_cast<int>(kind)));
        const auto error_after = [&](int sweeps, double factor) {
          auto x = make_like<T>(grid, error);
          Smoother<T>(scaled<T>(laplacian(grid), factor), kind)
              .smooth(zeros_like<T>(grid), x, sweeps);
          return read(x);
        };
        const Values damped = error_after(3, 1);
        EXPECT_LT(inner_product(damped, a * damped), 0.05 * inner_product(error, a * error));
        EXPECT_TRUE(are_close(error_after(3, 1e-30), damped, kRounding<T>));
        EXPECT_TRUE(are_close(error_after(3, 1e30), damped, kRounding<T>));
        EXPECT_TRUE(are_equal(error_after(0, 1), error));
      }
    }
  }
}

TYPED_TEST(Smoothers, SweepsGoDownhillOnAnIndefiniteStencil) {
  using T = TypeParam;
  Random random;
  for (const Context& context : contexts()) {
    // The diagonal is negative, zero and barely positive.
    for (const double shift : {-9.0, -4.0, -3.99}) {
      const System<T> system(Stencil<T>{Grid(context, {9, 8}), {1, 0, 1}, shift}, random);
      const auto model = [&](const Values& x) {
        return inner_product(x, system.a * x) / 2 - inner_product(system.b, x);
      };
      Smoother<T> smoother(system.stencil, SmootherKind::gauss_seidel);
      EXPECT_LT(model(system.smoothed(smoother, 1)), model(system.start)) << shift;
    }
  }
}

TYPED_TEST(Smoothers, SweepWithoutMomentumIgnoresTheOldIterate) {
  using T = TypeParam;
  Random random;
  for (const Context& context : contexts()) {
    const auto a = random_stencil<T>(Grid(context, {19, 6}), Coefficients::stored_box, random);
    const System<T> system(a, random);
    auto next = poisoned_like<T>(a);
    simultaneous_sweep(a, make_like<T>(a, system.b), make_like<T>(a, system.start), {0.1, 0.4, 0},
                       next);
    EXPECT_TRUE(
        are_close(read(next), system.relaxed_at_once(system.start, 0.1, 0.4), kRounding<T>));
  }
}

TEST(SmootherMisuse, WeightsMustSuitTheKind) {
  const auto a = laplacian(Grid(Context(), {5, 4}));
  for (const double weight : {-0.1, 2.0, kNan}) {
    EXPECT_THROW(Smoother<double>(a, SmootherKind::sor, weight), Error) << weight;
  }
  EXPECT_THROW(Smoother<double>(a, SmootherKind::gauss_seidel, 1.1), Error);
  EXPECT_THROW(Smoother<double>(a, SmootherKind::chebyshev, 1.1), Error);
}

TEST(SmootherMisuse, FieldsMustFitAndDiffer) {
  const Grid grid(Context(), {5, 4});
  auto x = zeros_like(grid);
  auto other = zeros_like(Grid(grid.context(), {5, 5}));
  for (const SmootherKind kind : kAllKinds) {
    SCOPED_TRACE(static_cast<int>(kind));
    Smoother<double> smoother(laplacian(grid), kind);
    EXPECT_THROW(smoother.smooth(other, x, 1), Error);
    EXPECT_THROW(smoother.smooth(x, other, 1), Error);
    EXPECT_THROW(smoother.smooth(x, x, 3), Error);
  }
}

}  // namespace
}  // namespace terrace::test
