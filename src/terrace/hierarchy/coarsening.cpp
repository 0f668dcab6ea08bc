#include <algorithm>
#include <cmath>
#include <terrace/hierarchy/coarsening.hpp>

namespace terrace {

std::optional<GridPair> coarsen(const Grid& grid, std::array<double, 3> coupling, int components) {
  // Up to this ratio, the extra cycles cost less than the larger levels of partial coarsening.
  constexpr double kAnisotropyLimit = 3;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.extent(axis) < 2) coupling[axis] = 0;
  }
  const double strongest = *std::max_element(coupling.begin(), coupling.end());
  if (strongest == 0) return std::nullopt;
  AxisFlags axes{};
  for (int axis = 0; axis < 3; ++axis) axes[axis] = coupling[axis] >= strongest / kAnisotropyLimit;
  return GridPair(grid, axes, components);
}

std::optional<GridPair> coarsen(const Stencil<double>& stencil) {
  std::array<double, 3> coupling = stencil.weights;
  for (int axis = 0; axis < 3 && stencil.is_stored(); ++axis) {
    coupling[axis] = std::pow(stencil.grid.spacing(axis), -2);
  }
  return coarsen(stencil.grid, coupling);
}

}  // namespace terrace
