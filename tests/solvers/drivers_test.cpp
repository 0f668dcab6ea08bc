// What every driver promises, whatever it solves.

#include <variant>

#include "support/densities.hpp"
#include "support/kokkos_tool.hpp"

namespace terrace::test {
namespace {

using testing::Each;
using testing::StartsWith;

struct DriverKind {
  const char* name;
  std::variant<MultigridOptions, MinimizeOptions> options;
};

void PrintTo(const DriverKind& kind, std::ostream* out) { *out << kind.name; }

// One solver, set up once, for A u = g or for the semilinear problem with the same g.
class Driver {
 public:
  explicit Driver(const DriverKind& kind, const Points& points = {45, 38},
                  const Context& context = Context())
      : energy_(semilinear_on(points)),
        grid_(energy_.a.grid(context)),
        b_(from_host(grid_, energy_.source)),
        objective_(energy_.on(grid_)),
        x_(zeros_like(grid_)) {
    if (const auto* options = std::get_if<MultigridOptions>(&kind.options)) {
      linear_.emplace(laplacian(grid_), *options);
      energy_.density = nullptr;
    } else {
      nonlinear_.emplace(objective_, std::get<MinimizeOptions>(kind.options));
    }
  }

  Report solve(const Stopping& stopping = {}, double start = 0) {
    fill(x_, start);
    return linear_ ? linear_->solve(b_, x_, stopping) : nonlinear_->minimize(x_, stopping);
  }

  Values x() const { return to_host(grid_, x_); }
  double true_norm() const { return energy_.at(x()).gradient_norm; }
  double reference() const { return energy_.at(energy_.a.constant(0)).gradient_norm; }

 private:
  Energy energy_;
  Grid grid_;
  Vector<double> b_;
  PointwiseEnergy objective_;
  Vector<double> x_;
  std::optional<Multigrid> linear_;
  std::optional<Minimizer> nonlinear_;
};

Stopping with_monitor(std::function<bool(const Iterate&)> monitor) {
  Stopping stopping{1e-14};
  stopping.monitor = std::move(monitor);
  return stopping;
}

// Large enough for the threads to share the work.
const Points kThreadedBox = {230, 190};

class Drivers : public testing::TestWithParam<DriverKind> {
 protected:
  // Single-level methods would take long there.
  static Points large_box() {
    const auto* options = std::get_if<MinimizeOptions>(&GetParam().options);
    const bool is_krylov = options != nullptr &&
                           (options->method == Method::tr || options->schedule == Schedule::free);
    return is_krylov ? Points{45, 38} : kThreadedBox;
  }
};

TEST_P(Drivers, ReportTheTrueNormAndEveryIterate) {
  Driver driver(GetParam());
  std::vector<double> seen;
  Stopping stopping{1e-6};
  stopping.monitor = [&](const Iterate& iterate) {
    EXPECT_EQ(iterate.iteration, seen.size());
    seen.push_back(iterate.norm);
    return true;
  };
  const Report report = driver.solve(stopping);
  ASSERT_EQ(report.history.size(), seen.size());
  EXPECT_EQ(report.history.back().norm, seen.back());
  EXPECT_NEAR(seen.front() / driver.reference(), 1, 1e-14);
  EXPECT_NEAR(report.relative_norm(), driver.true_norm() / driver.reference(), 1e-14);
  EXPECT_EQ(report.levels.front().name, "45 x 38");
  EXPECT_EQ(report.levels.front().unknowns, 45 * 38);
  EXPECT_EQ(report.levels.front().visits, report.iterations());
}

TEST_P(Drivers, TakeANewToleranceForEachSolve) {
  Driver driver(GetParam());
  for (const Stopping& stopping :
       std::vector<Stopping>{{1e-11}, {1e-2}, {0, 1e-5}, {1e-3, 1e-9}, {1}}) {
    const Report report = driver.solve(stopping);
    const double tolerance = std::max(stopping.rtol * driver.reference(), stopping.atol);
    EXPECT_EQ(report.status, Status::converged);
    EXPECT_LE(driver.true_norm(), 1.01 * tolerance);
    for (int n = 0; n < report.iterations(); ++n) EXPECT_GT(report.history[n].norm, tolerance);
  }
}

TEST_P(Drivers, StopAtTheIterationLimit) {
  Driver driver(GetParam());
  for (const int limit : {2, 1, 0}) {
    const Report report = driver.solve({1e-14, 0, limit});
    EXPECT_EQ(report.status, Status::max_iterations);
    EXPECT_EQ(report.iterations(), limit);
  }
  EXPECT_THAT(driver.x(), Each(0.0));
}

TEST_P(Drivers, KeepTheIterateAtWhichAMonitorStopsOrThrows) {
  Driver driver(GetParam());
  for (const int last : {0, 1, 2}) {
    driver.solve({1e-14, 0, last});
    const Values expected = driver.x();
    const Report report =
        driver.solve(with_monitor([&](const Iterate& now) { return now.iteration < last; }));
    EXPECT_EQ(report.status, Status::interrupted);
    EXPECT_EQ(driver.x(), expected);
    const auto throws = [&](const Iterate& now) {
      return now.iteration < last ? true : throw std::range_error("enough");
    };
    EXPECT_THROW(driver.solve(with_monitor(throws)), std::range_error);
    EXPECT_EQ(driver.x(), expected);
  }
}

TEST_P(Drivers, RepeatBitwiseWhateverCameBefore) {
  Driver driver(GetParam(), large_box());
  driver.solve();
  const Values first = driver.x();
  EXPECT_EQ(driver.solve({}, NAN).status, Status::non_finite);
  EXPECT_TRUE(driver.solve({1e-3}, 9).converged());
  driver.solve();
  EXPECT_TRUE(driver.x() == first);
  Driver another(GetParam(), large_box());
  another.solve();
  EXPECT_TRUE(another.x() == first);
}

TEST_P(Drivers, AllocateNothingInARepeatedSolve) {
  Driver driver(GetParam());
  driver.solve();
  const KokkosTool tool;
  EXPECT_TRUE(driver.solve().converged());
  EXPECT_THAT(tool.allocations, testing::IsEmpty());
  const Driver another(GetParam());
  EXPECT_THAT(tool.allocations, testing::Contains(StartsWith("terrace::")));
}

// Only this traversal launches every kernel through Kokkos, however small.
Context by_points() { return Context(ExecutionSpace(), Traversal::points); }

TEST_P(Drivers, LabelEveryKernel) {
  Driver plain(GetParam(), large_box());
  Driver launching(GetParam(), {12, 9}, by_points());
  const KokkosTool tool;
  plain.solve();
  launching.solve();
  EXPECT_GT(tool.kernels.size(), 4);
  EXPECT_THAT(tool.kernels, Each(StartsWith("terrace::")));
}

TEST_P(Drivers, AgreeInBothTraversals) {
  for (const Points& points : std::vector<Points>{{50}, {21, 18}, {7, 10, 9}}) {
    Driver plain(GetParam(), points);
    Driver other(GetParam(), points, by_points());
    EXPECT_EQ(plain.solve().iterations(), other.solve().iterations());
    EXPECT_LT(relative_error(other.x(), plain.x()), 1e-9);
  }
}

INSTANTIATE_TEST_SUITE_P(
    , Drivers,
    testing::Values(DriverKind{"full_multigrid", MultigridOptions{}},
                    DriverKind{"chebyshev_under_cg", MultigridOptions{CycleKind::v, Krylov::cg,
                                                                      CyclePrecision::only_double,
                                                                      SmootherKind::chebyshev}},
                    DriverKind{"rmtr", MinimizeOptions{}},
                    DriverKind{"second_order_marc",
                               MinimizeOptions{Method::marc, CoarseModelKind::second_order}},
                    DriverKind{
                        "free_galerkin_rmtr",
                        MinimizeOptions{Method::rmtr, CoarseModelKind::galerkin, Schedule::free}},
                    DriverKind{"tr", MinimizeOptions{Method::tr}}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace terrace::test
