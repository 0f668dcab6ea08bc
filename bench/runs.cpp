#include "runs.hpp"

#include <sched.h>

#include <filesystem>

#include "process.hpp"

namespace terrace::bench {
namespace {

using nlohmann::json;

// A one-level method could take hours.
constexpr int kTimeLimitSeconds = 60;
constexpr int kTimedOut = 124;  // the exit status of `timeout`

std::string beside_this_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).string();
}

std::string core_count() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof(cores), &cores);
  return std::to_string(CPU_COUNT(&cores));
}

}  // namespace

double solve_seconds(const json& result) {
  if (!result.value("converged", false) && result.value("status", "") != "converged")
    return kNotRun;
  return result.at("setup_seconds").get<double>() + result.at("solve_seconds").get<double>();
}

Run best_run(benchmark::State& state, const Words& words, const Repeats& repeats,
             double (*seconds_of)(const json&)) {
  Run best;
  const auto start = std::chrono::steady_clock::now();
  const auto lasted = [&](auto time) { return std::chrono::steady_clock::now() - start >= time; };
  for (int repeat = 0;
       !lasted(repeat < repeats.least_runs ? repeats.enough_time : repeats.least_time); ++repeat) {
    const auto process = run_process(words);
    if (process.status == kTimedOut) {
      best.seconds = kTimeLimitSeconds;
      state.SetLabel("stopped unconverged: the time is a lower bound");
      break;
    }
    const json result = json::parse(process.output, nullptr, false);
    const double seconds = result.is_object() ? seconds_of(result) : kNotRun;
    if (seconds == kNotRun) {
      state.SkipWithError(result.is_object() ? "it did not converge" : "it gave no report");
      return {};
    }
    if (seconds < best.seconds) best = {seconds, process.peak_bytes, result};
  }
  for ([[maybe_unused]] auto _ : state) state.SetIterationTime(best.seconds);
  if (best.result.contains("iterations")) {
    state.counters["solver_iterations"] = best.result.at("iterations").get<double>();
  }
  return best;
}

Words terrace_on_all_cores(const Words& arguments) {
  return joined({"timeout", "--foreground", std::to_string(kTimeLimitSeconds), "env",
                 "OMP_NUM_THREADS=" + core_count(), beside_this_program("terrace")},
                arguments);
}

Words on_all_ranks(const std::string& peer, const Words& arguments) {
  return joined({"env", "-u", "OMP_PROC_BIND", "-u", "OMP_PLACES", "OMP_NUM_THREADS=1",
                 "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                 "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus=1", "mpiexec", "-n", core_count(),
                 beside_this_program(peer)},
                arguments);
}

Words listed_settings(const std::string& peer, const Words& arguments) {
  const std::string program = beside_this_program(peer);
  if (!std::filesystem::exists(program)) return {};
  const json settings =
      json::parse(run_process(joined({program, "--list"}, arguments)).output, nullptr, false);
  return settings.is_array() ? settings.get<Words>() : Words{};
}

void add_benchmark(const std::string& name, const std::function<void(benchmark::State&)>& time) {
  benchmark::RegisterBenchmark(name.c_str(), time)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace terrace::bench
