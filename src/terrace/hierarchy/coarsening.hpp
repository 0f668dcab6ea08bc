#pragma once

#include <optional>
#include <terrace/kernels/grid/grid_pair.hpp>
#include <terrace/kernels/grid/stencil.hpp>

namespace terrace {

/// The next coarser grid, or none below a single point. A point smoother leaves the error smooth
/// only along strongly coupled axes, so only those are coarsened.
std::optional<GridPair> coarsen(const Grid& grid, std::array<double, 3> coupling,
                                int components = 1);

/// Stored coefficients count as isotropic.
std::optional<GridPair> coarsen(const Stencil<double>& stencil);

}  // namespace terrace
