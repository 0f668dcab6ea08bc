#pragma once

// The points of one block of a Lattice.

#include <terrace/kernels/aggregation/blocks.hpp>
#include <terrace/kernels/aggregation/cells.hpp>
#include <terrace/kernels/aggregation/lattice_point.hpp>
#include <terrace/kernels/aggregation/rules.hpp>
#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

/// A lattice seen as this rank's blocks. Points count from this rank's first.
template <class Operator>
struct BlockedLattice {
  Operator a;
  int begin[3], end[3];  ///< of the whole lattice
  int lead[3];
  int width[3];
  int blocks[3];

  BlockedLattice(const Operator& a, const WholeBlocks& whole) : a(a) {
    const Layout& points = whole.fine->layout();
    for (int m = 0; m < 3; ++m) {
      const int axis = axis_of_link(m);
      begin[m] = -points.start[axis];
      end[m] = begin[m] + points.whole[axis];
      lead[m] = whole.lead(axis);
      width[m] = whole.pairing[m] ? 2 : 1;
      blocks[m] = whole.coarse->layout().extent[axis];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION int number(const Place& block) const {
    return (block.at[1] * blocks[2] + block.at[2]) * blocks[0] + block.at[0];
  }
  KOKKOS_FORCEINLINE_FUNCTION Place place(int number) const {
    const int row = number / blocks[0];
    return {{number % blocks[0], row / blocks[2], row % blocks[2]}};
  }
};

/// For a launch on the first row of each block, with a column for each block.
inline Sites first_points(const WholeBlocks& blocks) {
  Sites sites(blocks.fine->layout());
  sites.width = blocks.coarse->layout().extent[2];
  sites.column_step = blocks.pairing[0] ? 2 : 1;
  for (int axis = 0; axis < 2; ++axis) {
    sites.first[axis] = blocks.lead(axis);
    sites.step[axis] = blocks.pairing[axis + 1] ? 2 : 1;
  }
  return sites;
}

/// Bit m of a member's number says whether it is the second point in direction m.
template <class Operator>
struct Block {
  static constexpr int kDimension = Operator::kDimension;
  static constexpr int kMembers = 1 << kDimension;

  const BlockedLattice<Operator>& lattice;
  int first[kDimension];
  Index origin = 0;
  int paired = 0;  ///< The last member's number.

  KOKKOS_FORCEINLINE_FUNCTION Block(const BlockedLattice<Operator>& lattice, const Place& place)
      : lattice(lattice) {
    TERRACE_UNROLL
    for (int m = 0; m < kDimension; ++m) {
      first[m] = place.at[m] * lattice.width[m] + lattice.lead[m];
      origin += first[m] * lattice.a.step(m);
      paired |= int{has_pair(m, first[m])} << m;
    }
  }

  /// Whether a block that starts at `start` has two points in direction m.
  KOKKOS_FORCEINLINE_FUNCTION bool has_pair(int m, int start) const {
    return lattice.width[m] == 2 && start + 1 < lattice.end[m];
  }
  KOKKOS_FORCEINLINE_FUNCTION bool holds(int member) const { return (member & ~paired) == 0; }
  KOKKOS_FORCEINLINE_FUNCTION int at(int member, int m) const {
    return first[m] + (member >> m & 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Index index(int member) const {
    Index p = origin;
    TERRACE_UNROLL
    for (int m = 0; m < kDimension; ++m) p += (member >> m & 1) * lattice.a.step(m);
    return p;
  }

  KOKKOS_FORCEINLINE_FUNCTION Group group(int member) const {
    const Index p = index(member);
    float ground = lattice.a.shift(p);
    TERRACE_UNROLL
    for (int m = 0; m < kDimension; ++m) {
      if (at(member, m) == lattice.begin[m]) ground += lattice.a.behind(m, p);
      if (at(member, m) + 1 == lattice.end[m]) ground += lattice.a.ahead(m, p);
    }
    return {lattice.a.diagonal(p), ground};
  }
};

}  // namespace terrace::detail
