#include <kernels/support/fixtures.hpp>
#include <terrace/kernels/energy/density.hpp>

namespace terrace::test {
namespace {

template <class T>
math::Jet<T, 2> variable(int number, double value) {
  math::Jet<T, 2> x(value);
  x.firsts.use(number) = 1;
  return x;
}

// The value, both first derivatives, and the second ones xx, xy and yy.
template <class T>
Values entries(const math::Jet<T, 2>& w) {
  return {w.value,
          w.firsts[0].value,
          w.firsts[1].value,
          w.seconds[w.pair(0, 0)].value,
          w.seconds[w.pair(0, 1)].value,
          w.seconds[w.pair(1, 1)].value};
}

// The function's arguments have second derivatives of their own, which tests the chain rule.
template <class Function>
void expect_differences(const char* name, const Function& function) {
  const auto composed = [&](auto x, auto y) { return function(x * y + 0.25, x - y * y); };
  Random random;
  for (int n = 0; n < 20; ++n) {
    const double x = random.number(0.2, 1.2);
    const double y = random.number(0.2, 1.2);
    const long double h = 1e-5;
    const auto f = [&](int i, int j) -> long double { return composed(x + i * h, y + j * h); };
    const std::vector<long double> differences{
        f(0, 0),
        (f(1, 0) - f(-1, 0)) / (2 * h),
        (f(0, 1) - f(0, -1)) / (2 * h),
        (f(1, 0) - 2 * f(0, 0) + f(-1, 0)) / (h * h),
        (f(1, 1) - f(1, -1) - f(-1, 1) + f(-1, -1)) / (4 * h * h),
        (f(0, 1) - 2 * f(0, 0) + f(0, -1)) / (h * h)};
    const Values expected(differences.begin(), differences.end());
    EXPECT_TRUE(are_close(entries(composed(variable<double>(0, x), variable<double>(1, y))),
                          expected, 1e-7))
        << name << " at " << x << ", " << y;
    EXPECT_TRUE(
        are_close(entries(composed(variable<float>(0, x), variable<float>(1, y))), expected, 1e-5))
        << name << " in float at " << x << ", " << y;
  }
}

// Jets find their own functions by their namespace.
using std::abs, std::cos, std::cosh, std::exp, std::expm1, std::log, std::log1p, std::pow, std::sin,
    std::sinh, std::sqrt, std::tanh;

#define EXPECT_DIFFERENCES(expression) \
  expect_differences(#expression, [](auto a, auto b) { return expression; })

TEST(Jet, OperatorsMatchDifferences) {
  EXPECT_DIFFERENCES(a * b - b / a + (-a) * (+b));
  EXPECT_DIFFERENCES((2 + a) * (b - 0.5) / 3 + 1.5 / a - (1 - b) * 2.0F);
  EXPECT_DIFFERENCES((a *= a, a += b, b -= a, b /= a + 2, b *= 3, b -= 1));
}

TEST(Jet, FunctionsMatchDifferences) {
  EXPECT_DIFFERENCES(sqrt(a) + exp(b));
  EXPECT_DIFFERENCES(log(a) + expm1(b));
  EXPECT_DIFFERENCES(log1p(a) + tanh(b));
  EXPECT_DIFFERENCES(sin(a) + cos(b));
  EXPECT_DIFFERENCES(sinh(a) + cosh(b));
  EXPECT_DIFFERENCES(pow(a, 1.7) + pow(b, 3) + pow(a, -2) + abs(b));
  EXPECT_DIFFERENCES(pow(a, b) + pow(2.5, b));
}

TEST(Jet, LoopsAndBranchesMatchDifferences) {
  expect_differences("a series that depends on a branch", [](auto a, auto b) {
    decltype(a) sum = 0;
    decltype(a) term = 1;
    for (int n = 1; n < 30 && abs(term) > 1e-20; ++n) {
      term *= (b > 0 ? a : b) / n;
      if (n % 2 == 0 || a <= b) sum += term;
    }
    return sum;
  });
}

TEST(Jet, ComparesByValue) {
  const auto x = variable<double>(0, 2);
  const auto y = variable<double>(1, 2);
  EXPECT_TRUE(x == y && x <= y && x >= y && x < 3 && 3 > x && x != 1);
  EXPECT_FALSE(x != y || x < y || x > y || x >= 3 || 3 <= x || x == 1);
}

TEST(Jet, SelectsOneSideEvenIfTheOtherIsNan) {
  const auto x = variable<double>(0, 2);
  const auto y = variable<double>(1, -3);
  const Values square{4, 4, 0, 2, 0, 0};
  const Values product{-6, -3, 2, 0, 1, 0};
  EXPECT_EQ(entries(select(true, x * x, sqrt(y))), square);
  EXPECT_EQ(entries(select(false, log(y), x * y)), product);
  EXPECT_EQ(entries(select(false, x * y, 7)), (Values{7, 0, 0, 0, 0, 0}));
  EXPECT_EQ(entries(max(x * x, x * y)), square);
  EXPECT_EQ(entries(min(x * x, x * y)), product);
  EXPECT_EQ(entries(max(0.0, x * x)), square);
  EXPECT_EQ(entries(min(x * y, 0)), product);
  EXPECT_EQ(entries(max(y, 1.0)), (Values{1, 0, 0, 0, 0, 0}));
}

// Absent derivatives cost nothing, and need no links in the Hessian.
TEST(Jet, LinearResultsLackSecondDerivatives) {
  const auto x = variable<double>(0, 2);
  EXPECT_FALSE((3 * x - x / 2 + exp(math::Jet<double, 2>(1)) * x).seconds[0].present);
  EXPECT_TRUE((x * x).seconds[0].present);
  EXPECT_FALSE(max(x * x, 0).seconds[2].present);
}

TEST(Jet, PowersAreRightAtZero) {
  const auto x = variable<double>(0, 0);
  const auto y = variable<double>(1, 0);
  EXPECT_EQ(entries(pow(x, 0)), (Values{1, 0, 0, 0, 0, 0}));
  EXPECT_EQ(entries(pow(x, 1)), (Values{0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(entries(pow(x, 2)), (Values{0, 0, 0, 2, 0, 0}));
  EXPECT_EQ(entries(pow(x, 3)), Values(6, 0));
  EXPECT_EQ(entries(pow(x * x + y * y, 1)), (Values{0, 0, 0, 2, 0, 2}));
  EXPECT_EQ(entries(pow(x * x + y * y, 1.5)), Values(6, 0));
  EXPECT_EQ(pow(x, 0.5).value, 0);
  EXPECT_EQ(pow(x, -1).value, kInfinity);
}

TEST(Tensor, ProductsTracesAndDeterminants) {
  const Mat<double, 3, 3> a{{{{2, -1, 3}}, {{4, 5, -2}}, {{1, 7, 6}}}};
  EXPECT_EQ(determinant(a), 183);
  EXPECT_EQ(trace(a), 13);
  EXPECT_EQ(dot(a[0], a[2]), 13);
  EXPECT_EQ(dot(a, a), 145);
  EXPECT_EQ(determinant(Mat<double, 2, 2>{{{{2, -1}}, {{4, 5}}}}), 14);
  EXPECT_EQ(determinant(Mat<double, 1, 1>{{{{3}}}}), 3);
}

}  // namespace
}  // namespace terrace::test
