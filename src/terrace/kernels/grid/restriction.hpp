#pragma once

#include <terrace/kernels/grid/grid_pair.hpp>

namespace terrace {

/// coarse = P^T fine, for residuals and gradients.
template <class T>
void restrict_sum(const GridPair& grids, const Vector<T>& fine, Vector<T>& coarse);

/// The same with each coarse point's weights scaled to sum to one, for states.
template <class T>
void restrict_average(const GridPair& grids, const Vector<T>& fine, Vector<T>& coarse);

}  // namespace terrace
