#include <zlib.h>

#include <ranks/support/grids.hpp>
#include <ranks/support/shared_folder.hpp>
#include <terrace/io/checkpoint_file.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/callback_objective.hpp>
#include <terrace/problems/model_problems.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>

namespace terrace::test {
namespace {

using Checkpoint = SharedFolder;

CheckpointOptions writing(const std::filesystem::path& path) { return {path}; }
CheckpointOptions resuming(const std::filesystem::path& path) { return {std::nullopt, path}; }

struct Solved {
  Vector<double> u;
  Report report;
};

Solved solve(const ModelProblem& problem, const MinimizeOptions& options,
             const CheckpointOptions& files, const Stopping& stopping = {}) {
  Vector<double> u = zeros_like(problem.grid, problem.components);
  CheckpointFile checkpoints(problem.grid, files);
  const Bounds bounds = problem.bounds ? problem.bounds() : Bounds(std::nullopt);
  return {u, minimize(*problem.energy(), u, bounds, options, stopping, &checkpoints)};
}

TEST_F(Checkpoint, ResumesOnOtherRanksAsIfUninterrupted) {
  using Make = std::function<ModelProblem(const Context&)>;
  const std::pair<Make, Method> cases[] = {{[](const Context& context) {
                                              return minimal_surface(context, {31, 40});
                                            },
                                            Method::marc},
                                           {[](const Context& context) {
                                              return obstacle(context, {31, 31});
                                            },
                                            Method::rmtr},
                                           {[](const Context& context) {
                                              return elasticity(context, {7, 6, 5});
                                            },
                                            Method::rmtr}};
  for (const auto& [make, method] : cases) {
    const ModelProblem spread = make(context_);
    const ModelProblem alone = make(Context());
    const Solved whole = solve(alone, {method}, {});
    solve(spread, {method}, writing(folder_ / "c"), {1e-8, 0, 3});
    // From all ranks to one, and back.
    const auto own = ranks_.rank() == 0 ? folder_ / "d" : private_ / "d";
    const Report second = solve(alone, {method}, {own, folder_ / "c"}, {1e-8, 0, 4}).report;
    EXPECT_EQ(second.history.size(), 2);
    EXPECT_EQ(second.history.front().iteration, 3);
    EXPECT_NEAR(second.history.front().relative_norm / whole.report.history[3].relative_norm, 1,
                0.05);
    const Solved third = solve(spread, {method}, resuming(folder_ / "d"));
    EXPECT_TRUE(third.report.converged());
    EXPECT_NEAR(third.report.iterations(), whole.report.iterations(), 3);
    EXPECT_LT(mismatch(spread.grid, third.u, alone.grid, whole.u), 1e-5);
  }
}

TEST_F(Checkpoint, CarriesTheRadiusOrTheWeight) {
  const ModelProblem problem = p_laplacian(context_, {15, 15});
  MinimizeOptions region{Method::tr};
  region.initial_radius = 1e-4;
  MinimizeOptions cubic{Method::arc};
  cubic.initial_cubic_weight = 1e6;
  for (const MinimizeOptions& options : {region, cubic}) {
    const Solved whole = solve(problem, options, {}, {0, 0, 6});
    solve(problem, options, writing(folder_ / "c"), {0, 0, 4});
    const Solved resumed = solve(problem, options, resuming(folder_ / "c"), {0, 0, 6});
    EXPECT_NEAR(norm(resumed.u) / norm(whole.u), 1, 1e-9);
  }
}

TEST_F(Checkpoint, IsWrittenIfTheClockOfOneRankSaysSo) {
  CheckpointOptions options = writing(folder_ / "c");
  if (ranks_.rank() == ranks_.size() - 1) options.every_seconds = 0;
  Stopping stopping;
  stopping.monitor = [&](const Iterate& iterate) {
    require(iterate.iteration < 3, "a crash");
    return true;
  };
  const ModelProblem problem = minimal_surface(context_, {20, 20});
  expect_refusal([&] { solve(problem, {}, options, stopping); }, "a crash");
  EXPECT_EQ(solve(problem, {}, resuming(folder_ / "c")).report.history.front().iteration, 2);
}

TEST_F(Checkpoint, HasTheSameBytesOnAnyRanksAndTheUsualCrc) {
  const std::vector<Index> points{9, 14, 6};
  const Grid twin(Context(), points);
  const Grid grid(context_, points, {}, {}, random_part(ranks_, points, 3));
  CheckpointFile(twin, writing(private_ / "c")).save(random_field(twin, 1, 2), {});
  CheckpointFile(grid, writing(folder_ / "c")).save(random_field(grid, 1, 2), {});
  const std::string bytes = read_file(folder_ / "c");
  EXPECT_TRUE(bytes == read_file(private_ / "c"));
  const std::string data = bytes_of(to_host(twin, random_field(twin, 1, 2)));
  EXPECT_TRUE(bytes.substr(bytes.size() - 9 - data.size(), data.size()) == data);
  EXPECT_EQ(std::stoul(bytes.substr(bytes.size() - 9), nullptr, 16),
            crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size()));
}

// The sum of cosh(x - sin(n)) over the entries n, of which this rank has a run.
CallbackObjective sum_of_cosh(const Context& context, Index first, Index count) {
  const auto evaluate = [=](InputView x, OutputView gradient) {
    const auto point = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
    const auto slopes = Kokkos::create_mirror_view(gradient);
    double value = 0;
    for (Index n = 0; n < count; ++n) {
      value += std::cosh(point[n] - std::sin(first + n));
      slopes[n] = std::sinh(point[n] - std::sin(first + n));
    }
    Kokkos::deep_copy(gradient, slopes);
    return value;
  };
  return {context, {{count, evaluate}}};
}

TEST_F(Checkpoint, ResumesAFlatVectorThatIsCutElsewhere) {
  constexpr Index kSize = 50;
  const auto run = [&](const auto& cut, const CheckpointOptions& options, int limit) {
    const Index first = cut(ranks_.rank());
    CallbackObjective objective = sum_of_cosh(context_, first, cut(ranks_.rank() + 1) - first);
    Vector<double> x = zeros_like(objective);
    CheckpointFile checkpoints(context_, options);
    return minimize(objective, x, {}, {1e-8, 0, limit}, &checkpoints);
  };
  const Report first =
      run([&](int rank) { return kSize * rank / ranks_.size(); }, writing(folder_ / "c"), 2);
  const Report second = run([&](int rank) { return rank == ranks_.size() ? kSize : rank / 2; },
                            resuming(folder_ / "c"), 100);
  EXPECT_NEAR(second.history.front().relative_norm, first.relative_norm(), 1e-12);
  EXPECT_TRUE(second.converged());
  EXPECT_NEAR(second.history.back().objective.value_or(0), kSize, 1e-12);
}

TEST_F(Checkpoint, KeepsTheComponentsOfAFlatVectorApart) {
  const Layout layout = Layout::flat(ranks_.rank() + 2).with_components(2);
  const Vector<double> x(context_, layout);
  Vector<double> y(context_, layout);
  Vector<double> second = x.component(1);
  fill(second, 1);
  CheckpointFile file(context_, {folder_ / "c", folder_ / "c"});
  file.save(x, {});
  EXPECT_THAT(read_file(folder_ / "c"), testing::HasSubstr(bytes_of<double>({0, 1, 0, 1})));
  file.restore(y);
  add(1.0, x, -1.0, y, y);
  EXPECT_EQ(norm(y), 0);
}

TEST_F(Checkpoint, IsRefusedWithItsFaultAndLeavesTheStart) {
  const Grid grid(context_, {12, 17});
  CheckpointFile(grid, writing(folder_ / "c")).save(random_field(grid, 1), {});
  const std::string good = read_file(folder_ / "c");
  const auto changed = [&](std::size_t place, char byte) {
    return std::string(good).replace(place, 1, 1, byte);
  };
  const auto expect = [&](const Grid& on, int components, const CheckpointOptions& options,
                          const char* fault) {
    Vector<double> x = zeros_like(on, components);
    expect_refusal([&] { CheckpointFile(on, options).restore(x); }, fault);
    EXPECT_EQ(norm(x), 0);
  };
  const std::pair<std::string, const char*> faults[] = {
      {"", "empty"},
      {good.substr(0, 7), "truncated"},
      {good.substr(0, 60), "truncated"},
      {good.substr(0, good.size() - 1), "truncated"},
      {good + '\n', "too long"},
      {changed(0, 'T'), "not a Terrace checkpoint"},
      {changed(19, '2'), "format version is 2"},
      {changed(good.find("17"), '2'), "header does not match its checksum"},
      {changed(good.size() - 12, static_cast<char>(good[good.size() - 12] ^ 1)), "values do not"}};
  for (const auto& [bytes, fault] : faults) {
    put("bad", bytes);
    expect(grid, 1, resuming(folder_ / "bad"), fault);
  }
  CheckpointOptions options = resuming(folder_ / "c");
  expect(Grid(context_, {17, 12}), 1, options, "shape [12,17], not [17,12]");
  expect(grid, 2, options, "components 1, not 2");
  options.problem = "another";
  expect(grid, 1, options, R"(problem "", not "another")");
  expect(grid, 1, resuming(folder_ / "none"), "No such file");
  Vector<double> field = zeros_like(grid);
  expect_refusal([&] { CheckpointFile(context_, {}).restore(field); }, "needs its Grid");
}

}  // namespace
}  // namespace terrace::test
