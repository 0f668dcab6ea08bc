// The obstacle and minimal-surface problems on the unit square. Both minimize the integral of a
// density of |grad u|^2, for u linear on the two triangles of each cell.
#pragma once

#include "common/box.hpp"

namespace peers {

enum class Density {
  quadratic,  ///< |grad u|^2 / 2, which gives the five-point Laplacian
  area,       ///< sqrt(1 + |grad u|^2)
};

/// x is the first axis.
using Surface = double (*)(double x, double y);

struct Membrane {
  Density density;
  /// Of the continuous problem. It also supplies the boundary values.
  Surface solution;
  /// Null if there is no bound.
  Surface obstacle;
};

Membrane obstacle_problem();
Membrane minimal_surface_problem();

/// Row and column 0 are on the boundary.
inline double height(Surface surface, Box const& box, int row, int column) {
  return surface(row * box.spacing(0), column * box.spacing(1));
}

Field sample(Surface surface, Box const& box);

/// Zero, or the obstacle where that is higher.
double start_height(Membrane const& problem, Box const& box, int row, int column);
Field start(Membrane const& problem, Box const& box);

/// Leaves out the points that the obstacle holds up. It is infinite if u passes through the
/// obstacle. This plain version checks PETSc's answer.
double projected_gradient_norm(Membrane const& problem, Box const& box, Field const& u);

}  // namespace peers
