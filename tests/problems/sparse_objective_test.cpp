#include <algorithm>
#include <cmath>
#include <terrace/kernels/sparse/near_null.hpp>

#include "support/host_callbacks.hpp"
#include "support/mesh_energy.hpp"

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Fixed = MeshEnergy::Fixed;
using Triple = std::array<double, 3>;

constexpr Method kMultilevel[] = {Method::rmtr, Method::marc};

double distance(const Values& a, const Values& b) {
  double most = 0;
  for (std::size_t n = 0; n < a.size(); ++n) {
    if (!(std::abs(a[n] - b[n]) <= most)) most = std::abs(a[n] - b[n]);
  }
  return most;
}

double largest(const Values& a) { return distance(a, Values(a.size())); }

struct Solved {
  Report report;
  Values u;
};

Solved solve(Objective& objective, const MinimizeOptions& options = {}, const Values& start = {}) {
  Vector<double> u = zeros_like(objective);
  if (!start.empty()) write_flat(start, u);
  return {minimize(objective, u, options), read_flat(u)};
}

Solved solve(const MeshEnergy& energy, const MinimizeOptions& options = {},
             const Values& start = {}) {
  SparseObjective objective(energy.matrix(), energy.callbacks());
  return solve(objective, options, start);
}

MeshEnergy film(int cells) { return {cells, power_density(1, 1), uniform_load(3)}; }

MeshEnergy beam(int cells) {
  const auto load = [](double u, double x, double) { return Triple{-0.3 * x * u, -0.3 * x, 0}; };
  return {cells, neo_hookean(), load, 2, Fixed::left};
}

Triple double_well(double u, double /*x*/, double /*y*/) {
  return {100 * (u * u - 1) * (u * u - 1), 400 * u * (u * u - 1), 400 * (3 * u * u - 1)};
}

// Every other stripe has the energy `second`.
GradientDensity striped(const GradientDensity& second, const double& factor) {
  return [second, &factor](const std::array<double, 4>& slopes, double x) {
    Expansion w = power_density(2)(slopes, x);
    const Expansion extra = second(slopes, x);
    const double weight = static_cast<int>(23 * x) % 2 * factor;
    w.value += weight * extra.value;
    for (int a = 0; a < 2; ++a) {
      w.first[a] += weight * extra.first[a];
      for (int b = 0; b < 2; ++b) w.second[a][b] += weight * extra.second[a][b];
    }
    return w;
  };
}

TEST(SparseObjective, ItsHessianIsTheDerivativeOfItsGradient) {
  for (const MeshEnergy& energy : {film(6), beam(5)}) {
    SparseObjective objective(energy.matrix(), energy.callbacks());
    const Values u = energy.sample([](double x, double y, int c) { return 0.2 * x * (y - c); });
    const Values v =
        energy.sample([](double x, double y, int c) { return std::sin(9 * x + y + c); });
    Values ahead = u, behind = u;
    for (int i = 0; i < energy.size(); ++i) {
      ahead[i] += 1e-6 * v[i];
      behind[i] -= 1e-6 * v[i];
    }
    Values expected = energy.gradient(ahead);
    behind = energy.gradient(behind);
    for (int i = 0; i < energy.size(); ++i) expected[i] = (expected[i] - behind[i]) / 2e-6;

    const Vector<double> x = flat_vector(objective.context(), u);
    Vector<double> product = zeros_like(x);
    objective.value_and_gradient(x, product);
    objective.hessian(x).apply(flat_vector(objective.context(), v), product);
    EXPECT_LT(distance(read_flat(product), expected), 1e-7);
  }
}

TEST(SparseObjective, IterationsHardlyGrowWithTheMesh) {
  for (const int cells : {16, 40, 100}) {
    const MeshEnergy energy = film(cells);
    const Values expected = energy.newton(Values(energy.size()));
    for (const Method method : kMultilevel) {
      energy.hessians = 0;
      const auto [report, u] = solve(energy, {method});
      EXPECT_TRUE(ended(report, Status::converged, 14)) << cells;
      EXPECT_LT(distance(u, expected), 1e-8);
      EXPECT_LE(energy.hessians, 7);
      EXPECT_GE(report.levels.size(), 2U);
      EXPECT_EQ(report.levels[0].unknowns, energy.size());
      EXPECT_LE(report.levels.back().unknowns, 40);
      EXPECT_GT(report.levels.back().visits, 0);
    }
  }
}

TEST(SparseObjective, AssemblesAQuadraticOnce) {
  const MeshEnergy energy(40, power_density(2), uniform_load(1));
  EXPECT_TRUE(ended(solve(energy).report, Status::converged, 13));
  EXPECT_EQ(energy.hessians, 1);
}

TEST(SparseObjective, ServesEveryMethod) {
  const MeshEnergy energy = film(16);
  const Values expected = energy.newton(Values(energy.size()));
  std::vector<MinimizeOptions> all{{Method::tr},    {Method::arc}, {Method::mgopt}, {Method::mlgd},
                                   {Method::lbfgs}, {Method::psc}, {Method::ssc}};
  all.push_back({Method::rmtr, CoarseModelKind::first_order});
  all.push_back({Method::rmtr, CoarseModelKind::galerkin, Schedule::free});
  all.push_back({Method::marc, std::nullopt, Schedule::alternating});
  all.emplace_back().hessian = HessianKind::lbfgs;
  all.emplace_back().norm = StepNorm::max;
  for (std::size_t n = 0; n < all.size(); ++n) {
    const auto [report, u] = solve(energy, all[n]);
    EXPECT_TRUE(ended(report, Status::converged, 500)) << n;
    EXPECT_LT(distance(u, expected), 1e-7) << n;
    EXPECT_EQ(report.levels.size() > 1, is_multilevel(all[n].method)) << n;
  }
}

TEST(SparseObjective, FollowsTheAlgebraicOptions) {
  const MeshEnergy energy = film(40);
  SparseObjective classical(energy.matrix(), energy.callbacks(), {AlgebraicCoarsening::classical});
  AlgebraicOptions options;
  options.max_levels = 2;
  SparseObjective shallow(energy.matrix(), energy.callbacks(), options);
  const Report first = solve(classical).report;
  const Report second = solve(shallow).report;
  EXPECT_TRUE(ended(first, Status::converged, 14));
  EXPECT_TRUE(ended(second, Status::converged, 14));
  ASSERT_EQ(second.levels.size(), 2U);
  EXPECT_GT(first.levels.at(1).unknowns, second.levels[1].unknowns);
}

TEST(SparseObjective, WorksWithAThreadPerRow) {
  const MeshEnergy energy = film(24);
  SparseObjective objective(energy.matrix(Context(ExecutionSpace(), Traversal::points)),
                            energy.callbacks());
  const auto [report, u] = solve(objective);
  EXPECT_TRUE(ended(report, Status::converged, 15));
  EXPECT_LT(distance(u, energy.newton(Values(energy.size()))), 1e-8);
}

// At zero the first Hessian vanishes, and the second is diagonal.
TEST(SparseObjective, FindsLevelsAfterADegenerateStart) {
  const auto reaction = [](double u, double, double) { return Triple{u * u / 2 - u, u - 1, 1}; };
  for (const MeshEnergy& energy : {MeshEnergy(48, power_density(4), uniform_load(1)),
                                   MeshEnergy(48, power_density(3), reaction)}) {
    for (const Method method : kMultilevel) {
      const auto [report, u] = solve(energy, {method});
      EXPECT_TRUE(ended(report, Status::converged, 45));
      EXPECT_GE(report.levels.size(), 3U);
      EXPECT_LT(distance(u, energy.newton(u)), 1e-7);
    }
  }
}

// The Hessian is indefinite at the start; on the smallest mesh even its diagonal is negative. The
// reference starts in the well, where it is definite.
TEST(SparseObjective, LeavesTheHumpOfADoubleWell) {
  for (const int cells : {9, 24, 64}) {
    const MeshEnergy energy(cells, power_density(2), double_well);
    const Values expected = energy.newton(Values(energy.size(), 1));
    const Values start = energy.sample([](double x, double, int) { return 0.01 * (1 + x); });
    for (const Method method : kMultilevel) {
      const auto [report, u] = solve(energy, {method}, start);
      EXPECT_TRUE(ended(report, Status::converged, 25)) << cells;
      EXPECT_GE(report.levels.size(), 2U);
      EXPECT_LT(distance(u, expected), 1e-7) << cells;
    }
  }
}

TEST(SparseObjective, TakesBlocksAndRigidBodyModes) {
  for (const int cells : {12, 24, 48}) {
    const MeshEnergy energy = beam(cells);
    const Values expected = energy.newton(Values(energy.size()));
    const SparseMatrix matrix = energy.matrix();
    const Values places = energy.sample([](double x, double y, int c) { return c == 0 ? x : y; });
    Vector<double> coordinates(matrix.context(),
                               Layout::flat(energy.size() / 2).with_components(2));
    for (int axis = 0; axis < 2; ++axis) {
      Values along;
      for (int n = axis; n < energy.size(); n += 2) along.push_back(places[n]);
      Vector<double> part = coordinates.component(axis);
      copy(flat_vector(matrix.context(), along), part);
    }
    AlgebraicOptions blocks;
    blocks.block_size = 2;
    SparseObjective with_modes(matrix, energy.callbacks(), blocks, rigid_body_modes(coordinates));
    SparseObjective without(matrix, energy.callbacks(), blocks);
    for (const Method method : kMultilevel) {
      const auto [report, u] = solve(with_modes, {method});
      EXPECT_TRUE(ended(report, Status::converged, 24)) << cells;
      EXPECT_LT(distance(u, expected), 1e-7);
    }
    EXPECT_TRUE(ended(solve(without).report, Status::converged, 50)) << cells;
  }
}

// For a convex energy, the conditions of first order identify the minimum.
void expect_minimum_within(const MeshEnergy& energy, const Values& lower, const Values& upper,
                           int iterations) {
  SparseCallbacks callbacks = energy.callbacks();
  callbacks.value_and_gradient = [&, evaluate = callbacks.value_and_gradient](
                                     const InputView& x, const OutputView& gradient) {
    const Values u = read_view(x);
    int outside = 0;
    for (int i = 0; i < energy.size(); ++i) outside += u[i] < lower[i] || u[i] > upper[i] ? 1 : 0;
    EXPECT_EQ(outside, 0);
    return evaluate(x, gradient);
  };
  SparseObjective objective(energy.matrix(), callbacks);
  const Bounds bounds(flat_vector(objective.context(), lower),
                      flat_vector(objective.context(), upper));
  for (const Method method : kMultilevel) {
    Vector<double> x = zeros_like(objective);
    EXPECT_TRUE(ended(minimize(objective, x, bounds, {method}), Status::converged, iterations));
    const Values u = read_flat(x);
    Values gradient = energy.gradient(u);
    const double held = largest(gradient);
    for (int i = 0; i < energy.size(); ++i) {
      if (u[i] == (gradient[i] > 0 ? lower[i] : upper[i])) gradient[i] = 0;
    }
    EXPECT_GT(held, 1e-4);
    EXPECT_LT(largest(gradient), 1e-8);
  }
}

TEST(SparseObjective, KeepsBounds) {
  for (const int cells : {16, 64}) {
    const MeshEnergy energy = film(cells);
    const Values dome = energy.sample([](double x, double y, int) {
      return 0.25 - 8 * (std::pow(x - 0.2, 2) + std::pow(y - 0.3, 2));
    });
    const Values roof =
        energy.sample([](double x, double, int) { return x < 0.5 ? HUGE_VAL : 0.15; });
    expect_minimum_within(energy, dome, roof, 25);
  }
  const MeshEnergy energy = beam(24);
  expect_minimum_within(energy, Values(energy.size(), -HUGE_VAL), Values(energy.size(), 0.15), 40);
}

TEST(SparseObjective, ChoosesLevelsAgainOnceTheyAreSlow) {
  double contrast = 0;
  const MeshEnergy energy(64, striped(power_density(2), contrast), uniform_load(1), 1, Fixed::left);
  SparseObjective objective(energy.matrix(), energy.callbacks());
  Minimizer minimizer(objective);
  const auto coarse_size = [&](int iterations) {
    Vector<double> u = zeros_like(objective);
    const Report report = minimizer.minimize(u, {1e-6});
    EXPECT_TRUE(ended(report, Status::converged, iterations)) << contrast;
    EXPECT_LT(distance(read_flat(u), energy.newton(Values(energy.size()))), 1e-6);
    return report.levels.at(1).unknowns;
  };
  const Index first = coarse_size(12);
  contrast = 0.5;
  EXPECT_EQ(coarse_size(12), first);
  contrast = 1e4;
  EXPECT_NE(coarse_size(25), first);
}

TEST(SparseObjective, FollowsAStiffnessThatAppearsDuringTheSolve) {
  const double factor = 1e6;
  const MeshEnergy energy(64, striped(power_density(4), factor), uniform_load(1), 1, Fixed::left);
  const auto [report, u] = solve(energy);
  EXPECT_TRUE(ended(report, Status::converged, 40));
  EXPECT_LT(distance(u, energy.newton(u)), 1e-8);
}

TEST(SparseObjective, SolvesASingularProblemAndNoticesAnUnboundedOne) {
  const MeshEnergy energy(32, power_density(4, 1), uniform_load(0), 1, Fixed::nowhere);
  SparseCallbacks callbacks = energy.callbacks();
  const SparseMatrix matrix = energy.matrix();
  callbacks.remove_null_space = [&](const OutputView& direction) {
    Vector<double> d(matrix.context(), direction);
    remove_mean(d);
  };
  SparseObjective objective(matrix, callbacks);
  const Values start = energy.sample([](double x, double y, int) { return x * y; });
  Vector<double> centred = flat_vector(matrix.context(), start);
  remove_mean(centred);
  const auto [report, u] = solve(objective, {}, read_flat(centred));
  EXPECT_TRUE(ended(report, Status::converged, 20));
  EXPECT_LT(largest(u), 1e-6);

  const auto concave = [](double u, double, double) {
    return Triple{-u - 50 * u * u, -1 - 100 * u, -100};
  };
  EXPECT_EQ(solve(MeshEnergy(24, power_density(2), concave)).report.status, Status::unbounded);
}

// Each row is reversed, and then repeated with the other half of its values.
TEST(SparseObjective, TakesUnsortedAndRepeatedEntries) {
  const MeshEnergy energy = film(24);
  std::vector<Offset> offsets{0}, sources;
  std::vector<int> indices;
  for (int i = 0; i < energy.size(); ++i) {
    for (int half = 0; half < 2; ++half) {
      for (Offset n = energy.offsets[i + 1]; n-- > energy.offsets[i];) {
        sources.push_back(n);
        indices.push_back(energy.indices[n]);
      }
    }
    offsets.push_back(indices.size());
  }
  const auto hessian = [&](const InputView& x, const OutputView& out) {
    Values whole(energy.indices.size()), halves;
    energy.assemble(read_view(x), nullptr, &whole);
    for (const Offset n : sources) halves.push_back(whole[n] / 2);
    write_view(halves, out);
  };
  SparseObjective objective(
      SparseMatrix::from_host(Context(), energy.size(), offsets, indices, Values(indices.size())),
      {energy.callbacks().value_and_gradient, hessian});
  const auto [report, u] = solve(objective);
  EXPECT_TRUE(ended(report, Status::converged, 14));
  EXPECT_LT(distance(u, energy.newton(Values(energy.size()))), 1e-8);
}

TEST(SparseObjective, HandsTheCallbackTheApplicationsClearedValues) {
  const MeshEnergy energy = film(10);
  const SparseMatrix matrix = energy.matrix();
  SparseCallbacks callbacks = energy.callbacks();
  callbacks.hessian = [&, assemble = callbacks.hessian](const InputView& x, const OutputView& out) {
    EXPECT_EQ(out.data(), matrix.values().data());
    EXPECT_EQ(largest(read_view(out)), 0);
    assemble(x, out);
  };
  SparseObjective objective(matrix, callbacks);
  EXPECT_TRUE(solve(objective).report.converged());
  EXPECT_GT(energy.hessians, 1);
}

Report solve_with_altered_entry(const MeshEnergy& energy, double change) {
  SparseCallbacks callbacks = energy.callbacks();
  callbacks.hessian = [=, assemble = callbacks.hessian](const InputView& x, const OutputView& out) {
    assemble(x, out);
    Values values = read_view(out);
    values[1] += change;
    write_view(values, out);
  };
  SparseObjective objective(energy.matrix(), callbacks);
  return solve(objective).report;
}

TEST(SparseObjective, ReportsAFaultyHessian) {
  const Report not_finite = solve_with_altered_entry(film(12), NAN);
  EXPECT_EQ(not_finite.status, Status::non_finite);
  EXPECT_THAT(not_finite.reason, HasSubstr("Hessian is NaN"));
  EXPECT_THAT(solve_with_altered_entry(film(12), 0.1).reason, HasSubstr("not symmetric"));
  EXPECT_THAT(solve_with_altered_entry(film(12), 0).reason, testing::Not(HasSubstr("symmetric")));
}

TEST(SparseObjective, RefusesBadInput) {
  const MeshEnergy energy = film(4);
  const SparseMatrix matrix = energy.matrix();
  const SparseCallbacks good = energy.callbacks();
  const auto refuses = [](const char* text, auto... arguments) {
    EXPECT_THAT([&] { SparseObjective(arguments...).name(); },
                ThrowsMessage<Error>(HasSubstr(text)));
  };
  refuses("needs both", matrix, SparseCallbacks{good.value_and_gradient});
  refuses("needs both", matrix, SparseCallbacks{{}, good.hessian});
  refuses("square", SparseMatrix::from_host(Context(), 2, {0, 1}, {0}, {1}), good);
  refuses("no entries", SparseMatrix::from_host(Context(), 1, {0, 0}, {}, {}), good);
  refuses("both triangles", SparseMatrix::from_host(Context(), 2, {0, 2, 3}, {0, 1, 1}, {1, 1, 1}),
          good);
  AlgebraicOptions options;
  refuses("near-null", matrix, good, options, Vector<double>(matrix.context(), Layout::flat(4)));
  options.max_levels = 0;
  refuses("max_levels", matrix, good, options);
  options.block_size = 2;
  refuses("block size", matrix, good, options);

  SparseObjective objective(matrix, good);
  Vector<double> too_long(matrix.context(), Layout::flat(10));
  EXPECT_THROW(minimize(objective, too_long), Error);
}

}  // namespace
}  // namespace terrace::test
