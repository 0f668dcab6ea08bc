#pragma once

#include <terrace/kernels/grid/grid.hpp>
#include <type_traits>

namespace terrace {

/// A grid and its coarsening along some axes. P interpolates linearly from the coarse to the fine.
struct GridPair {
  Grid fine;
  AxisFlags coarsens;
  Grid coarse;

  GridPair(const Grid& fine, const AxisFlags& axes)
      : fine(fine), coarsens(axes), coarse(fine.coarsened(axes)) {
    require(axes[0] || axes[1] || axes[2], "a transfer must coarsen at least one axis");
  }

  /// The volume of a coarse cell over that of a fine one.
  double volume_ratio() const {
    return (coarsens[0] ? 2 : 1) * (coarsens[1] ? 2 : 1) * (coarsens[2] ? 2 : 1);
  }

  /// P's weight from an axis's last coarse point to the fine point after it, 0 if there is none.
  double last_weight(int axis) const {
    const double gap = fine.last_gap(axis);
    return fine.extent(axis) % 2 == 1 ? gap / (1 + gap) : 0;
  }

  /// Calls `visitor(outer, inner)` with two compile-time constants: how many of axes 0 and 1 are
  /// coarsened, and whether axis 2 is.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    const auto with_outer = [&](auto outer) {
      coarsens[2] ? visitor(outer, std::true_type{}) : visitor(outer, std::false_type{});
    };
    if (coarsens[0] && coarsens[1]) return with_outer(std::integral_constant<int, 2>{});
    if (coarsens[0] || coarsens[1]) return with_outer(std::integral_constant<int, 1>{});
    visitor(std::integral_constant<int, 0>{}, std::true_type{});
  }
};

}  // namespace terrace
