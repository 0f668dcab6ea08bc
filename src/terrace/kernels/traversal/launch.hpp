#pragma once

// The ways to launch a kernel. A kernel is a functor of one Point; the Context picks the
// traversal.

#include <terrace/kernels/traversal/points.hpp>
#include <terrace/kernels/traversal/rows.hpp>

namespace terrace::detail {

/// Names the fields that the kernel just launched streams through, so that a Batch can fetch them
/// early.
template <class... Fields>
void note_streams(const Context& context, const Fields*... fields) {
  (context.pipeline().note_stream(fields, sizeof(Fields)), ...);
}

/// Visits each component of the sites' layout in turn.
template <Tail tail, class Kernel>
void for_each_point(const Context& context, const char* label, const Sites& all_sites,
                    const Kernel& kernel) {
  for (int component = 0; component < all_sites.layout.components; ++component) {
    const Sites sites = all_sites.component(component);
    if constexpr (kRunsOnHost) {
      if (context.traversal() == Traversal::rows) {
        const RowLoop<tail, Kernel> loop{sites, kernel};
        context.pipeline().submit(context, sites.layout, stage_of(label, loop), loop);
        continue;
      }
    }
    launch_in_parts(context, sites, [&](const ThreadMap& map) {
      Kokkos::parallel_for(label, map.policy(context), PointLoop<Kernel>{map, kernel});
    });
  }
}

/// For transfers, which combine rows and then columns. `kernel.at_row(i, j)` gives a functor of a
/// Point and of the row's `column_sum`, which it reads within the kernel's ColumnReach. Tails are
/// padded.
template <class Kernel>
void for_each_transfer_point(const Context& context, const char* label, const Sites& sites,
                             const Kernel& kernel) {
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      const RowTransfer<Kernel> loop{sites, kernel};
      return context.pipeline().submit(context, sites.layout, stage_of(label, loop), loop);
    }
  }
  launch_in_parts(context, sites, [&](const ThreadMap& map) {
    Kokkos::parallel_for(label, map.policy(context), PointTransfer<Kernel>{map, kernel});
  });
}

/// Sets `field` to `kernel(field, point)` where i + j + k, counted in the whole grid, has the given
/// parity.
template <class T, class Kernel>
void update_colour(const Context& context, const char* label, const Sites& sites, int parity,
                   T* field, const Kernel& kernel) {
  parity ^= (sites.layout.start[0] ^ sites.layout.start[1] ^ sites.layout.start[2]) & 1;
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      const RowColourUpdate<T, Kernel> loop{sites, kernel, field, parity};
      Stage stage = stage_of(label, loop);
      stage.can_prefetch = true;
      return context.pipeline().submit(context, sites.layout, stage, loop);
    }
  }
  launch_in_parts(context, sites, [&](const ThreadMap& map) {
    Kokkos::parallel_for(label, map.policy(context),
                         PointColourUpdate<T, Kernel>{map, kernel, field, parity});
  });
}

/// This rank's share of a reduction. It is set at the next flush.
template <Tail tail, Reduction reduction, int N, class Kernel>
void reduce_on_rank(double* results, const Context& context, const char* label, const Sites& sites,
                    const Kernel& kernel) {
  static_assert(N <= kMaxSums);
  if constexpr (kRunsOnHost) {
    if (context.traversal() == Traversal::rows) {
      const RowReduction<N, reduction, tail, Kernel> loop{sites, kernel};
      Stage stage = stage_of(label, loop);
      stage.reduction = reduction;
      stage.result_count = N;
      stage.results = results;
      return context.pipeline().submit(context, sites.layout, stage, loop);
    }
  }
  std::fill_n(results, N, neutral(reduction));
  launch_in_parts(context, sites, [&](const ThreadMap& map) {
    run_reduction<N>(context, label, map.policy(context),
                     PointReduction<N, reduction, Kernel>{{}, map, kernel}, results);
  });
}

/// Reduces the Sums that the kernel returns on one component. Inside a Batch, `results` is set when
/// the Context next settles.
template <Tail tail, Reduction reduction, int N, class Kernel>
void reduce_into(double* results, const Context& context, const char* label, const Sites& sites,
                 const Kernel& kernel) {
  reduce_on_rank<tail, reduction, N>(results, context, label, sites, kernel);
  context.combine_later(reduction, results, N);
  if (!context.pipeline().is_batching()) context.settle();
}

template <Tail tail, Reduction reduction = Reduction::sum, int N, class Kernel>
void reduce_into(Sums<N>& results, const Context& context, const char* label, const Sites& sites,
                 const Kernel& kernel) {
  reduce_into<tail, reduction, N>(results.values, context, label, sites, kernel);
}

/// Reduces over all components, and waits for the result.
template <int N, Tail tail, Reduction reduction = Reduction::sum, class Kernel>
Sums<N> reduce(const Context& context, const char* label, const Sites& sites,
               const Kernel& kernel) {
  Sums<N> results{};
  for (int component = 0; component < sites.layout.components; ++component) {
    Sums<N> part{};
    reduce_on_rank<tail, reduction, N>(part.values, context, label, sites.component(component),
                                       kernel);
    context.flush();
    for (int n = 0; n < N; ++n) {
      results.values[n] = component == 0 ? part[n] : merge(reduction, results[n], part[n]);
    }
  }
  context.combine_later(reduction, results.values, N);
  context.settle();
  return results;
}

}  // namespace terrace::detail
