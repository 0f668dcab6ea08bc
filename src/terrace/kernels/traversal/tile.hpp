#pragma once

#include <algorithm>
#include <cstdint>
#include <terrace/kernels/layout.hpp>

namespace terrace::detail {

/// Memory that a later tile will need: one cache line at `address + n * entry_bytes` for the chunk
/// that starts at entry n.
struct Prefetch {
  std::uintptr_t address = 0;
  int entry_bytes = 0;
};

struct Tile : Region {
  Prefetch prefetch{};
};

/// The points of a layout that need nothing from other ranks, as each kernel of a series leaves
/// fewer of them. Kernels reach one plane and one row, and a few columns.
class Interior {
 public:
  explicit Interior(const Layout& layout)
      : layout_(layout),
        points_{{0, 0, 0}, {layout.extent[0], layout.extent[1], layout.extent[2]}} {}

  /// For a kernel whose `width` columns each stand for `step` of the layout's. Rows are cut between
  /// its chunks.
  Region narrow(int width, int step) {
    constexpr int kColumnReach = 4;
    const int chunk = kLanes * step;
    for (int axis = 0; axis < 2; ++axis) {
      if (layout_.has_seam(axis, 0)) ++points_.begin[axis];
      if (layout_.has_seam(axis, 1)) --points_.end[axis];
    }
    int& first = points_.begin[2];
    int& end = points_.end[2];
    if (layout_.has_seam(2, 0)) first = static_cast<int>(round_up(first + kColumnReach, chunk));
    if (layout_.has_seam(2, 1)) end = std::max(end - kColumnReach, 0) / chunk * chunk;
    Region inner = points_;
    inner.begin[2] = first / step;
    inner.end[2] = layout_.has_seam(2, 1) ? std::min(end / step, width) : width;
    return inner;
  }

 private:
  const Layout& layout_;
  Region points_;
};

/// Visits up to six tiles that make up `outer` without `inner`, which lies within it or is empty.
template <class Visit>
void visit_shell(Region outer, const Region& inner, const Visit& visit) {
  if (outer.is_empty()) return;
  if (inner.is_empty()) return visit(outer);
  for (int axis = 0; axis < 3; ++axis) {
    Region low = outer;
    Region high = outer;
    outer.begin[axis] = low.end[axis] = inner.begin[axis];
    outer.end[axis] = high.begin[axis] = inner.end[axis];
    if (!low.is_empty()) visit(low);
    if (!high.is_empty()) visit(high);
  }
}

}  // namespace terrace::detail
