#pragma once

#include <array>
#include <memory>
#include <string>
#include <terrace/kernels/grid/boundary.hpp>
#include <terrace/kernels/grid/distribution.hpp>
#include <terrace/kernels/vector.hpp>
#include <vector>

namespace terrace {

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

/// A box of a grid's points, in the caller's order of the axes.
struct GridPart {
  PerSide<Index> first;   ///< counted from 0
  PerSide<Index> points;  ///< with a zero among them on a rank that owns nothing
};

/// The unknown points of a box in one, two or three dimensions. Points on Neumann and Robin faces
/// are unknowns, and so are those on the low one of two periodic faces. Points on Dirichlet faces
/// are not.
///
/// Axes are stored in the order that suits the kernels: the longest is contiguous (axis 2) and the
/// next longest is slowest (axis 0). Members that take an `axis` mean these storage axes.
///
/// On several ranks, each owns a box of the points. `layout`, `size` and `own_part` describe that
/// box, and all other members the whole grid.
class Grid {
 public:
  /// `points[d]` unknowns along a side of `lengths[d]`, or of 1 if there are no lengths.
  Grid(const Context& context, const PerSide<Index>& points, const PerSide<double>& lengths = {},
       const Boundary& boundary = {});

  /// With the application's own boxes, which must cover the grid once.
  Grid(const Context& context, const PerSide<Index>& points, const PerSide<double>& lengths,
       const Boundary& boundary, const GridPart& own_part);

  const Context& context() const { return distribution_->context(); }
  const Layout& layout() const { return distribution_->layout(); }
  const std::shared_ptr<const Distribution>& distribution() const { return distribution_; }
  int dimension() const { return dimension_; }
  Index size() const { return layout().size(); }
  GridPart own_part() const;

  /// Points per side, in the caller's order.
  std::vector<Index> points() const;
  /// The same as text, such as "300 x 200".
  std::string shape() const;
  /// The first unknown's position and the distances between unknowns, in the caller's order.
  std::vector<double> origin() const;
  std::vector<double> spacings() const;

  bool uses(int axis) const { return user_axis(axis) < dimension_; }
  int extent(int axis) const { return extent_[axis]; }
  double spacing(int axis) const { return spacing_[axis]; }
  int user_axis(int axis) const { return user_axis_[axis]; }

  /// `side` is 0 for the low face and 1 for the high one.
  const Face& face(int axis, int side) const { return boundary_->face(user_axis(axis), side); }
  bool is_fixed(int axis, int side) const {
    return uses(axis) && face(axis, side).condition == Condition::dirichlet;
  }
  bool is_fixed_all_round() const;
  /// Throws unless every face is Dirichlet with the value zero.
  void require_zero_boundary(const char* user) const;

  /// Whether fields are constant along an axis: it has one point, and no Dirichlet face.
  bool is_flat(int axis) const {
    return extent(axis) == 1 && !is_fixed(axis, 0) && !is_fixed(axis, 1);
  }
  /// Whether the ghosts of an axis stand for the points at its other end.
  bool wraps(int axis) const {
    return !is_flat(axis) && face(axis, 0).condition == Condition::periodic;
  }

  /// Nodes are the corners of the cells, numbered from the low face. Point p is node p + this.
  int first_node(int axis) const { return is_fixed(axis, 0) ? 1 : 0; }
  int cells(int axis) const;
  double node_position(int axis, int node) const;

  /// The length of the last cell, in spacings. It is 1 on the caller's grid, and differs below a
  /// level with an odd number of cells.
  double last_gap(int axis) const { return last_gap_[axis]; }

  /// Keeps the even nodes and the last one of the flagged axes, which need two points or more.
  /// Each rank keeps the points within its box, which may be none.
  Grid coarsened(const AxisFlags& axes) const;

  /// The same grid, on fewer ranks if they have too little to do. A point's work grows as the
  /// square of its components.
  Grid gathered(int components) const;

 private:
  void arrange(const PerSide<Index>& points, const PerSide<double>& lengths);
  GridShape grid_shape() const;
  Partition partition_from(const Communicator& ranks, const GridPart& own_part) const;
  void distribute(const Context& context, Partition partition);

  int dimension_;
  std::shared_ptr<const Boundary> boundary_;
  std::shared_ptr<const Distribution> distribution_;
  std::array<int, 3> extent_{1, 1, 1};
  int user_axis_[3] = {};
  std::array<double, 3> spacing_{1, 1, 1};
  std::array<double, 3> last_gap_{1, 1, 1};
};

}  // namespace terrace
