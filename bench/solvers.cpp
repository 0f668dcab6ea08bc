// The terrace command beside hypre and PETSc: setup plus solve to 1e-8 on all the cores, best of
// several runs each. Arguments such as poisson:300,211,37 or obstacle:127,127:1023,1023 replace the
// cases.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>

#include "coefficient_files.hpp"
#include "common/coefficients.hpp"
#include "runs.hpp"

namespace {

using namespace terrace::bench;

// Short runs repeat for long enough to outlast a passing disturbance. Long ones need fewer repeats.
constexpr Repeats kRepeats{5, std::chrono::seconds{3}, std::chrono::seconds{15}};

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

void time_peer(benchmark::State& state, Case& shared, const std::string& setting) {
  const Words arguments = {shared.name, "--n", shared.sides, "--setting", setting};
  const Run run = best_run(state, on_all_ranks(shared.problem.peer, arguments), kRepeats);
  shared.best_peer_seconds = std::min(shared.best_peer_seconds, run.seconds);
}

void time_terrace(benchmark::State& state, Case& shared, const std::string& method) {
  Words words = terrace_on_all_cores(shared.problem.command);
  words.insert(words.end(), {"--n", shared.sides, method, "--max-iterations=1000000", "--json"});
  const CoefficientFiles files(shared.name, shared.sides);
  for (const auto& path : files.paths()) words.insert(words.end(), {"--coefficient", path});
  const Run run = best_run(state, words, kRepeats);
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

// The peer's settings come first, so that Terrace's rows can be compared with the best of them.
void add_case(const std::string& name, const std::string& sides) {
  const std::string text = name + ':' + sides;
  const auto run = std::make_shared<Case>(Case{name, problem_named(name), sides});
  for (const auto& setting : listed_settings(run->problem.peer, {name, "--n", sides})) {
    add_benchmark(std::string(text).append("/peer/").append(setting),
                  [run, setting](benchmark::State& state) { time_peer(state, *run, setting); });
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
