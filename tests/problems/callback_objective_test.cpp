#include "support/host_callbacks.hpp"

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Hierarchy {
  explicit Hierarchy(Rod rod, bool with_hessian = true) : levels{rod.callbacks(with_hessian)} {
    while (rod.size > 1) {
      rod.size /= 2;
      levels.push_back(rod.callbacks(with_hessian));
      transfers.push_back(line_transfer(rod.size));
    }
  }
  CallbackObjective objective() const { return {Context(), levels, transfers}; }

  std::vector<ObjectiveCallbacks> levels;
  std::vector<TransferCallbacks> transfers;
};

Report solve(const Rod& rod, const Hierarchy& hierarchy, const MinimizeOptions& options = {}) {
  CallbackObjective objective = hierarchy.objective();
  Vector<double> u = zeros_like(objective);
  Report report = minimize(objective, u, options, {1e-7});
  EXPECT_TRUE(ended(report, Status::converged, 500));
  EXPECT_LE(rod.relative_gradient(read_flat(u)), 1.01e-7);
  return report;
}

TEST(CallbackObjective, IterationsHardlyGrowWithTheMesh) {
  for (const bool with_hessian : {true, false}) {
    for (const bool coarse_objectives : {true, false}) {
      for (const double contrast : {1.0, 1e4}) {
        for (const Index size : {31, 511}) {
          SCOPED_TRACE(join_text(with_hessian, coarse_objectives, " ", contrast, " ", size));
          const Rod rod{size, 1, contrast};
          Hierarchy hierarchy(rod, with_hessian);
          if (!coarse_objectives) hierarchy.levels.resize(1);
          const Report report = solve(rod, hierarchy);
          EXPECT_LE(report.iterations(), 10);
          EXPECT_EQ(report.levels.back().unknowns, 1);
        }
      }
    }
  }
}

TEST(CallbackObjective, KeepsBoundsWhereTheStiffnessVaries) {
  for (const bool with_hessian : {true, false}) {
    const Rod rod{255, 1, 1e4};
    CallbackObjective objective = Hierarchy(rod, with_hessian).objective();
    Vector<double> u = zeros_like(objective);
    Vector<double> upper = zeros_like(objective);
    fill(upper, 0.1);
    EXPECT_TRUE(ended(minimize(objective, u, Bounds(std::nullopt, upper)), Status::converged, 100));
    EXPECT_EQ(max_norm(u), 0.1);
  }
}

TEST(CallbackObjective, ServesEveryMethod) {
  const Rod rod{31};
  for (const bool with_hessian : {true, false}) {
    for (int method = 0; method <= static_cast<int>(Method::ssc); ++method) {
      SCOPED_TRACE(join_text(with_hessian, " ", method));
      solve(rod, Hierarchy(rod, with_hessian), {static_cast<Method>(method)});
    }
  }
}

TEST(CallbackObjective, WorksWithoutTransfers) {
  const Rod rod{15};
  Hierarchy hierarchy(rod, false);
  hierarchy.levels.resize(1);
  hierarchy.transfers.clear();
  EXPECT_EQ(solve(rod, hierarchy).levels.size(), 1);
}

TEST(CallbackObjective, NamesWhatIsWrong) {
  const auto expect_error = [](const char* message, const std::function<void(Hierarchy&)>& spoil) {
    Hierarchy hierarchy(Rod{15});
    spoil(hierarchy);
    EXPECT_THAT([&] { hierarchy.objective(); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  expect_error("0 levels", [](Hierarchy& h) { h.levels.clear(); });
  expect_error("3 levels and 3 transfers", [](Hierarchy& h) { h.levels.pop_back(); });
  expect_error("finest level comes first",
               [](Hierarchy& h) { std::reverse(h.levels.begin(), h.levels.end()); });
  expect_error("transfer 1 has coarse_size 4", [](Hierarchy& h) { ++h.transfers[1].coarse_size; });
  expect_error("level 2 needs value_and_gradient",
               [](Hierarchy& h) { h.levels[2].value_and_gradient = {}; });
  expect_error("all levels or on none", [](Hierarchy& h) { h.levels[1].hessian_product = {}; });
  expect_error("transfer 0 needs both", [](Hierarchy& h) { h.transfers[0].prolong = {}; });
  expect_error("positive number", [](Hierarchy& h) { h.transfers[0].norm = -1; });
  expect_error("transfer 1: restrict_gradient must be the transpose", [](Hierarchy& h) {
    h.transfers[1].restrict_gradient = host_map([](const Values& g) {
      return Values{g[1], g[3], g[5]};
    });
  });
  expect_error("needs restrict_state", [](Hierarchy& h) {
    h.transfers[2].prolong = host_map([](const Values& y) { return Values{-y[0], 0, y[0]}; });
    h.transfers[2].restrict_gradient =
        host_map([](const Values& g) { return Values{g[2] - g[0]}; });
  });
  MinimizeOptions exact;
  exact.hessian = HessianKind::exact;
  EXPECT_THAT([&] { solve(Rod{7}, Hierarchy(Rod{7}, false), exact); },
              ThrowsMessage<Error>(HasSubstr("gradients only")));
}

TEST(CallbackTransfer, EstimatesTheNormAndDerivesAnAverage) {
  const Context context;
  for (const Index size : {1, 5, 200}) {
    const CallbackTransfer transfer(context, line_transfer(size), "transfer");
    // P^T P is tridiagonal, with 1/4, 3/2, 1/4.
    EXPECT_NEAR(transfer.norm(), std::sqrt(1.5 + 0.5 * std::cos(math::kPi / double(size + 1))),
                0.02);
    Vector<double> coarse(context, Layout::flat(size));
    const auto position = [](Position p) { return p.x; };
    transfer.restrict_state(flat_vector(context, Diffusion{{2 * size + 1}}.sampled(position)),
                            coarse);
    EXPECT_LT(relative_error(read_flat(coarse), Diffusion{{size}}.sampled(position)), 1e-14);
  }
}

// A free chain under loads that sum to zero.
TEST(CallbackNullSpace, KeepsTheMeanOfTheStart) {
  const HostFunction chain = [](const Values& x, Values& gradient) {
    double value = x.front() - x.back();
    gradient.front() += 1;
    gradient.back() -= 1;
    for (std::size_t p = 0; p + 1 < x.size(); ++p) {
      const double force = static_cast<double>(p + 1) * (x[p] - x[p + 1]);
      value += force * (x[p] - x[p + 1]) / 2;
      gradient[p] += force;
      gradient[p + 1] -= force;
    }
    return value;
  };
  const Context context;
  ObjectiveCallbacks level = host_callbacks(4, chain, HostProduct());
  level.remove_null_space = [&](const OutputView& direction) {
    Vector<double> wrapped(context, direction);
    remove_mean(wrapped);
  };
  CallbackObjective objective(context, {level});
  Vector<double> x = flat_vector(context, {5, 5, 5, 5});
  EXPECT_TRUE(minimize(objective, x).converged());
  Vector<double> error = flat_vector(context, {47.0 / 12, 59.0 / 12, 65.0 / 12, 69.0 / 12});
  add(1.0, x, -1.0, error, error);
  EXPECT_LT(max_norm(error), 1e-7);
}

}  // namespace
}  // namespace terrace::test
