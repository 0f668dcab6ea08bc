#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ranks/grid/cases.hpp>
#include <support/kokkos_tool.hpp>
#include <terrace/terrace.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Solved {
  Vector<double> x;
  Report report;
};

void expect_alike(const Grid& grid, const Solved& found, const Grid& twin, const Solved& expected,
                  int slack = 1) {
  EXPECT_TRUE(found.report.converged()) << found.report.reason;
  EXPECT_NEAR(found.report.iterations(), expected.report.iterations(), slack);
  EXPECT_LE(mismatch(grid, found.x, twin, expected.x), 1e-6);
  EXPECT_EQ(found.report.levels.front().unknowns, expected.x.size());
}

TEST(SolversOnRanks, MultigridTakesTheSameIterations) {
  const SmootherKind smoothers[] = {SmootherKind::sor, SmootherKind::jacobi,
                                    SmootherKind::chebyshev, SmootherKind::ssor};
  const CycleKind cycles[] = {CycleKind::fmg, CycleKind::v, CycleKind::f};
  int number = 0;
  for_each_case(24, Faces::zero, [&](const Grid& grid, const Grid& twin) {
    MultigridOptions options;
    options.smoother = smoothers[number / 2 % 4];
    options.cycle = cycles[number % 3];
    const bool varies = number++ % 2 == 1;
    const auto solve = [&](const Grid& on) {
      Vector<double> x = zeros_like(on);
      const auto a = varies ? diffusion(on, random_field(on, 2, 1, 1, 3)) : laplacian(on, 1, 2);
      return Solved{x, Multigrid(a, options).solve(random_field(on, 1), x)};
    };
    expect_alike(grid, solve(grid), twin, solve(twin));
  });
}

TEST(SolversOnRanks, EnergiesWithAnyFacesTakeTheSameIterations) {
  int number = 0;
  for_each_case(22, Faces::any, [&](const Grid& grid, const Grid& twin) {
    MinimizeOptions options;
    if (number % 3 == 1) options.coarse_model = CoarseModelKind::second_order;
    const bool is_bounded = number++ % 3 == 2;
    const auto solve = [&](const Grid& on) {
      const auto energy = general_energy(on);
      Vector<double> x = zeros_like(*energy);
      Bounds bounds(std::nullopt);
      if (is_bounded) bounds.upper = random_field(on, 5, x.layout().components, 0.05, 0.06);
      return Solved{x, minimize(*energy, x, bounds, options)};
    };
    expect_alike(grid, solve(grid), twin, solve(twin));
  });
}

TEST(SolversOnRanks, EveryMethodFindsTheSameMinimum) {
  const Grid grid(Context(world()), {15, 14});
  const Grid twin(Context(), {15, 14});
  std::vector<MinimizeOptions> methods;
  for (int method = 0; method <= static_cast<int>(Method::ssc); ++method)
    methods.push_back({static_cast<Method>(method)});
  methods.emplace_back().coarse_model = CoarseModelKind::second_order;
  methods.emplace_back().coarse_model = CoarseModelKind::galerkin;
  methods.emplace_back().hessian = HessianKind::differences;
  methods.emplace_back().schedule = Schedule::free;
  methods.emplace_back().norm = StepNorm::max;
  for (const MinimizeOptions& options : methods) {
    SCOPED_TRACE(&options - methods.data());
    const auto solve = [&](const Grid& on) {
      PointwiseEnergy energy = semilinear_energy(on, semilinear_source(on));
      Vector<double> x = zeros_like(on);
      return Solved{x, minimize(energy, x, options)};
    };
    // The many short steps of a first-order method amplify the order of a sum.
    const Solved expected = solve(twin);
    expect_alike(grid, solve(grid), twin, expected, std::max(1, expected.report.iterations() / 10));
  }
}

TEST(SolversOnRanks, CoarseLevelsGatherAndTheReportSaysSo) {
  const Communicator ranks = world({std::nullopt, 200});
  const Grid grid(Context(ranks), {63, 63});
  EXPECT_LE(grid.size(), 63 * (63 / ranks.size() + 2));
  Vector<double> x = zeros_like(grid);
  const Report report = Multigrid(laplacian(grid)).solve(random_field(grid, 1), x);
  EXPECT_EQ(report.ranks, ranks.size());
  EXPECT_EQ(report.levels.front().ranks, ranks.size());
  for (const LevelReport& level : report.levels) {
    EXPECT_EQ(level.ranks, level.unknowns < 400 ? 1 : ranks.size()) << level.name;
  }
  EXPECT_EQ(report.levels.front().traffic.bytes > 0, !ranks.is_alone());
  EXPECT_EQ(report.levels.back().traffic.messages, 0);
  EXPECT_EQ(ranks.maximum(report.solve_seconds), report.solve_seconds);
}

TEST(SolversOnRanks, AToolSeesLabelsAndNoAllocationInASecondSolve) {
  const Grid grid(Context(world()), {31, 31});
  const Vector<double> b = random_field(grid, 1);
  Vector<double> x = zeros_like(grid);
  Multigrid solver(laplacian(grid));
  solver.solve(b, x);
  fill(x, 0);
  const KokkosTool tool;
  EXPECT_TRUE(solver.solve(b, x).converged());
  EXPECT_THAT(tool.allocations, testing::Not(testing::Contains(testing::StartsWith("terrace::"))));
  EXPECT_THAT(tool.kernels, testing::Contains("terrace::smoother::colour"));
  EXPECT_THAT(tool.regions, testing::IsSupersetOf({"terrace::solve", "terrace::level_2"}));
  if (grid.context().ranks().is_alone()) return;
  EXPECT_THAT(tool.regions, testing::IsSupersetOf({"terrace::halo", "terrace::reduction"}));
}

// The sum of (x - rank - 5)^2 / 2 + x^4, where the first rank owns nothing unless it is alone.
ObjectiveCallbacks separable(const Communicator& ranks, const std::function<void()>& on_call) {
  const double target = ranks.rank();
  return {ranks.rank() == 0 && !ranks.is_alone() ? 0 : 3, [=](InputView x, OutputView gradient) {
            on_call();
            const auto in = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
            const auto out = Kokkos::create_mirror_view(gradient);
            double value = 0;
            for (std::size_t n = 0; n < in.size(); ++n) {
              value += std::pow(in(n)-target - 5, 2) / 2 + std::pow(in(n), 4);
              out(n) = in(n)-target - 5 + 4 * std::pow(in(n), 3);
            }
            Kokkos::deep_copy(gradient, out);
            return value;
          }};
}

TEST(SolversOnRanks, AnExceptionInACallbackReachesAllAndTheSolverGoesOn) {
  const Context context(world());
  const Communicator& ranks = context.ranks();
  int calls = 0;
  CallbackObjective objective(context, {separable(ranks, [&] {
                                if (++calls == 3 && ranks.rank() == ranks.size() / 2)
                                  throw std::domain_error("bad mesh");
                              })});
  Minimizer minimizer(objective);
  Vector<double> x = zeros_like(objective);
  EXPECT_THAT([&] { minimizer.minimize(x); }, ThrowsMessage<std::exception>(HasSubstr("bad mesh")));
  EXPECT_TRUE(minimizer.minimize(x).converged());
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x.view());
  for (std::size_t n = 0; n < found.size(); ++n) {
    EXPECT_NEAR(found(n) + 4 * std::pow(found(n), 3), ranks.rank() + 5, 1e-5);
  }
}

TEST(SolversOnRanks, TroubleOnOneRankEndsAll) {
  const Context context(world());
  const Communicator& ranks = context.ranks();
  const bool is_last = ranks.rank() + 1 == ranks.size();
  const Grid grid(context, {31, 31});
  std::vector<double> values(grid.size(), 1);
  if (is_last) values.back() = NAN;
  const Vector<double> spoiled = from_host(grid, values);
  const Vector<double> b = random_field(grid, 1);
  Multigrid solver(laplacian(grid));
  Vector<double> x = zeros_like(grid);
  EXPECT_EQ(solver.solve(spoiled, x).status, Status::non_finite);
  EXPECT_THAT([&] { diffusion(grid, spoiled); },
              ThrowsMessage<Error>(HasSubstr("nan at index [30, 30]")));

  Stopping watched;
  if (is_last) watched.monitor = [](const Iterate& iterate) { return iterate.iteration < 1; };
  EXPECT_EQ(solver.solve(b, x, watched).status, Status::interrupted);
  if (is_last) watched.monitor = [](const Iterate&) -> bool { throw Error("disk full"); };
  EXPECT_THAT([&] { solver.solve(b, x, watched); }, ThrowsMessage<Error>(HasSubstr("disk full")));
  if (!ranks.is_alone()) {
    EXPECT_THAT([&] { Multigrid(laplacian(grid), {is_last ? CycleKind::v : CycleKind::w}); },
                ThrowsMessage<Error>(HasSubstr("same options")));
    PointwiseEnergy energy = semilinear_energy(grid, b);
    EXPECT_THAT([&] { Minimizer(energy, {is_last ? Method::tr : Method::rmtr}); },
                ThrowsMessage<Error>(HasSubstr("same options")));
    EXPECT_THAT([&] { solver.solve(b, x, {is_last ? 1e-3 : 1e-8}); },
                ThrowsMessage<Error>(HasSubstr("same on all ranks")));
  }
  EXPECT_TRUE(solver.solve(b, x).converged());

  const Grid open(context, {31, 31}, {},
                  dirichlet([](Position p) { return p.x + p.y > 1.95 ? NAN : 0; }));
  Vector<double> u = zeros_like(open, 2);
  EXPECT_THAT([&] { minimize(*general_energy(open), u); },
              ThrowsMessage<Error>(HasSubstr("is not finite at")));
}

}  // namespace
}  // namespace terrace::test
