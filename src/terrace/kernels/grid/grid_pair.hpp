#pragma once

#include <terrace/kernels/grid/grid.hpp>
#include <type_traits>

namespace terrace {

/// A grid and its coarsening along some axes. P interpolates linearly from the coarse to the fine.
class GridPair {
 public:
  Grid fine;
  AxisFlags coarsens;
  /// The coarse grid with each point on the rank of the fine one at its place, where transfers
  /// work.
  Grid beside_fine;
  /// The same, unless it has been gathered onto fewer ranks.
  Grid coarse;

  GridPair(const Grid& fine, const AxisFlags& axes, int components = 1);

  bool gathers() const { return gathering_ != nullptr; }

  /// A field of one component on `coarse` as one on `beside_fine`, with `depth` layers of ghosts
  /// for the kernel that is launched next.
  template <class T>
  const Vector<T>& fetch(const Vector<T>& field, int depth) const;

  /// `write` is given a field on `beside_fine`, whose entries end in `field` on `coarse`.
  template <class T, class Write>
  void deliver(Vector<T>& field, const Write& write) const {
    write(gathers() ? staging<T>() : field);
    if (gathers()) gather<T>({staging<T>()}, {field}, kNoGhosts);
  }

  /// From `beside_fine` to `coarse`, if they differ.
  template <class T>
  void gather(const std::vector<Vector<T>>& from, const std::vector<Vector<T>>& to,
              const Reach& reach) const;

  /// The volume of a coarse cell over that of a fine one.
  double volume_ratio() const {
    return (coarsens[0] ? 2 : 1) * (coarsens[1] ? 2 : 1) * (coarsens[2] ? 2 : 1);
  }

  /// Between Dirichlet faces: 1 if this rank's first fine point of a coarsened axis is a coarse
  /// one.
  int lead(int axis) const { return coarsens[axis] ? fine.layout().start[axis] & 1 : 0; }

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

 private:
  template <class T>
  Vector<T>& staging() const;

  struct Gathering;
  std::shared_ptr<Gathering> gathering_;
};

}  // namespace terrace
