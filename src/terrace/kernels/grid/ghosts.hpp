#pragma once

// The ghost layer of a field. Ghosts only mirror owned entries, so a const field's may be written.

#include <terrace/kernels/grid/grid.hpp>

namespace terrace {

/// Copies the points at each end of a periodic axis into the ghosts at its other end. Kernels that
/// read neighbours do this first.
template <class T>
void wrap_ghosts(const Grid& grid, const Vector<T>& field);

/// The adjoint, for sums over cells: adds the high ghosts of each periodic axis to its first
/// points. It then wraps.
void fold_ghosts(const Grid& grid, Vector<double>& field);

/// Gives the ghosts on Dirichlet faces the nearest point's value, and wraps.
void extend_into_ghosts(const Grid& grid, Vector<double>& field);

}  // namespace terrace
