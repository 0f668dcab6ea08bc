#pragma once

// The three ways to launch a kernel. A kernel is a functor of one Point; the Context picks the
// traversal.

#include <terrace/kernels/traversal/points.hpp>
#include <terrace/kernels/traversal/rows.hpp>

namespace terrace::detail {

template <Tail tail, class Kernel>
void for_each_point(const Context& context, const char* label, const Sites& sites,
                    const Kernel& kernel) {
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      return submit_rows(context, label, RowLoop<tail, Kernel>{sites, kernel});
    }
  }
  const ThreadMap map(sites);
  Kokkos::parallel_for(label, map.policy(context), PointLoop<Kernel>{map, kernel});
}

/// Sets `field` to the kernel's value where i + j + k has the given parity.
template <class T, class Kernel>
void update_colour(const Context& context, const char* label, const Sites& sites, int parity,
                   T* field, const Kernel& kernel) {
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      return submit_rows(context, label, RowColourUpdate<T, Kernel>{sites, kernel, field, parity});
    }
  }
  const ThreadMap map(sites);
  Kokkos::parallel_for(label, map.policy(context),
                       PointColourUpdate<T, Kernel>{map, kernel, field, parity});
}

/// Reduces the Sums that the kernel returns. Inside a Batch, `results` is set at the next flush.
template <Tail tail, Reduction reduction = Reduction::sum, int N, class Kernel>
void reduce_into(Sums<N>& results, const Context& context, const char* label, const Sites& sites,
                 const Kernel& kernel) {
  static_assert(N <= kMaxSums);
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      return submit_rows(context, label, RowReduction<N, reduction, tail, Kernel>{sites, kernel},
                         reduction, N, results.values);
    }
  }
  const ThreadMap map(sites);
  Kokkos::parallel_reduce(
      label, map.policy(context), PointReduction<N, reduction, Kernel>{map, kernel},
      Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(results.values, N));
  context.fence();
  context.combine(reduction, results.values, N);
}

template <int N, Tail tail, Reduction reduction = Reduction::sum, class Kernel>
Sums<N> reduce(const Context& context, const char* label, const Sites& sites,
               const Kernel& kernel) {
  Sums<N> results{};
  reduce_into<tail, reduction>(results, context, label, sites, kernel);
  context.flush();
  return results;
}

}  // namespace terrace::detail
