#pragma once

// The GPU traversal: a thread per point, with consecutive threads on consecutive entries.

#include <cstdint>
#include <terrace/kernels/traversal/pipeline.hpp>
#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

using ThreadPolicy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>>;

struct ThreadMap {
  Sites sites;
  int rows;

  explicit ThreadMap(const Sites& sites) : sites(sites), rows(sites.count(1)) {}

  ThreadPolicy policy(const Context& context) const {
    return ThreadPolicy(context.space(), 0, Index{sites.count(0)} * rows * sites.width);
  }

  KOKKOS_FORCEINLINE_FUNCTION Point operator()(std::int64_t thread) const {
    const std::int64_t row = thread / sites.width;
    const int i = sites.first[0] + static_cast<int>(row / rows) * sites.step[0];
    const int j = sites.first[1] + static_cast<int>(row % rows) * sites.step[1];
    const int k = static_cast<int>(thread % sites.width);
    return {i, j, k, sites.row_start(i, j) + k, true};
  }
};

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
template <int N, Reduction reduction, class Kernel>
struct PointReduction {
  using value_type = double[];

  ThreadMap map;
  Kernel kernel;
  unsigned value_count = N;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread, double* totals) const {
    const Sums<N> terms = kernel(map(thread));
    for (int n = 0; n < N; ++n) totals[n] = merge(reduction, totals[n], terms[n]);
  }
  KOKKOS_INLINE_FUNCTION void init(double* totals) const {
    for (int n = 0; n < N; ++n) totals[n] = neutral(reduction);
  }
  KOKKOS_INLINE_FUNCTION void join(JoinedValue* into, const JoinedValue* from) const {
    for (int n = 0; n < N; ++n) into[n] = merge(reduction, into[n], from[n]);
  }
};

}  // namespace terrace::detail
