#pragma once

#include <array>
#include <string>
#include <terrace/kernels/vector.hpp>
#include <vector>

namespace terrace {

/// A point in space, with axes in the order given to the Grid. Unused axes are zero.
struct Position {
  double x, y, z;
};

/// A number for each side of a box, from a vector or from braces around any types that fit.
template <class T>
struct PerSide : std::vector<T> {
  template <class Number>
  static constexpr bool kFits =
      std::is_integral_v<T> ? std::is_integral_v<Number> : std::is_arithmetic_v<Number>;

  PerSide(const std::vector<T>& values) : std::vector<T>(values) {}

  template <class... Numbers, class = std::enable_if_t<(kFits<Numbers> && ...)>>
  PerSide(Numbers... values) : std::vector<T>{static_cast<T>(values)...} {}
};

/// One flag per storage axis.
using AxisFlags = std::array<bool, 3>;

/// The interior points of a box in one, two or three dimensions. The boundary holds zeros.
///
/// Axes are stored in the order that suits the kernels: the longest is contiguous (axis 2) and the
/// next longest is slowest (axis 0). Members that take an `axis` mean these storage axes.
class Grid {
 public:
  /// `points[d]` interior points along a side of `lengths[d]`, or of 1 if there are no lengths.
  Grid(Context context, const PerSide<Index>& points, const PerSide<double>& lengths = {});

  const Context& context() const { return context_; }
  const Layout& layout() const { return layout_; }
  int dimension() const { return dimension_; }
  Index size() const { return layout_.size(); }

  /// Points per side, in the caller's order.
  std::vector<Index> points() const;
  /// The same as text, such as "300 x 200".
  std::string shape() const;

  bool uses(int axis) const { return layout_.user_axis[axis] < dimension_; }
  int extent(int axis) const { return layout_.extent[axis]; }
  double spacing(int axis) const { return spacing_[axis]; }
  int user_axis(int axis) const { return layout_.user_axis[axis]; }

  /// The distance from the last point to the boundary, in spacings. It is 1 on the caller's grid,
  /// and less below a level with an even extent.
  double last_gap(int axis) const { return last_gap_[axis]; }

  /// Keeps points 1, 3, 5, ... of the flagged axes, each of which needs two points or more.
  Grid coarsened(const AxisFlags& axes) const;

 private:
  Context context_;
  int dimension_;
  Layout layout_;
  std::array<double, 3> spacing_{1, 1, 1};
  std::array<double, 3> last_gap_{1, 1, 1};
};

}  // namespace terrace
