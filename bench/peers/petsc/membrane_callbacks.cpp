#include "petsc/membrane_callbacks.hpp"

#include <petscdmda.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/owned.hpp"
#include "petsc/check.hpp"
#include "petsc/grid.hpp"
#include "petsc/membrane_rows.hpp"

namespace peers {
namespace {

void write_boundary(DMDALocalInfo const& info, Surface surface, PetscInt first_row, PetscInt rows,
                    double* const* u) {
  Box const box = box_of(info);
  for (PetscInt row = first_row; row < first_row + rows; ++row) {
    PetscInt const step = on_boundary(info, row, 1) ? 1 : info.mx - 1;
    for (PetscInt column = 0; column < info.mx; column += step) {
      u[row][column] = height(surface, box, row, column);
    }
  }
}

template <class Write>
void write_rows(DM grid, Vec vector, Write const& write) {
  DMDALocalInfo info{};
  double** rows = nullptr;
  check(DMDAGetLocalInfo(grid, &info));
  check(DMDAVecGetArray(grid, vector, &rows));
  write(info, rows);
  check(DMDAVecRestoreArray(grid, vector, &rows));
}

template <class Height>
void fill(DM grid, Vec vector, Height const& height_at) {
  write_rows(grid, vector, [&](DMDALocalInfo const& info, double** u) {
    Box const box = box_of(info);
    for (PetscInt row = info.ys; row < info.ys + info.ym; ++row) {
      for (PetscInt column = 0; column < info.mx; ++column) {
        u[row][column] = height_at(box, row, column);
      }
    }
  });
}

PetscErrorCode compute_gradient(DMDALocalInfo* info, void* state, void* result, void* context) {
  auto const& problem = *static_cast<Membrane const*>(context);
  auto const* const u = static_cast<double**>(state);
  auto const* const gradient = static_cast<double**>(result);
  Box const box = box_of(*info);
  for (PetscInt row = info->ys; row < info->ys + info->ym; ++row) {
    if (on_boundary(*info, row, 1)) {
      std::fill_n(gradient[row], info->mx, 0.0);
      continue;
    }
    gradient[row][0] = gradient[row][info->mx - 1] = 0.0;
    gradient_row(problem.density, box, {u[row - 1], u[row], u[row + 1]}, gradient[row]);
  }
  return 0;
}

PetscErrorCode set_hessian_row(Mat hessian, DMDALocalInfo const& info, bool has_corners,
                               PetscInt row, PetscInt column, Couplings const& c) {
  PetscInt const point = row * info.mx + column;
  if (on_boundary(info, row, column)) {
    return MatSetValues(hessian, 1, &point, 1, &point, &boundary_diagonal, INSERT_VALUES);
  }
  // PETSc skips the entries with a negative number.
  auto const number = [&](int up, int right) {
    bool const absent =
        on_boundary(info, row + up, column + right) || (up * right != 0 && !has_corners);
    return absent ? -1 : point + up * info.mx + right;
  };
  std::array const neighbours{number(-1, 0), number(-1, 1), number(0, -1), point,
                              number(0, 1),  number(1, -1), number(1, 0)};
  double const diagonal = -(c.below + c.below_right + c.left + c.right + c.above_left + c.above);
  std::array const values{c.below, c.below_right, c.left, diagonal, c.right, c.above_left, c.above};
  return MatSetValues(hessian, 1, &point, neighbours.size(), neighbours.data(), values.data(),
                      INSERT_VALUES);
}

PetscErrorCode compute_hessian(DMDALocalInfo* info, void* state, Mat /*same_matrix*/, Mat hessian,
                               void* context) {
  auto const& problem = *static_cast<Membrane const*>(context);
  auto const* const u = static_cast<double**>(state);
  // Multigrid's coarse states are averages, which are wrong on the boundary. `u` is a copy.
  write_boundary(*info, problem.solution, info->gys, info->gym, u);
  Box const box = box_of(*info);
  std::vector<Couplings> couplings(info->mx);
  // On one rank, a DMDA that only preallocates expects rows without absent entries.
  PetscCall(MatSetOption(hessian, MAT_SORTED_FULL, PETSC_FALSE));
  for (PetscInt row = info->ys; row < info->ys + info->ym; ++row) {
    if (!on_boundary(*info, row, 1)) {
      hessian_row(problem.density, box, {u[row - 1], u[row], u[row + 1]}, couplings.data());
    }
    for (PetscInt column = 0; column < info->mx; ++column) {
      PetscCall(set_hessian_row(hessian, *info, problem.density == Density::area, row, column,
                                couplings[column]));
    }
  }
  PetscCall(MatAssemblyBegin(hessian, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(hessian, MAT_FINAL_ASSEMBLY);
}

}  // namespace

void set_callbacks(DM grid, Membrane& problem) {
  check(DMDASNESSetFunctionLocal(grid, INSERT_VALUES, compute_gradient, &problem));
  check(DMDASNESSetJacobianLocal(grid, compute_hessian, &problem));
}

void set_start(DM grid, Membrane const& problem, Vec u) {
  fill(grid, u, [&](Box const& box, int row, int column) {
    return start_height(problem, box, row, column);
  });
}

void set_boundary_values(DM grid, Membrane const& problem, Vec u) {
  write_rows(grid, u, [&](DMDALocalInfo const& info, double** rows) {
    write_boundary(info, problem.solution, info.ys, info.ym, rows);
  });
}

void set_bounds(SNES snes, DM grid, Membrane const& problem) {
  if (problem.obstacle == nullptr) {
    return;
  }
  Owned<Vec, VecDestroy> lower;
  Owned<Vec, VecDestroy> upper;
  check(DMCreateGlobalVector(grid, lower.out()));
  check(DMCreateGlobalVector(grid, upper.out()));
  fill(grid, lower.get(), [&](Box const& box, int row, int column) {
    return height(problem.obstacle, box, row, column);
  });
  check(VecSet(upper.get(), PETSC_INFINITY));
  check(SNESVISetVariableBounds(snes, lower.get(), upper.get()));
}

}  // namespace peers
