#pragma once

#include <terrace/kernels/portability.hpp>

namespace terrace::detail {

/// Coordinates in the directions of a Lattice.
struct Place {
  int at[3];
};

/// A box of cells, numbered so that the red ones of a checkerboard come before the black. Rows of
/// an odd length leave some numbers without a cell. After them comes one number for the whole
/// boundary, and then a layer of ghosts on each side where other ranks' cells lie.
struct Cells {
  int extent[3];
  /// For each side, as a Network counts them, the ghosts on those before it. Each layer includes
  /// its rim.
  int first_ghost[7];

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

  KOKKOS_FORCEINLINE_FUNCTION int ghosts() const { return first_ghost[6]; }
  KOKKOS_FORCEINLINE_FUNCTION int ghost_number(int count) const { return numbers() + 1 + count; }
  KOKKOS_FORCEINLINE_FUNCTION int all_numbers() const { return ghost_number(ghosts()); }

  /// Of a cell just beyond one side.
  KOKKOS_FORCEINLINE_FUNCTION int outer_number(const Place& cell, int side) const {
    if (first_ghost[side] == first_ghost[side + 1]) return numbers();
    const int slow = (side / 2 + 1) % 3;
    const int fast = (side / 2 + 2) % 3;
    return ghost_number(first_ghost[side] + (cell.at[slow] + 1) * (extent[fast] + 2) +
                        cell.at[fast] + 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Place ghost_place(int count) const {
    int side = 0;
    while (count >= first_ghost[side + 1]) ++side;
    const int m = side / 2;
    const int row = extent[(m + 2) % 3] + 2;
    Place cell{};
    cell.at[m] = side % 2 == 1 ? extent[m] : -1;
    cell.at[(m + 1) % 3] = (count - first_ghost[side]) / row - 1;
    cell.at[(m + 2) % 3] = (count - first_ghost[side]) % row - 1;
    return cell;
  }

  /// Of a cell in the box or next to it.
  KOKKOS_FORCEINLINE_FUNCTION int any_number(const Place& cell) const {
    for (int m = 0; m < 3; ++m) {
      if (cell.at[m] < 0) return outer_number(cell, 2 * m);
      if (cell.at[m] == extent[m]) return outer_number(cell, 2 * m + 1);
    }
    return number(cell);
  }
  KOKKOS_FORCEINLINE_FUNCTION int neighbour(Place cell, int side) const {
    const int m = side / 2;
    cell.at[m] += side % 2 == 1 ? 1 : -1;
    return cell.at[m] < 0 || cell.at[m] == extent[m] ? outer_number(cell, side) : number(cell);
  }
};

}  // namespace terrace::detail
