#pragma once

// The GPU traversal: a thread per point, with consecutive threads on consecutive entries.

#include <cstdint>
#include <terrace/kernels/traversal/pipeline.hpp>
#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

using ThreadPolicy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>>;

struct ThreadMap {
  Sites sites;
  int first[3], count[3];

  /// `part` is not empty.
  ThreadMap(const Sites& sites, const Region& part) : sites(sites) {
    for (int axis = 0; axis < 2; ++axis) {
      first[axis] = sites.first_in(part, axis);
      count[axis] =
          (sites.end_in(part, axis) - first[axis] + sites.step[axis] - 1) / sites.step[axis];
    }
    first[2] = part.begin[2];
    count[2] = part.extent(2);
  }

  ThreadPolicy policy(const Context& context) const {
    return ThreadPolicy(context.space(), 0, Index{count[0]} * count[1] * count[2]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Point operator()(std::int64_t thread) const {
    const std::int64_t row = thread / count[2];
    const int i = first[0] + static_cast<int>(row / count[1]) * sites.step[0];
    const int j = first[1] + static_cast<int>(row % count[1]) * sites.step[1];
    const int k = first[2] + static_cast<int>(thread % count[2]);
    return {i, j, k, sites.row_start(i, j) + k, true};
  }
};

/// Calls `launch(ThreadMap)` for parts that make up the sites. Ghosts that the kernel reads travel
/// while it works on the interior.
template <class Launch>
void launch_in_parts(const Context& context, const Sites& sites, const Launch& launch) {
  const auto launch_part = [&](const Region& part) { launch(ThreadMap(sites, part)); };
  const GhostUpdate ghosts = context.pipeline().take_ghost_update();
  Region done{};
  if (ghosts.source != nullptr) {
    ghosts.start();
    done = Interior(sites.layout).narrow(sites.width, sites.column_step);
    if (!done.is_empty()) launch_part(done);
    ghosts.finish();
  }
  visit_shell(sites.all(), done, launch_part);
}

template <class Kernel>
struct PointLoop {
  ThreadMap map;
  Kernel kernel;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const { kernel(map(thread)); }
};

template <class Kernel>
struct PointTransfer {
  ThreadMap map;
  Kernel kernel;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const Point point = map(thread);
    const auto row_kernel = kernel.at_row(point.i, point.j);
    row_kernel(point, row_kernel.column_sum);
  }
};

template <class T, class Kernel>
struct PointColourUpdate {
  ThreadMap map;
  Kernel kernel;
  T* field;
  int parity;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const Point point = map(thread);
    if (((point.i ^ point.j ^ point.k) & 1) == parity) field[point.index] = kernel(field, point);
  }
};

/// Kokkos's array reduction, which every supported version spells alike.
template <int N, Reduction reduction>
struct ArrayReduction {
  using value_type = double[];

  unsigned value_count = N;

  KOKKOS_INLINE_FUNCTION static void add(const Sums<N>& terms, double* totals) {
    TERRACE_UNROLL
    for (int n = 0; n < N; ++n) totals[n] = merge(reduction, totals[n], terms[n]);
  }
  KOKKOS_INLINE_FUNCTION void init(double* totals) const {
    for (int n = 0; n < N; ++n) totals[n] = neutral(reduction);
  }
  KOKKOS_INLINE_FUNCTION void join(JoinedValue* into, const JoinedValue* from) const {
    for (int n = 0; n < N; ++n) into[n] = merge(reduction, into[n], from[n]);
  }
};

/// Runs such a reduction, and adds its result to `totals`.
template <int N, class Loop>
void run_reduction(const Context& context, const char* label, const ThreadPolicy& policy,
                   const Loop& loop, double* totals) {
  Sums<N> part{};
  Kokkos::parallel_reduce(
      label, policy, loop,
      Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(part.values, N));
  context.space().fence();
  Loop::add(part, totals);
}

template <int N, Reduction reduction, class Kernel>
struct PointReduction : ArrayReduction<N, reduction> {
  ThreadMap map;
  Kernel kernel;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread, double* totals) const {
    this->add(kernel(map(thread)), totals);
  }
};

}  // namespace terrace::detail
