#include <algorithm>
#include <cmath>
#include <terrace/hierarchy/coarsening.hpp>

namespace terrace {

std::optional<GridPair> coarsen(const Stencil<double>& stencil) {
  // Coarsening an axis weakens it fourfold, so the ratio left is within this limit either way.
  const double kAnisotropyLimit = getenv("AL") ? atof(getenv("AL")) : 2.1;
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
