#include <numeric>

#include "support/densities.hpp"
#include "support/host_callbacks.hpp"

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Index> range(Index first, Index end) {
  std::vector<Index> indices(end - first);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

std::vector<Subspace> points(Index size, bool coloured) {
  std::vector<Subspace> subspaces;
  for (Index p = 0; p < size; ++p) {
    subspaces.emplace_back(range(p, p + 1), coloured ? std::optional<int>(p % 2) : std::nullopt);
  }
  return subspaces;
}

std::pair<Report, Values> solve(const Rod& rod, const std::vector<Subspace>& subspaces,
                                const SubspaceOptions& options = {}, const Stopping& stopping = {},
                                bool with_hessian = true) {
  CallbackObjective objective(Context(), {rod.callbacks(with_hessian)});
  Vector<double> u = zeros_like(objective);
  const Report report = minimize_by_subspaces(objective, subspaces, u, options, stopping);
  return {report, read_flat(u)};
}

// Newton's method on one unknown.
double minimizer_at(const Rod& rod, Values u, Index p) {
  Values gradient(rod.size);
  Values unit(rod.size);
  unit[p] = 1;
  for (int step = 0; step < 30; ++step) {
    rod(u, gradient);
    u[p] -= gradient[p] / rod.hessian_times(u, unit)[p];
  }
  return u[p];
}

TEST(SubspaceCorrection, OnPointsIsNonlinearGaussSeidelOrJacobi) {
  const Rod rod{7, 30, 5};
  for (const bool coloured : {false, true}) {
    const auto order = coloured ? std::vector<Index>{0, 2, 4, 6, 1, 3, 5} : range(0, 7);
    Values successive(7);
    Values parallel(7);
    for (int sweep = 0; sweep < 3; ++sweep) {
      const Values old = parallel;
      for (const Index p : order) {
        successive[p] = minimizer_at(rod, successive, p);
        parallel[p] += (minimizer_at(rod, old, p) - old[p]) / (coloured ? 2 : 7);
      }
    }
    for (const auto& [way, expected] : {std::pair(CorrectionOrder::successive, successive),
                                        std::pair(CorrectionOrder::parallel, parallel)}) {
      const auto [report, u] = solve(rod, points(7, coloured), {way, {}, 1e-12}, {1e-14, 0, 3});
      EXPECT_LT(relative_error(u, expected), 1e-10) << coloured;
      EXPECT_EQ(report.levels.size(), coloured ? 3 : 8);
    }
  }
}

TEST(SubspaceCorrection, ContractsAtTheClassicalRates) {
  const Rod rod{9, 0};
  const double jacobi = std::cos(math::kPi / 10);
  for (const auto& [order, rate] : {std::pair(CorrectionOrder::successive, jacobi * jacobi),
                                    std::pair(CorrectionOrder::parallel, (1 + jacobi) / 2)}) {
    const auto history =
        solve(rod, points(9, true), {order, {}, 1e-8}, {1e-12, 0, 60}).first.history;
    EXPECT_NEAR(history[60].norm / history[59].norm, rate, 1e-5);
  }
}

// Blocks of 12 that overlap by 4, and the span of the hats on every eighth point.
std::vector<Subspace> two_level_schwarz(Index size) {
  std::vector<Subspace> subspaces;
  for (Index first = 0; first < size; first += 8) {
    subspaces.emplace_back(range(std::max<Index>(first - 2, 0), std::min(first + 10, size)),
                           first / 8 % 2);
  }
  const auto hat = [](std::size_t p, std::size_t j) {
    return std::max(0.0, 1 - std::abs(double(p + 1) / 8 - double(j + 1)));
  };
  const auto times_hats = [hat](Index rows, bool transposed) {
    return host_map([=](const Values& in) {
      Values out(rows);
      for (std::size_t i = 0; i < out.size(); ++i) {
        for (std::size_t j = 0; j < in.size(); ++j)
          out[i] += (transposed ? hat(j, i) : hat(i, j)) * in[j];
      }
      return out;
    });
  };
  subspaces.emplace_back(
      TransferCallbacks{size, size / 8, times_hats(size, false), times_hats(size / 8, true)});
  return subspaces;
}

TEST(SubspaceCorrection, ACoarseSpaceMakesTheRateIndependentOfTheMesh) {
  for (const auto order : {CorrectionOrder::successive, CorrectionOrder::parallel}) {
    for (const bool with_hessian : {true, false}) {
      for (const Index size : {31, 127}) {
        const auto [report, u] =
            solve(Rod{size}, two_level_schwarz(size), {order}, {}, with_hessian);
        EXPECT_TRUE(ended(report, Status::converged, order == CorrectionOrder::parallel ? 80 : 12))
            << size << with_hessian;
        EXPECT_LE(Rod{size}.relative_gradient(u), 1.01e-8);
      }
    }
  }
}

TEST(SubspaceCorrection, HalvesADampingThatIsTooLarge) {
  const auto [report, u] = solve(Rod{31}, two_level_schwarz(31), {CorrectionOrder::parallel, 2.0});
  EXPECT_TRUE(ended(report, Status::converged, 200));
  EXPECT_GT(report.levels[0].rejected_steps, 0);
}

TEST(SubspaceCorrection, CountsIndicesOnAGridInTheCallersOrder) {
  for (const Points& sides : std::vector<Points>{{5, 4}, {4, 5}, {3, 5, 4}}) {
    const Energy energy = semilinear_on(sides);
    const Grid grid = energy.a.grid();
    PointwiseEnergy objective = energy.on(grid);
    Vector<double> u = zeros_like(grid);
    const Report report = minimize_by_subspaces(objective, {{range(3, 11)}}, u);
    EXPECT_TRUE(ended(report, Status::stalled, 60));
    EXPECT_THAT(report.reason, HasSubstr("do not span"));
    const Values values = to_host(grid, u);
    const Values gradient = energy.at(values).gradient;
    for (std::size_t p = 0; p < values.size(); ++p) {
      EXPECT_NEAR(p >= 3 && p < 11 ? gradient[p] : values[p], 0, 1e-7) << p;
    }
  }
}

TEST(SubspaceCorrection, NamesWhatIsWrong) {
  const auto expect_error = [](const char* message, const std::vector<Subspace>& subspaces,
                               const SubspaceOptions& options = {}) {
    EXPECT_THAT([&] { solve(Rod{7}, subspaces, options); },
                ThrowsMessage<Error>(HasSubstr(message)));
  };
  expect_error("at least one", {});
  expect_error("subspace 1 has no indices", {{range(0, 7)}, {range(0, 0)}});
  expect_error("subspace 0 has the index 7, outside", {{range(0, 8)}});
  expect_error("colour 5 has the index 3 twice", {{range(0, 4), 5}, {range(3, 7), 5}});
  expect_error("prolongs to 9 entries", {{line_transfer(4)}});
  expect_error("parallel order only", {{range(0, 7)}}, {CorrectionOrder::successive, 0.5});
}

}  // namespace
}  // namespace terrace::test
