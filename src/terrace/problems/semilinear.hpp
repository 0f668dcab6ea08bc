#pragma once

// The model problem  -Laplacian u + exp(u) = g  on the unit box, with zero on the boundary.

#include <terrace/problems/pointwise_energy.hpp>

namespace terrace {

/// u*, the product over the axes of sin(2 pi x (1 - x)).
Vector<double> semilinear_solution(const Grid& grid);

/// The g for which u* solves the discrete equations exactly.
Vector<double> semilinear_source(const Grid& grid);

/// u·A u / 2 + sum of exp(u_p) - g·u
PointwiseEnergy semilinear_energy(const Grid& grid, std::optional<Vector<double>> source);

}  // namespace terrace
