#pragma once

// Launches over the rows of sparse matrices.

#include <algorithm>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/kernels/traversal/lists.hpp>

namespace terrace::detail {

inline Items rows_of(const SparseMatrix& a) { return {a.rows(), a.entries()}; }

inline Items seam_of(const SparseMatrix& a) {
  return {a.seam().count(), a.entries() / std::max(1, a.rows()) * a.seam().count()};
}

/// Runs of consecutive items, each for one thread to work through in order.
struct Parts {
  int items;
  int length;

  /// On GPUs every item is a part of its own, whatever `wanted` is.
  Parts(const Context& context, int items, int wanted)
      : items(items),
        length(context.traversal() == Traversal::rows ? std::max(1, (items + wanted - 1) / wanted)
                                                      : 1) {}

  /// One for each thread, unless there is too little to do.
  static Parts for_threads(const Context& context, const Items& items) {
    return {context, items.count,
            items.are_few() ? 1 : static_cast<int>(context.space().concurrency())};
  }

  KOKKOS_INLINE_FUNCTION int count() const { return (items + length - 1) / length; }
  KOKKOS_INLINE_FUNCTION int begin(int part) const { return part * length; }
  KOKKOS_INLINE_FUNCTION int end(int part) const {
    return items - begin(part) < length ? items : begin(part) + length;
  }
  KOKKOS_INLINE_FUNCTION bool holds(int part, int item) const {
    return static_cast<unsigned>(item - begin(part)) <
           static_cast<unsigned>(end(part) - begin(part));
  }
};

/// A permutation of the 32-bit numbers that looks random, to break ties with.
KOKKOS_INLINE_FUNCTION unsigned scrambled(unsigned n) {
  n = (n ^ (n >> 16)) * 0x45D9F3B5U;
  n = (n ^ (n >> 15)) * 0x9E3779B1U;
  return n ^ (n >> 16);
}

/// The same for a global number. Those of more than 32 bits may collide.
KOKKOS_INLINE_FUNCTION unsigned scrambled_global(Index n) {
  return scrambled(static_cast<unsigned>(n) + static_cast<unsigned>(n >> 32) * 0x9E3779B1U);
}

/// The place of the last of some rising values that is not above `value`, or else 0.
template <class T>
KOKKOS_INLINE_FUNCTION Offset last_not_above(const T* values, Offset count, T value) {
  Offset found = 0;
  for (; count > 1; count -= count / 2) found += values[found + count / 2] <= value ? count / 2 : 0;
  return found;
}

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
