// The semilinear problem as SNES sees it: residual, Jacobian and nonlinear smoother, on any level.
#pragma once

#include <petscsnes.h>

#include <vector>

#include "petsc/semilinear.hpp"

namespace peers {

/// Attaches the callbacks to `grid`, which passes them on to the grids derived from it.
/// `levels` must outlive the solve.
void set_callbacks(DM grid, std::vector<Level>& levels);

}  // namespace peers
