#pragma once

#include <terrace/kernels/grid/grid.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace detail {

/// Maps storage indices to a Position without a branch, so that rows vectorize.
class Coordinates {
 public:
  explicit Coordinates(const Grid& grid) {
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.uses(axis)) step_[grid.user_axis(axis)][axis] = grid.spacing(axis);
      first_[axis] = grid.first_node(axis) + grid.layout().start[axis];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Position operator()(const Point& p) const {
    return {along(0, p), along(1, p), along(2, p)};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION double along(int user_axis, const Point& p) const {
    return step_[user_axis][0] * (p.i + first_[0]) + step_[user_axis][1] * (p.j + first_[1]) +
           step_[user_axis][2] * (p.k + first_[2]);
  }

  double step_[3][3] = {};
  int first_[3] = {};
};

template <class T, class Function>
struct SampleKernel {
  Coordinates position;
  Function function;
  T* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Point& p) const {
    out[p.index] = static_cast<T>(function(position(p)));
  }
};

}  // namespace detail

/// The values of a device functor `double(Position)` at the points of a grid.
template <class T = double, class Function>
Vector<T> sample(const Grid& grid, const Function& function) {
  Vector<T> field = zeros_like<T>(grid);
  detail::for_each_point<detail::Tail::exact>(
      grid.context(), "terrace::grid::sample", grid.layout(),
      detail::SampleKernel<T, Function>{detail::Coordinates(grid), function, field.data()});
  return field;
}

}  // namespace terrace
