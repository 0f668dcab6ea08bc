#pragma once

// Timing the terrace command and the peers, each run in a process of its own.

#include <benchmark/benchmark.h>

#include <chrono>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace terrace::bench {

using Words = std::vector<std::string>;

inline constexpr double kNotRun = std::numeric_limits<double>::infinity();

/// Runs go on until there are `least_runs` and `least_time` has passed, or `enough_time` has.
struct Repeats {
  int least_runs;
  std::chrono::seconds least_time;
  std::chrono::seconds enough_time;
};

struct Run {
  double seconds = kNotRun;
  double peak_bytes = 0;
  nlohmann::json result{};  // null after a time-out
};

/// Setup plus solve, from a program's report; kNotRun unless it converged.
double solve_seconds(const nlohmann::json& result);

/// Each run is a new process, so its time includes the first touch of all its memory.
Run best_run(benchmark::State& state, const Words& words, const Repeats& repeats,
             double (*seconds_of)(const nlohmann::json&) = solve_seconds);

/// The command line of `terrace`, under a time limit.
Words terrace_on_all_cores(const Words& arguments);

/// The command line of a peer, with a rank per core, since no peer is threaded.
Words on_all_ranks(const std::string& peer, const Words& arguments);

/// None if the peer was not built.
Words listed_settings(const std::string& peer, const Words& arguments);

void add_benchmark(const std::string& name, const std::function<void(benchmark::State&)>& time);

Words joined(Words first, const Words& second);

}  // namespace terrace::bench
