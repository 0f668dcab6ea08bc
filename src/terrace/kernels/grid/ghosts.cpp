#include <terrace/kernels/grid/ghosts.hpp>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

// Layer `to` of an axis = layer `from`, with the ghosts of the other axes.
void copy_layer(const Grid& grid, Vector<double>& field, int axis, int from, int to) {
  const Layout& layout = field.layout();
  const Index stride[3] = {layout.stride[0], layout.stride[1], 1};
  const int slow = axis == 0 ? 1 : 0;
  const int fast = axis == 2 ? 1 : 2;
  const int slow_ghosts = grid.uses(slow) ? 1 : 0;
  const int fast_ghosts = grid.uses(fast) ? 1 : 0;
  const Layout sites{{layout.components, layout.extent[slow] + 2 * slow_ghosts,
                      layout.extent[fast] + 2 * fast_ghosts},
                     {layout.storage, stride[slow]}};
  const Index step = stride[fast];
  double* corner = field.data() - slow_ghosts * stride[slow] - fast_ghosts * step;
  const double* source = corner + from * stride[axis];
  double* target = corner + to * stride[axis];
  detail::for_each_point<detail::Tail::exact>(
      grid.context(), "terrace::grid::ghosts", sites, KOKKOS_LAMBDA(detail::Point p) {
        const Index index = p.index + p.k * (step - 1);
        target[index] = source[index];
      });
  grid.context().flush();
}

}  // namespace

void extend_into_ghosts(const Grid& grid, Vector<double>& field) {
  const Layout& layout = grid.layout();
  for (int axis = 0; axis < 3 && layout.size() > 0; ++axis) {
    const int last = layout.extent[axis] - 1;
    if (grid.is_fixed(axis, 0) && !layout.has_seam(axis, 0)) copy_layer(grid, field, axis, 0, -1);
    if (grid.is_fixed(axis, 1) && !layout.has_seam(axis, 1))
      copy_layer(grid, field, axis, last, last + 1);
  }
  grid.distribution()->update_ghosts<double>({field}, kAllGhosts);
}

}  // namespace terrace
