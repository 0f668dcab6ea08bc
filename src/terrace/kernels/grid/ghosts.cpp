#include <terrace/kernels/grid/ghosts.hpp>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

// Layer `to` of an axis (+)= layer `from`, with the ghosts of the other axes.
template <class T>
void move_layer(const Grid& grid, const Vector<T>& field, int axis, int from, int to,
                Update update) {
  const Layout& layout = field.layout();
  const Index stride[3] = {layout.stride[0], layout.stride[1], 1};
  const int slow = axis == 0 ? 1 : 0;
  const int fast = axis == 2 ? 1 : 2;
  const int slow_ghosts = grid.uses(slow) ? 1 : 0;
  const int fast_ghosts = grid.uses(fast) ? 1 : 0;
  const Layout sites{
      {layout.components, grid.extent(slow) + 2 * slow_ghosts, grid.extent(fast) + 2 * fast_ghosts},
      {layout.storage, stride[slow]}};
  const Index step = stride[fast];
  T* corner = const_cast<T*>(field.data()) - slow_ghosts * stride[slow] - fast_ghosts * step;
  const T* source = corner + from * stride[axis];
  T* target = corner + to * stride[axis];
  const bool adds = update == Update::add;
  detail::for_each_point<detail::Tail::exact>(
      grid.context(), "terrace::grid::ghosts", sites, KOKKOS_LAMBDA(detail::Point p) {
        const Index index = p.index + p.k * (step - 1);
        target[index] = adds ? target[index] + source[index] : source[index];
      });
  grid.context().flush();
}

}  // namespace

template <class T>
void wrap_ghosts(const Grid& grid, const Vector<T>& field) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.wraps(axis)) continue;
    move_layer(grid, field, axis, grid.extent(axis) - 1, -1, Update::overwrite);
    move_layer(grid, field, axis, 0, grid.extent(axis), Update::overwrite);
  }
}

void fold_ghosts(const Grid& grid, Vector<double>& field) {
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.wraps(axis)) move_layer(grid, field, axis, grid.extent(axis), 0, Update::add);
  }
  wrap_ghosts(grid, field);
}

void extend_into_ghosts(const Grid& grid, Vector<double>& field) {
  for (int axis = 0; axis < 3; ++axis) {
    const int last = grid.extent(axis) - 1;
    if (grid.is_fixed(axis, 0)) move_layer(grid, field, axis, 0, -1, Update::overwrite);
    if (grid.is_fixed(axis, 1)) move_layer(grid, field, axis, last, last + 1, Update::overwrite);
  }
  wrap_ghosts(grid, field);
}

template void wrap_ghosts(const Grid&, const Vector<float>&);
template void wrap_ghosts(const Grid&, const Vector<double>&);

}  // namespace terrace
