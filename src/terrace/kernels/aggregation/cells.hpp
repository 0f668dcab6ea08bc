#pragma once

#include <terrace/kernels/portability.hpp>

namespace terrace::detail {

/// Coordinates in the directions of a Lattice.
struct Place {
  int at[3];
};

/// A box of cells, numbered so that the red ones of a checkerboard come before the black. Rows of
/// an odd length leave some numbers without a cell.
struct Cells {
  int extent[3];

  KOKKOS_FORCEINLINE_FUNCTION int half_row() const { return (extent[0] + 1) / 2; }
  KOKKOS_FORCEINLINE_FUNCTION int per_colour() const { return extent[1] * extent[2] * half_row(); }
  KOKKOS_FORCEINLINE_FUNCTION int numbers() const { return 2 * per_colour(); }

  KOKKOS_FORCEINLINE_FUNCTION bool holds(const Place& cell) const {
    return cell.at[0] < extent[0] && cell.at[1] < extent[1] && cell.at[2] < extent[2];
  }
  KOKKOS_FORCEINLINE_FUNCTION int number(const Place& cell) const {
    const int colour = (cell.at[0] ^ cell.at[1] ^ cell.at[2]) & 1;
    return colour * per_colour() + (cell.at[1] * extent[2] + cell.at[2]) * half_row() +
           (cell.at[0] >> 1);
  }

  /// Counts row by row instead, up to `numbers()`, so that neighbours are visited close in time.
  KOKKOS_FORCEINLINE_FUNCTION Place in_row_order(int count) const {
    const int row = count / (2 * half_row());
    return {{count % (2 * half_row()), row / extent[2], row % extent[2]}};
  }

  Cells halved() const { return {{(extent[0] + 1) / 2, (extent[1] + 1) / 2, (extent[2] + 1) / 2}}; }
  bool is_single() const { return extent[0] == 1 && extent[1] == 1 && extent[2] == 1; }
};

}  // namespace terrace::detail
