#pragma once

#include <algorithm>
#include <limits>
#include <terrace/kernels/vector.hpp>

#include "timing.hpp"

namespace terrace::bench {

inline constexpr Index kTriadSize = Index{1} << 24;

inline void triad(Vector<double>& a, const Vector<double>& b, const Vector<double>& c) {
  const auto out = a.view();
  const auto first = b.view();
  const auto second = c.view();
  Kokkos::parallel_for(
      "triad", Kokkos::RangePolicy<ExecutionSpace>(a.context().space(), 0, kTriadSize),
      KOKKOS_LAMBDA(Index n) { out(n) = first(n) + 3 * second(n); });
}

/// Times `work`, which moves `bytes`, in turn with a triad.
template <class Work>
void measure(benchmark::State& state, const Context& context, double bytes, const Work& work) {
  Vector<double> a(context, Layout::flat(kTriadSize));
  const Vector<double> b = zeros_like(a);
  const Vector<double> c = zeros_like(a);
  double best = std::numeric_limits<double>::infinity();
  double best_triad = best;
  for ([[maybe_unused]] auto _ : state) {
    best_triad = std::min(best_triad, fenced_seconds(context, [&] { triad(a, b, c); }));
    const double seconds = fenced_seconds(context, work);
    best = std::min(best, seconds);
    state.SetIterationTime(seconds);
  }
  const double triad_rate = 3.0 * sizeof(double) * kTriadSize / best_triad;
  state.counters["GB_per_s"] = bytes / best / 1e9;
  state.counters["triad_GB_per_s"] = triad_rate / 1e9;
  state.counters["share_of_triad"] = bytes / best / triad_rate;
}

}  // namespace terrace::bench
