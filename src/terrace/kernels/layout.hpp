#pragma once

#include <array>
#include <cstddef>
#include <iosfwd>

namespace terrace {

using Index = std::ptrdiff_t;

/// CPU kernels walk rows in chunks of this many entries.
inline constexpr int kLanes = 16;

/// The largest extent of one axis.
inline constexpr Index kMaxExtent = Index{1} << 30;

constexpr Index round_up(Index value, Index multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// Ghost layers along an axis that is split between ranks, as cubic interpolation needs.
inline constexpr int kDeepestGhosts = 3;

/// One flag per storage axis.
using AxisFlags = std::array<bool, 3>;

/// Half-open ranges of planes, rows and columns.
struct Region {
  int begin[3] = {};
  int end[3] = {};

  int extent(int axis) const { return end[axis] - begin[axis]; }
  bool is_empty() const { return extent(0) <= 0 || extent(1) <= 0 || extent(2) <= 0; }
  Index size() const { return is_empty() ? 0 : Index{extent(0)} * extent(1) * extent(2); }
};

inline Region intersection(Region a, const Region& b) {
  for (int axis = 0; axis < 3; ++axis) {
    if (b.begin[axis] > a.begin[axis]) a.begin[axis] = b.begin[axis];
    if (b.end[axis] < a.end[axis]) a.end[axis] = b.end[axis];
  }
  return a;
}

/// Where the owned entries of a Vector lie in its flat storage: entry (i, j, k) is at
/// `origin + i * stride[0] + j * stride[1] + k`. Everything else is ghosts and padding, kept zero
/// except across a seam.
struct Layout {
  int extent[3] = {1, 1, 0};
  Index stride[2] = {0, 0};
  Index origin = 0;
  Index storage = 0;  ///< of one component
  /// The caller's number for each axis, which tells a field from its transpose.
  int user_axis[3] = {0, 1, 2};
  /// Components are stored one after another.
  int components = 1;
  /// The axes whose ghosts may hold copies, which kernels for other faces would take for zeros.
  bool periodic[3] = {};
  /// The extents of the grid on all ranks together, and where this rank's entries begin in it. Both
  /// are zero in a flat layout.
  int whole[3] = {};
  int start[3] = {};

  /// `size` entries with no ghosts.
  static Layout flat(Index size);

  /// A box with one ghost layer and padded rows. One dimension uses axis 2, two use axes 0 and 2.
  /// Axes that are split between ranks get deeper ghosts.
  static Layout ghosted(int dimension, const int (&extent)[3], const int (&user_axis)[3],
                        const AxisFlags& is_split = {});

  Layout with_components(int count) const {
    Layout layout = *this;
    layout.components = count;
    return layout;
  }

  /// On this rank.
  Index size() const { return Index{extent[0]} * extent[1] * extent[2] * components; }

  /// Whether the ghosts on the low (0) or high (1) side stand for other points of the grid: those
  /// of another rank, or those across a periodic face.
  bool has_seam(int axis, int side) const {
    return periodic[axis] ||
           (side == 0 ? start[axis] > 0 : start[axis] + extent[axis] < whole[axis]);
  }
};

bool operator==(const Layout& a, const Layout& b);
std::ostream& operator<<(std::ostream& out, const Layout& layout);

}  // namespace terrace
