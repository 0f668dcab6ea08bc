#pragma once

#include <terrace/kernels/grid/grid.hpp>

namespace terrace {

/// Gives the ghosts on Dirichlet faces the nearest point's value, and fills those at seams.
void extend_into_ghosts(const Grid& grid, Vector<double>& field);

}  // namespace terrace
