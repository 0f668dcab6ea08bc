#pragma once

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

/// Where the owned entries of a Vector lie in its flat storage: entry (i, j, k) is at
/// `origin + i * stride[0] + j * stride[1] + k`. Everything else is ghosts and padding, kept zero
/// except across a periodic face.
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

  /// `size` entries with no ghosts.
  static Layout flat(Index size);

  /// A box with one ghost layer and padded rows. One dimension uses axis 2, two use axes 0 and 2.
  static Layout ghosted(int dimension, const int (&extent)[3], const int (&user_axis)[3]);

  Layout with_components(int count) const {
    Layout layout = *this;
    layout.components = count;
    return layout;
  }

  Index size() const { return Index{extent[0]} * extent[1] * extent[2] * components; }
};

bool operator==(const Layout& a, const Layout& b);
std::ostream& operator<<(std::ostream& out, const Layout& layout);

}  // namespace terrace
