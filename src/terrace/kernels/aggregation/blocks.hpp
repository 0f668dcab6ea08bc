#pragma once

// Coarsening a Lattice by blocks of two points a side. P is constant on each block.

#include <terrace/kernels/aggregation/lattice.hpp>
#include <terrace/kernels/traversal/lists.hpp>

namespace terrace {

/// The directions in which points are paired: 0 with 1, 2 with 3, and an odd last one with none.
using Pairing = std::array<bool, 3>;

/// A block belongs to the rank of its first point, so a piece may have no width.
Partition partition_of_blocks(const Partition& points, const Pairing& pairing);

/// Whether any block has points on several ranks.
bool cuts_blocks(const Partition& points, const Pairing& pairing);

struct WholeBlocks {
  Pairing pairing;
  std::shared_ptr<const Distribution> fine, coarse;
  /// Whether `cuts_blocks`. Transfers then exchange a layer of ghosts.
  bool are_cut;

  /// 1 if this rank's first point along a storage axis is the second of another rank's block.
  int lead(int axis) const { return pairing[(axis + 1) % 3] ? fine->layout().start[axis] & 1 : 0; }
};

struct Blocks {
  WholeBlocks whole;
  /// A point per block. It is a good coarse level if few blocks should be split.
  Lattice coarse;
  /// For each block, the last axis contiguous: whether its points are too weakly linked to share
  /// one value.
  detail::List<bool> is_split;
  Index split_count = 0;  ///< on all ranks
  /// Of those, the ones that would stall the cycles if they stayed whole.
  Index broken_count = 0;
};

Blocks form_blocks(const Lattice& fine, const Pairing& pairing);

/// coarse = P^T fine
template <class T>
void restrict_sum(const WholeBlocks& blocks, const Vector<T>& fine, Vector<T>& coarse);

/// fine += P coarse
template <class T>
void prolong_add(const WholeBlocks& blocks, const Vector<T>& coarse, Vector<T>& fine);

}  // namespace terrace
