#include <terrace/kernels/energy/corner_frame.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>

namespace terrace::detail {
namespace {

// The layers of nodes before this rank's points, or after them.
int ghost_nodes(const Grid& grid, int axis, int side) {
  return grid.is_fixed(axis, side) || grid.layout().has_seam(axis, side) ? 1 : 0;
}

int own_cells(const Grid& grid, int axis) {
  if (grid.is_flat(axis)) return 1;
  return ghost_nodes(grid, axis, 0) + grid.layout().extent[axis] + ghost_nodes(grid, axis, 1) - 1;
}

// `beyond_cells` is 1 for the nodes, of which a flat axis has only one.
Sites sites_from_first_node(const Grid& grid, int components, int beyond_cells) {
  Sites sites(grid.layout().with_components(components));
  const auto count = [&](int axis) {
    return own_cells(grid, axis) + (grid.is_flat(axis) ? 0 : beyond_cells);
  };
  sites.width = count(2);
  for (int axis = 0; axis < 2; ++axis) sites.extra[axis] = count(axis) - grid.layout().extent[axis];
  sites.offset = -distance(
      grid.layout(), {ghost_nodes(grid, 0, 0), ghost_nodes(grid, 1, 0), ghost_nodes(grid, 2, 0)});
  return sites;
}

Displacement difference(const Displacement& a, const Displacement& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

// Where the entries between component a at one node of a cell and component b at another go.
BlockTarget link_target(BlockStencil& hessian, const Displacement& row, const Displacement& column,
                        const BlockTarget& sink) {
  const Layout& layout = hessian.grid().layout();
  const Index fast = layout.storage;
  const Index slow = fast * hessian.components();
  const auto& offsets = forward_offsets(hessian.grid().dimension(), hessian.shape());
  for (std::size_t m = 0; m < offsets.size(); ++m) {
    double* link = hessian.block(0, 0).links[m].data();
    if (offsets[m] == difference(column, row)) return {link + distance(layout, row), slow, fast};
    if (offsets[m] == difference(row, column)) return {link + distance(layout, column), fast, slow};
  }
  return sink;
}

}  // namespace

std::vector<int> corners_in_use(const Grid& grid) {
  bool has_free_corner = true;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.wraps(axis) || (grid.is_fixed(axis, 0) && grid.is_fixed(axis, 1))) {
      has_free_corner = false;
    }
  }
  // One end alone would make an interval's rule first order.
  const bool uses_all = has_free_corner || grid.dimension() == 1;
  std::vector<int> corners;
  for (int corner = 0; corner < 1 << grid.dimension(); ++corner) {
    if (uses_all || ((corner ^ corner >> 1 ^ corner >> 2) & 1) == 0) corners.push_back(corner);
  }
  return corners;
}

Sites cell_sites(const Grid& grid) { return sites_from_first_node(grid, 1, 0); }
Sites node_sites(const Grid& grid, int components) {
  return sites_from_first_node(grid, components, 1);
}

CornerFrame corner_frame(const Grid& grid, int corner, const CornerFields& fields) {
  const Layout& layout = grid.layout();
  const Index fast = layout.storage;
  const Index slow = fast * fields.hessian.components();
  const BlockTarget sink{fields.fluxes.front().data(), 0, 0};
  const auto is_high = [&](int axis) { return (corner >> grid.user_axis(axis) & 1) == 1; };
  Displacement here{};
  for (int axis = 0; axis < 3; ++axis) here[axis] = is_high(axis) && !grid.is_flat(axis) ? 1 : 0;

  const Index to_corner = distance(layout, here);
  CornerFrame frame{{},
                    {},
                    {fields.gradient.data() + to_corner, fast, 0},
                    {fields.hessian.block(0, 0).shifts->data() + to_corner, slow, fast},
                    fields.u.data() + to_corner,
                    fields.coefficients.data() + to_corner,
                    fast,
                    1.0 / static_cast<double>(corners_in_use(grid).size())};
  Displacement neighbours[3] = {};
  bool is_flat[3] = {};
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.uses(axis)) continue;
    const int i = grid.user_axis(axis);
    is_flat[i] = grid.is_flat(axis);
    const double h = grid.spacing(axis);
    const double gap = grid.last_gap(axis);
    const double high = is_high(axis) ? 1 : 0;
    const double sign = 1 - 2 * high;
    const double inverse = is_flat[i] ? 0 : sign / h;
    Displacement low_end = here;
    low_end[axis] = 0;
    neighbours[i] = here;
    if (!is_flat[i]) neighbours[i][axis] = 1 - here[axis];
    const Index to_edge = distance(layout, low_end);
    frame.weight *= h;
    frame.axes[i] = {{axis == 0, axis == 1, axis == 2},
                     layout.start[axis] + grid.first_node(axis) - ghost_nodes(grid, axis, 0),
                     grid.cells(axis) - 1,
                     own_cells(grid, axis) - (layout.has_seam(axis, 1) ? 1 : 0),
                     distance(layout, neighbours[i]) - to_corner,
                     sign,
                     {inverse, inverse / gap},
                     {1, gap},
                     {high * h, high * h * gap},
                     h,
                     {fields.fluxes[i].data() + to_edge, fast, 0},
                     fields.flux_derivatives.empty()
                         ? sink
                         : BlockTarget{fields.flux_derivatives[i].data() + to_edge, slow, fast},
                     link_target(fields.hessian, neighbours[i], here, sink)};
    // The terms of a flat axis are zeros, which any field that the corner owns can take.
    if (is_flat[i]) frame.axes[i].link = frame.shift;
  }
  for (int i = 1; i < grid.dimension(); ++i) {
    for (int j = 0; j < i; ++j) {
      frame.diagonal_links[i + j - 1] =
          is_flat[i] || is_flat[j]
              ? frame.shift
              : link_target(fields.hessian, neighbours[i], neighbours[j], sink);
    }
  }
  return frame;
}

}  // namespace terrace::detail
