// PETSc's grids. A DMDA includes the boundary, as its interpolation requires, and is cut between
// rows only, which makes PETSc's numbering of the points the natural one.
#pragma once

#include <petscdmda.h>

#include <vector>

#include "common/box.hpp"

namespace peers {

/// Restriction leaks residual into the boundary rows of coarse levels. This diagonal keeps it from
/// turning into a correction there, which would slow convergence.
inline constexpr double boundary_diagonal = 1e30;

/// The boxes that DMDA can reach by halving both axes, finest first.
std::vector<Box> nested_boxes(Box const& finest);

void create_grid(Box const& box, DMDAStencilType stencil, PetscInt coarser_levels, DM* grid);

inline Box box_of(DMDALocalInfo const& info) {
  return {{static_cast<int>(info.my - 2), static_cast<int>(info.mx - 2)}};
}

inline bool on_boundary(DMDALocalInfo const& info, PetscInt row, PetscInt column) {
  return row == 0 || row == info.my - 1 || column == 0 || column == info.mx - 1;
}

/// The interior points of a distributed vector, on every rank.
Field gather_interior(DM grid, Vec vector);

}  // namespace peers
