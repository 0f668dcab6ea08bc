// The gradient and Hessian of a membrane's energy, one grid row at a time.
#pragma once

#include "common/box.hpp"
#include "petsc/membrane.hpp"

namespace peers {

/// Three adjacent rows of u, boundary points included. The kernels write the interior columns.
struct Rows {
  double const* below;
  double const* middle;
  double const* above;
};

/// A point's Hessian entries with its neighbours. The diagonal is minus their sum. The two corners
/// are zero for the quadratic density.
struct Couplings {
  double below, below_right, left, right, above_left, above;
};

void gradient_row(Density density, Box const& box, Rows u, double* gradient);
void hessian_row(Density density, Box const& box, Rows u, Couplings* couplings);

}  // namespace peers
