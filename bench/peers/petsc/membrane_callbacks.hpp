// A membrane as SNES sees it, on any level.
#pragma once

#include <petscsnes.h>

#include "petsc/membrane.hpp"

namespace peers {

/// Attaches the gradient and the Hessian to `grid`. `problem` must outlive the solve.
void set_callbacks(DM grid, Membrane& problem);

void set_start(DM grid, Membrane const& problem, Vec u);
void set_boundary_values(DM grid, Membrane const& problem, Vec u);
/// Does nothing if there is no obstacle.
void set_bounds(SNES snes, DM grid, Membrane const& problem);

}  // namespace peers
