#pragma once

// From a Lattice to a Network, with a cell for each block. P is constant on each part of a block.

#include <terrace/kernels/aggregation/blocks.hpp>
#include <terrace/kernels/aggregation/network.hpp>

namespace terrace {

struct SplitBlocks {
  WholeBlocks whole;
  Network coarse;
  /// Each point's node, in the lattice's layout. Ghosts have one if their block is a ghost cell or
  /// this rank's.
  detail::List<int> parents;

  int* parent() const { return parents.data() + whole.fine->layout().origin; }
};

/// The blocks must be paired in every direction of the lattice.
SplitBlocks split_blocks(const Lattice& fine, const Blocks& blocks);

/// coarse = P^T fine
template <class T>
void restrict_sum(const SplitBlocks& blocks, const Vector<T>& fine, Vector<T>& coarse);

/// fine += P coarse
template <class T>
void prolong_add(const SplitBlocks& blocks, const Vector<T>& coarse, Vector<T>& fine);

}  // namespace terrace
