// A rank's rows of one level, as laid out in a global vector of a DMDA cut between rows only.
#pragma once

#include <petscdmda.h>
#include <petscsnes.h>

#include <algorithm>
#include <cstddef>

#include "common/box.hpp"
#include "petsc/semilinear.hpp"
#include "petsc/semilinear_rows.hpp"

namespace peers {

/// The layout of the level that `snes` is working on.
DMDALocalInfo grid_info(SNES snes);

/// Exchanging two rows here saves the copy of a whole vector that DMGlobalToLocal makes.
class Slab {
 public:
  Slab(DMDALocalInfo const& info, Level const& level);

  [[nodiscard]] Stencil stencil() const { return Stencil(level_->box); }
  [[nodiscard]] int row_length() const { return level_->box.points[1]; }
  /// The owned interior rows are [first_row, end_row).
  [[nodiscard]] int first_row() const { return std::max(first_owned_, 1); }
  [[nodiscard]] int end_row() const { return std::min(end_owned_, level_->box.points[0] + 1); }

  /// The first interior point of an owned row.
  template <class Value>
  [[nodiscard]] Value* row(Value* values, int index) const {
    return values + (index - first_owned_) * pitch() + 1;
  }

  /// Fetches the neighbouring ranks' adjacent rows of `u`, for `inputs`.
  void exchange_halo(double const* u);
  [[nodiscard]] RowInputs inputs(double const* u, int index) const;
  void zero_boundary(double* values) const;

 private:
  [[nodiscard]] std::ptrdiff_t pitch() const { return row_length() + 2; }

  Level const* level_;
  int first_owned_;
  int end_owned_;
  Field halo_below_;
  Field halo_above_;
};

}  // namespace peers
