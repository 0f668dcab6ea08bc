#include <algorithm>
#include <cmath>
#include <terrace/hierarchy/coarsening.hpp>

namespace terrace {

std::optional<GridPair> coarsen(const Stencil<double>& stencil) {
  // Up to this ratio, the extra cycles cost less than the larger levels of partial coarsening.
  constexpr double kAnisotropyLimit = 3;
  const Grid& grid = stencil.grid;
  std::array<double, 3> coupling{};
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.extent(axis) < 2) continue;
    coupling[axis] = stencil.is_stored() ? std::pow(grid.spacing(axis), -2) : stencil.weights[axis];
  }
  const double strongest = *std::max_element(coupling.begin(), coupling.end());
  if (strongest == 0) return std::nullopt;
  AxisFlags axes{};
  for (int axis = 0; axis < 3; ++axis) axes[axis] = coupling[axis] >= strongest / kAnisotropyLimit;
  return GridPair(grid, axes);
}

}  // namespace terrace
