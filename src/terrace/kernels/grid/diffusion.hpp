#pragma once

#include <terrace/kernels/grid/stencil.hpp>
#include <vector>

namespace terrace {

/// -div(k grad u) with zero on the boundary, for a positive value of k at each point. The link
/// between two points is the harmonic mean of their values over the squared spacing; a link to the
/// boundary takes the point's own value.
Stencil<double> diffusion(const Grid& grid, const Vector<double>& k);

/// The same with one coefficient per axis, in the caller's order.
Stencil<double> diffusion(const Grid& grid, const std::vector<Vector<double>>& k);

}  // namespace terrace
