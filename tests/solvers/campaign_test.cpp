// Random problems, options and units. For a longer campaign, run this test with
// --gtest_repeat=N --gtest_shuffle, which draws new problems each time and prints their seed.

#include <cmath>
#include <random>

#include "support/densities.hpp"

namespace terrace::test {
namespace {

using testing::PrintToString;

class Dice {
 public:
  Dice() : engine_(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0) {}

  unsigned seed() { return engine_(); }
  bool one_in(unsigned n) { return engine_() % n == 0; }
  double power_of_ten(double low, double high) {
    return std::pow(10, low + (high - low) * std::ldexp(engine_(), -32));
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }

  Diffusion box(double max_digits) {
    Diffusion a{Points(pick<std::size_t>({1, 2, 2, 3}))};
    const bool stretched = one_in(3);
    for (Index& side : a.points) {
      side = std::lround(power_of_ten(0, std::min(max_digits / a.points.size(), 2.7)));
      a.lengths.push_back(stretched ? power_of_ten(-1, 1) : 1);
    }
    if (one_in(3)) a.reaction = power_of_ten(-3, 8);
    return a;
  }

  Values field(const Diffusion& a, double size) {
    if (one_in(3)) return a.constant(size);
    const double low = one_in(2) ? 0 : -size;
    return a.random(low, size, seed());
  }

  std::string tolerance() {
    return pick<std::string>({"rtol=1e-3", "", "", "rtol=1e-12", "rtol=0"});
  }

 private:
  std::mt19937 engine_;
};

std::string describe(const Diffusion& a) {
  return join_text(PrintToString(a.points), PrintToString(a.lengths), " diffusion ", a.diffusion,
                   " reaction ", a.reaction, a.coefficient ? " stored " : " ");
}

// These problems all have a solution, so only rounding may keep a solver from the tolerance.
// `norm_bound` is that of the operator or the Hessian.
testing::AssertionResult is_truthful(const Solution& solution, double norm_bound) {
  if (solution.report.status != Status::rounding_limit) return converged(solution);
  const double floor =
      std::numeric_limits<double>::epsilon() * norm_bound * euclidean_norm(solution.x) +
      solution.measured.gradient_noise;
  return testing::AssertionResult(solution.measured.gradient_norm <= 100 * floor)
         << "rounding explains " << floor << ", not " << solution.measured.gradient_norm;
}

double norm_bound(const Diffusion& a) {
  double bound = 0;
  for (std::size_t d = 0; d < a.points.size(); ++d) {
    bound += 4 * std::pow((a.points[d] + 1) / a.lengths[d], 2);
  }
  return a.diffusion * bound + a.reaction;
}

TEST(Campaign, LinearSolvesAreTruthful) {
  const auto all_options =
      combinations({{"cycle", "fmg fmg v w f"},
                    {"smoother", "richardson jacobi gauss-seidel sor sor ssor chebyshev"},
                    {"krylov", "auto none cg"},
                    {"precision", "mixed double"}});
  Dice dice;
  for (int trial = 0; trial < 300; ++trial) {
    Diffusion a = dice.box(4.5);
    a.diffusion = dice.one_in(2) ? 1 : dice.power_of_ten(-100, 100);
    a.reaction *= a.diffusion;
    if (dice.one_in(4)) a.coefficient = [](Position p) { return 1 + 0.6 * std::sin(p.x - p.y); };
    const double size = dice.one_in(2) ? 1 : dice.power_of_ten(-100, 100);
    const Values b = dice.field(a, size);
    const double start_size = dice.one_in(2) ? 0 : size / a.diffusion * dice.power_of_ten(-9, 9);
    const Values start = dice.field(a, start_size);
    std::string options = dice.pick(all_options);
    options += dice.tolerance();
    EXPECT_TRUE(is_truthful(solve_linear(a, b, options, start), norm_bound(a)))
        << describe(a) << options << " b " << size << " start " << start_size;
  }
}

TEST(Campaign, MinimizationsAreTruthful) {
  const auto variants = every_variant();
  const auto details = combinations(
      {{"coarse-start", "true false"}, {"max-levels", "auto auto auto 2 3"}, {"sweeps", "4 4 1"}});
  Dice dice;
  for (int trial = 0; trial < 300; ++trial) {
    const Diffusion a = dice.box(3.5);
    Units units;
    if (dice.one_in(2)) units = {dice.power_of_ten(-30, 30), dice.power_of_ten(-30, 30)};
    const double load = dice.power_of_ten(-8, 2.5);
    const Values source = dice.field(a, load);
    const int kind = dice.pick<int>({0, 1, 2, 3});
    const Energy energy = kind == 0   ? energy_in(units, a, Exponential{}, source)
                          : kind == 1 ? energy_in(units, a, DoubleWell{60}, source)
                          : kind == 2 ? energy_in(units, a, LogBarrier{}, source)
                                      : energy_in(units, a, Pendulum{}, source);
    const double start_size = dice.one_in(2) ? 0 : dice.power_of_ten(-3, kind == 2 ? -0.1 : 1);
    const Values start = dice.field(a, start_size * units.variable);
    std::string options = dice.pick(variants);
    options += dice.pick(details);
    options += dice.tolerance();
    options += " max-iterations=5000";  // A front between two wells may creep for a long time.
    EXPECT_TRUE(is_truthful(solve_nonlinear(energy, options, start), norm_bound(energy.a)))
        << describe(a) << options << " density " << kind << " load " << load << " start "
        << start_size << " units " << units.objective << ", " << units.variable;
  }
}

}  // namespace
}  // namespace terrace::test
