#pragma once

#include <terrace/kernels/grid/grid_pair.hpp>
#include <terrace/kernels/modes.hpp>

namespace terrace {

/// fine (+)= P coarse
template <class T>
void prolong(const GridPair& grids, const Vector<T>& coarse, Vector<T>& fine, Update update);

/// fine (+)= the cubic interpolant of coarse. A smooth solution interpolated linearly
/// would leave a residual as large as the right-hand side; this leaves one of order h^2.
void interpolate_cubic(const GridPair& grids, const Vector<double>& coarse, Vector<double>& fine,
                       Update update);

}  // namespace terrace
