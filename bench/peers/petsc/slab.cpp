#include "petsc/slab.hpp"

#include <mpi.h>
#include <petscdmda.h>
#include <petscsnes.h>

#include <algorithm>

#include "common/box.hpp"
#include "common/world.hpp"
#include "petsc/semilinear.hpp"
#include "petsc/semilinear_rows.hpp"

namespace peers {

DMDALocalInfo grid_info(SNES snes) {
  DM grid = nullptr;
  DMDALocalInfo info{};
  PetscCallAbort(PETSC_COMM_WORLD, SNESGetDM(snes, &grid));
  PetscCallAbort(PETSC_COMM_WORLD, DMDAGetLocalInfo(grid, &info));
  return info;
}

Slab::Slab(DMDALocalInfo const& info, Level const& level)
    : level_(&level),
      first_owned_(static_cast<int>(info.ys)),
      end_owned_(static_cast<int>(info.ys + info.ym)),
      halo_below_(row_length()),
      halo_above_(row_length()) {}

void Slab::exchange_halo(double const* u) {
  int const rank = world_rank();
  int const below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int const above = rank + 1 < world_size() ? rank + 1 : MPI_PROC_NULL;
  auto const shift = [&](int sent_row, int to, Field& halo, int from) {
    MPI_Sendrecv(row(u, sent_row), row_length(), MPI_DOUBLE, to, 0, halo.data(), row_length(),
                 MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  shift(first_owned_, below, halo_above_, above);
  shift(end_owned_ - 1, above, halo_below_, below);
}

RowInputs Slab::inputs(double const* u, int index) const {
  return {row_length(), index > first_owned_ ? row(u, index - 1) : halo_below_.data(),
          index + 1 < end_owned_ ? row(u, index + 1) : halo_above_.data(),
          &level_->source[(index - 1) * level_->box.stride(0)]};
}

void Slab::zero_boundary(double* values) const {
  for (int index = first_owned_; index < end_owned_; ++index) {
    double* const interior = row(values, index);
    interior[-1] = interior[row_length()] = 0.0;
    if (index < first_row() || index >= end_row()) {
      std::fill_n(interior, row_length(), 0.0);
    }
  }
}

}  // namespace peers
