#pragma once

// Launches over the rows of sparse matrices.

#include <algorithm>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/kernels/traversal/lists.hpp>

namespace terrace::detail {

inline Items rows_of(const SparseMatrix& a) { return {a.rows(), a.entries()}; }

/// The least n below `count` for which `holds(n)`, or -1. Made for searches that find nothing.
template <class Predicate>
Index first_where(const Context& context, const char* label, Index count, const Predicate& holds) {
  // A CPU thread tests a run of entries with vector instructions.
  const Index run = context.traversal() == Traversal::rows ? 1024 : 1;
  Index first = count;
  context.flush();
  Kokkos::parallel_reduce(
      label, ThreadPolicy(context.space(), 0, (count + run - 1) / run),
      KOKKOS_LAMBDA(std::int64_t item, Index & least) {
        const Index end = (item + 1) * run < count ? (item + 1) * run : count;
        int found = 0;
        for (Index n = item * run; n < end; ++n) found += holds(n) ? 1 : 0;
        if (found == 0) return;
        Index n = item * run;
        while (!holds(n)) ++n;
        if (n < least) least = n;
      },
      Kokkos::Min<Index>(first));
  return first < count ? first : -1;
}

}  // namespace terrace::detail
