#pragma once

// Coarsening a Lattice by blocks of two points a side. P is constant on each block.

#include <terrace/kernels/aggregation/lattice.hpp>
#include <terrace/kernels/traversal/lists.hpp>

namespace terrace {

/// The directions in which points are paired: 0 with 1, 2 with 3, and an odd last one with none.
using Pairing = std::array<bool, 3>;

struct Blocks {
  Pairing pairing;
  /// A point per block. It is a good coarse level if few blocks should be split.
  Lattice coarse;
  /// For each block, the last axis contiguous: whether its points are too weakly linked to share
  /// one value.
  detail::List<bool> is_split;
  Index split_count = 0;
  /// Of those, the ones that would stall the cycles if they stayed whole.
  Index broken_count = 0;
};

Blocks form_blocks(const Lattice& fine, const Pairing& pairing);

/// coarse = P^T fine
template <class T>
void restrict_sum(const Pairing& pairing, const Vector<T>& fine, Vector<T>& coarse);

/// fine += P coarse
template <class T>
void prolong_add(const Pairing& pairing, const Vector<T>& coarse, Vector<T>& fine);

}  // namespace terrace
