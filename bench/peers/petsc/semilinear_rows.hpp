// The arithmetic of the discrete equations, one grid row at a time.
//
// The equations are multiplied by the cell area, which makes PETSc's restriction, the transpose of
// its interpolation, the right one for residuals.
#pragma once

#include "common/box.hpp"

namespace peers {

struct Stencil {
  explicit Stencil(Box const& box)
      : area(box.spacing(0) * box.spacing(1)),
        across(area * box.coupling(0)),
        along(area * box.coupling(1)),
        centre(2 * (across + along)) {}

  double area;
  /// Weights of the neighbours in the adjacent rows and in the same row.
  double across;
  double along;
  double centre;
};

/// What the equations of a row read besides its unknowns. Here and below, pointers address the
/// row's first interior point, and the unknowns have a boundary point at either end.
struct RowInputs {
  int length;
  double const* below;
  double const* above;
  double const* source;
};

void residual_row(Stencil stencil, RowInputs row, double const* u, double* residual);

/// One over-relaxed Newton step at every second point from `first`, towards residual = `rhs`.
/// A null `rhs` stands for zero.
void relax_row(Stencil stencil, RowInputs row, double const* rhs, int first, double* u);

void jacobian_diagonal_row(Stencil stencil, int length, double const* u, double* diagonal);

}  // namespace peers
