// The terrace command beside hypre and PETSc: setup plus solve to 1e-8 on all the cores, best of
// several runs each. Arguments such as poisson:300,211,37 or obstacle:127,127:1023,1023 replace the
// cases.

#include <benchmark/benchmark.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>

#include "coefficient_files.hpp"
#include "common/coefficients.hpp"
#include "process.hpp"

namespace {

using nlohmann::json;
using terrace::bench::run_process;
using Words = std::vector<std::string>;

// Short runs repeat for long enough to outlast a passing disturbance. Long ones need fewer repeats.
constexpr int kLeastRuns = 5;
constexpr std::chrono::seconds kLeastTime{3};
constexpr std::chrono::seconds kEnoughTime{15};
// A one-level method could take hours.
constexpr int kTimeLimitSeconds = 60;
constexpr int kTimedOut = 124;  // the exit status of `timeout`
constexpr double kNotRun = std::numeric_limits<double>::infinity();

struct Problem {
  Words command;
  std::string peer;
  Words methods;  // the default first
};

struct Case {
  std::string name;
  Problem problem;
  std::string sides;
  double best_peer_seconds = kNotRun;
  double default_method_seconds = kNotRun;
};

Problem problem_named(const std::string& name) {
  std::map<std::string, Problem> problems = {
      {"poisson", {{"solve", name}, "peer_hypre", {"--cycle=fmg"}}},
      {"semilinear", {{"minimize", name}, "peer_petsc", {"--method=rmtr", "--method=marc"}}}};
  for (const char* membrane : {"obstacle", "minimal-surface"}) {
    problems[membrane] = {
        {"minimize", name}, "peer_petsc", {"--method=rmtr", "--method=marc", "--method=tr"}};
  }
  for (const auto& generator : peers::coefficient_generators()) {
    problems[generator.first] = {{"solve", "diffusion"}, "peer_hypre", {"--cycle=fmg"}};
  }
  if (problems.count(name) != 0) return problems.at(name);
  std::string message = "unknown problem '" + name + "'; choose from:";
  for (const auto& problem : problems) message.append(" ").append(problem.first);
  throw std::invalid_argument(message);
}

std::string beside_this_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).string();
}

std::string core_count() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof(cores), &cores);
  return std::to_string(CPU_COUNT(&cores));
}

struct Run {
  double seconds = kNotRun;
  double peak_bytes = 0;
  json result{};  // null after a time-out
};

// Each run is a new process, so its time includes the first touch of all its memory. A run that
// does not converge has no time.
Run best_run(benchmark::State& state, const Words& words) {
  Run best;
  const auto start = std::chrono::steady_clock::now();
  const auto lasted = [&](auto time) { return std::chrono::steady_clock::now() - start >= time; };
  for (int repeat = 0; !lasted(repeat < kLeastRuns ? kEnoughTime : kLeastTime); ++repeat) {
    const auto process = run_process(words);
    if (process.status == kTimedOut) {
      best.seconds = kTimeLimitSeconds;
      state.SetLabel("stopped unconverged: the time is a lower bound");
      break;
    }
    const json result = json::parse(process.output, nullptr, false);
    if (!result.is_object() ||
        !(result.value("converged", false) || result.value("status", "") == "converged")) {
      state.SkipWithError("it did not converge");
      return {};
    }
    const double seconds =
        result.at("setup_seconds").get<double>() + result.at("solve_seconds").get<double>();
    if (seconds < best.seconds) best = {seconds, process.peak_bytes, result};
  }
  for ([[maybe_unused]] auto _ : state) state.SetIterationTime(best.seconds);
  if (best.result.is_object()) {
    state.counters["solver_iterations"] = best.result.at("iterations").get<double>();
  }
  return best;
}

// A rank per core, since neither peer is threaded.
void time_peer(benchmark::State& state, Case& shared, const std::string& setting) {
  const Run run =
      best_run(state, {"env", "-u", "OMP_PROC_BIND", "-u", "OMP_PLACES", "OMP_NUM_THREADS=1",
                       "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                       "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus=1", "mpiexec", "-n", core_count(),
                       beside_this_program(shared.problem.peer), shared.name, "--n", shared.sides,
                       "--setting", setting});
  shared.best_peer_seconds = std::min(shared.best_peer_seconds, run.seconds);
}

void time_terrace(benchmark::State& state, Case& shared, const std::string& method) {
  Words words = {"timeout",
                 "--foreground",
                 std::to_string(kTimeLimitSeconds),
                 "env",
                 "OMP_NUM_THREADS=" + core_count(),
                 beside_this_program("terrace")};
  words.insert(words.end(), shared.problem.command.begin(), shared.problem.command.end());
  words.insert(words.end(), {"--n", shared.sides, method, "--max-iterations=1000000", "--json"});
  const terrace::bench::CoefficientFiles files(shared.name, shared.sides);
  for (const auto& path : files.paths()) words.insert(words.end(), {"--coefficient", path});
  const Run run = best_run(state, words);
  if (run.seconds == kNotRun) return;
  if (method == shared.problem.methods.front()) {
    shared.default_method_seconds = run.seconds;
  } else if (shared.default_method_seconds < kNotRun) {
    state.counters["times_the_default"] = run.seconds / shared.default_method_seconds;
  }
  if (!run.result.is_object()) return;
  const double unknowns = run.result.at("levels").at(0).at("unknowns");
  state.counters["ns_per_unknown"] = 1e9 * run.seconds / unknowns;
  state.counters["peak_bytes_per_unknown"] = run.peak_bytes / unknowns;
  if (shared.best_peer_seconds < kNotRun)
    state.counters["speedup"] = shared.best_peer_seconds / run.seconds;
}

template <class Time>
void add_benchmark(const std::string& name, const Time& time) {
  benchmark::RegisterBenchmark(name.c_str(), time)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

// The peer's settings come first, so that Terrace's rows can be compared with the best of them.
void add_case(const std::string& name, const std::string& sides) {
  const std::string text = name + ':' + sides;
  const auto run = std::make_shared<Case>(Case{name, problem_named(name), sides});
  const std::string peer = beside_this_program(run->problem.peer);
  if (std::filesystem::exists(peer)) {
    const json settings =
        json::parse(run_process({peer, name, "--list", "--n", sides}).output, nullptr, false);
    for (const auto& setting : settings.is_array() ? settings.get<Words>() : Words{}) {
      add_benchmark(std::string(text).append("/peer/").append(setting),
                    [run, setting](benchmark::State& state) { time_peer(state, *run, setting); });
    }
  }
  for (const std::string& method : run->problem.methods) {
    add_benchmark(text + "/terrace/" + method.substr(method.find('=') + 1),
                  [run, method](benchmark::State& state) { time_terrace(state, *run, method); });
  }
}

void add_cases(const std::string& text) {
  Words parts;
  std::istringstream list(text);
  for (std::string part; std::getline(list, part, ':');) parts.push_back(part);
  const auto lists_sides = [](const std::string& part) { return part.find(',') < part.size(); };
  if (parts.size() < 2 || !std::all_of(parts.begin() + 1, parts.end(), lists_sides)) {
    throw std::invalid_argument("'" + text + "' is not like poisson:255,255,255");
  }
  for (std::size_t n = 1; n < parts.size(); ++n) add_case(parts.front(), parts[n]);
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const Words usual = {"poisson:255,255,255:250,250,250:300,211,37:2047,2047:1999,1999",
                       "semilinear:2047,2047:1999,1999",
                       "diffusion-smooth:200,200,200",
                       "diffusion-jumps:200,200,200",
                       "diffusion-islands:200,200,200",
                       "diffusion-anisotropic:200,200,200",
                       "obstacle:127,127:255,255:511,511:1023,1023",
                       "minimal-surface:127,127:255,255:511,511:1023,1023"};
  for (const std::string& text : argc > 1 ? Words(argv + 1, argv + argc) : usual) add_cases(text);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_solvers: " << error.what() << '\n';
  return 2;
}
