#include "petsc/semilinear_callbacks.hpp"

#include <petscdmda.h>
#include <petscsnes.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/box.hpp"
#include "petsc/check.hpp"
#include "petsc/grid.hpp"
#include "petsc/semilinear.hpp"
#include "petsc/semilinear_rows.hpp"
#include "petsc/slab.hpp"

namespace peers {
namespace {

constexpr int red = 0;
constexpr int black = 1;

Slab slab_of(DMDALocalInfo const& info, void* context) {
  auto const& levels = *static_cast<std::vector<Level> const*>(context);
  return {info, *std::find_if(levels.begin(), levels.end(), [&](Level const& level) {
            return level.box.points[0] + 2 == info.my;
          })};
}

PetscErrorCode compute_residual(SNES snes, Vec solution, Vec residual, void* context) {
  Slab slab = slab_of(grid_info(snes), context);
  double const* u = nullptr;
  double* f = nullptr;
  PetscCall(VecGetArrayRead(solution, &u));
  PetscCall(VecGetArrayWrite(residual, &f));
  slab.exchange_halo(u);
  for (int row = slab.first_row(); row < slab.end_row(); ++row) {
    residual_row(slab.stencil(), slab.inputs(u, row), slab.row(u, row), slab.row(f, row));
  }
  slab.zero_boundary(f);
  PetscCall(VecRestoreArrayWrite(residual, &f));
  return VecRestoreArrayRead(solution, &u);
}

// Black follows red one row behind, so that a sweep passes through memory once. The slab's two edge
// rows get their red update first because the neighbouring ranks need it.
void red_black_sweep(Slab& slab, double const* rhs, double* u) {
  auto const relax = [&](int row, int colour) {
    relax_row(slab.stencil(), slab.inputs(u, row), rhs == nullptr ? nullptr : slab.row(rhs, row),
              (row + 1 + colour) % 2, slab.row(u, row));
  };
  int const first = slab.first_row();
  int const last = slab.end_row() - 1;
  slab.exchange_halo(u);
  if (first <= last) {
    relax(first, red);
  }
  if (first < last) {
    relax(last, red);
  }
  slab.exchange_halo(u);
  for (int row = first; row <= last; ++row) {
    if (row + 1 < last) {
      relax(row + 1, red);
    }
    relax(row, black);
  }
}

PetscErrorCode smooth(SNES snes, Vec solution, Vec rhs, void* context) {
  Slab slab = slab_of(grid_info(snes), context);
  double const* b = nullptr;
  double* u = nullptr;
  // Only the coarse levels of FAS have a right-hand side.
  if (rhs != nullptr) {
    PetscCall(VecGetArrayRead(rhs, &b));
  }
  PetscCall(VecGetArray(solution, &u));
  red_black_sweep(slab, b, u);
  if (rhs != nullptr) {
    PetscCall(VecRestoreArrayRead(rhs, &b));
  }
  return VecRestoreArray(solution, &u);
}

PetscErrorCode set_jacobian_row(Mat jacobian, DMDALocalInfo const& info, Stencil const& stencil,
                                PetscInt row, Field const& diagonal) {
  auto const coupling = [](double weight, PetscInt neighbour, PetscInt extent) {
    return neighbour == 0 || neighbour == extent - 1 ? 0.0 : -weight;
  };
  for (PetscInt column = 0; column < info.mx; ++column) {
    PetscInt const point = row * info.mx + column;
    if (on_boundary(info, row, column)) {
      PetscCall(MatSetValues(jacobian, 1, &point, 1, &point, &boundary_diagonal, INSERT_VALUES));
      continue;
    }
    std::array const neighbours{point - info.mx, point - 1, point, point + 1, point + info.mx};
    std::array const values{coupling(stencil.across, row - 1, info.my),
                            coupling(stencil.along, column - 1, info.mx), diagonal[column - 1],
                            coupling(stencil.along, column + 1, info.mx),
                            coupling(stencil.across, row + 1, info.my)};
    PetscCall(MatSetValues(jacobian, 1, &point, neighbours.size(), neighbours.data(), values.data(),
                           INSERT_VALUES));
  }
  return 0;
}

PetscErrorCode compute_jacobian(SNES snes, Vec solution, Mat /*same_matrix*/, Mat jacobian,
                                void* context) {
  DMDALocalInfo const info = grid_info(snes);
  Slab const slab = slab_of(info, context);
  Field diagonal(slab.row_length());
  double const* u = nullptr;
  PetscCall(VecGetArrayRead(solution, &u));
  for (int row = info.ys; row < info.ys + info.ym; ++row) {
    jacobian_diagonal_row(slab.stencil(), slab.row_length(), slab.row(u, row), diagonal.data());
    PetscCall(set_jacobian_row(jacobian, info, slab.stencil(), row, diagonal));
  }
  PetscCall(VecRestoreArrayRead(solution, &u));
  PetscCall(MatAssemblyBegin(jacobian, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(jacobian, MAT_FINAL_ASSEMBLY);
}

}  // namespace

void set_callbacks(DM grid, std::vector<Level>& levels) {
  check(DMSNESSetFunction(grid, compute_residual, &levels));
  check(DMSNESSetJacobian(grid, compute_jacobian, &levels));
  check(DMSNESSetNGS(grid, smooth, &levels));
}

}  // namespace peers
