#pragma once

#include <benchmark/benchmark.h>

#include <terrace/kernels/context.hpp>
#include <terrace/solvers/progress.hpp>

namespace terrace::bench {

/// The seconds that `work` takes, with a fence on each side.
template <class Work>
double fenced_seconds(const Context& context, const Work& work) {
  context.fence();
  const Stopwatch watch;
  work();
  context.fence();
  return watch.seconds();
}

/// Starts Kokkos, registers the benchmarks and runs those that the arguments select.
template <class Register>
int run_benchmarks(int argc, char** argv, const Register& register_all) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  register_all();
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace terrace::bench
