#include <algorithm>
#include <ostream>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/layout.hpp>

namespace terrace {

Layout Layout::flat(Index size) {
  require(size >= 0 && size <= kMaxExtent, "a flat vector holds 0 to ", kMaxExtent,
          " entries, not ", size);
  return {{1, 1, static_cast<int>(size)}, {0, 0}, 0, size};
}

Layout Layout::ghosted(int dimension, const int (&extent)[3], const int (&user_axis)[3],
                       const AxisFlags& is_split) {
  // Transfers walk two chunks of a fine row at once. The extra chunk holds the ghosts, and makes
  // the pitch an odd number of cache lines, so that neighbouring rows do not evict each other.
  const Index chunk_pair = Index{2} * kLanes;
  // A row that begins at an odd column is walked from the ghost before it.
  const Index pitch = round_up(extent[2] + (is_split[2] ? 1 : 0), chunk_pair) + kLanes;
  const auto layers = [&](int axis) { return is_split[axis] ? kDeepestGhosts : 1; };
  const Index ghost_row = dimension == 3 ? pitch * layers(1) : 0;
  const Index plane = pitch * extent[1] + 2 * ghost_row;
  const Index ghost_plane = dimension >= 2 ? plane * layers(0) : 0;
  const Index origin = kLanes + ghost_plane + ghost_row;
  return {{extent[0], extent[1], extent[2]},
          {plane, pitch},
          origin,
          origin + plane * extent[0] + ghost_plane + ghost_row + 2 * chunk_pair,
          {user_axis[0], user_axis[1], user_axis[2]},
          1,
          {},
          {extent[0], extent[1], extent[2]}};
}

bool operator==(const Layout& a, const Layout& b) {
  return std::equal(a.extent, a.extent + 3, b.extent) &&
         std::equal(a.user_axis, a.user_axis + 3, b.user_axis) && a.origin == b.origin &&
         a.storage == b.storage && a.components == b.components &&
         std::equal(a.periodic, a.periodic + 3, b.periodic) &&
         std::equal(a.whole, a.whole + 3, b.whole) && std::equal(a.start, a.start + 3, b.start);
}

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
  out << layout.size() << " entries";
  if (layout.origin == 0) return out << " (flat)";
  int sides[3] = {};
  for (int axis = 0; axis < 3; ++axis) sides[layout.user_axis[axis]] = layout.whole[axis];
  const bool is_part = !std::equal(layout.whole, layout.whole + 3, layout.extent);
  out << (is_part ? " (this rank's part of " : " (") << sides[0] << " x " << sides[1] << " x "
      << sides[2];
  if (layout.components > 1) out << ", " << layout.components << " components";
  for (int axis = 0; axis < 3; ++axis) {
    if (layout.periodic[axis])
      out << ", periodic in "
          << "xyz"[layout.user_axis[axis]];
  }
  return out << ")";
}

}  // namespace terrace
