#pragma once

#include <terrace/kernels/layout.hpp>
#include <terrace/kernels/portability.hpp>

namespace terrace::detail {

/// The point that a kernel is asked to work on.
struct Point {
  int i, j, k;
  Index index;           ///< Offset from the first owned entry.
  bool inside;           ///< False in the padding that completes a row's last chunk.
  bool near_end = true;  ///< False only where the row's end is known to lie further on.

  /// Whether this is the row's last point. The test costs nothing away from the end.
  KOKKOS_FORCEINLINE_FUNCTION bool is_at(int last_k) const { return near_end && k == last_k; }

  /// Writes a result, keeping the padding zero.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void store(T* field, T value) const {
    field[index] = inside ? value : T(0);
  }
};

/// The points of a launch: planes and rows `first + n * step` of a layout, and `width` columns.
struct Sites {
  Layout layout;
  int width;
  int first[2] = {0, 0};
  int step[2] = {1, 1};  ///< 1 or 2
  /// Planes and rows beyond the layout's last, from -1 to 2, for launches over cells or ghosts.
  int extra[2] = {0, 0};
  int column_step = 1;  ///< the layout's columns for each of the launch's
  Index offset = 0;     ///< added to every index

  Sites(const Layout& layout) : layout(layout), width(layout.extent[2]) {}

  Sites component(int number) const {
    Sites part = *this;
    part.layout.components = 1;
    part.offset += number * layout.storage;
    return part;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index row_start(int i, int j) const {
    return offset + i * layout.stride[0] + j * layout.stride[1];
  }

  Region all() const { return {{0, 0, 0}, {layout.extent[0], layout.extent[1], width}}; }

  /// Of the planes or rows within a part of `all`.
  int first_in(const Region& part, int axis) const {
    return part.begin[axis] + ((part.begin[axis] ^ first[axis]) & (step[axis] - 1));
  }
  int end_in(const Region& part, int axis) const {
    return part.end[axis] + (part.end[axis] == layout.extent[axis] ? extra[axis] : 0);
  }
};

/// How the CPU completes a row whose length is no multiple of a chunk.
enum class Tail {
  exact,   ///< With a shorter loop. For kernels that call functions, which do not vectorize masked.
  masked,  ///< With a whole chunk, in which the kernel runs under a condition.
  padded,  ///< The kernel runs past the end too. It needs a ghosted layout, and Point::store.
};

/// Point k of a transfer reads from `Before` columns before column `k * Step` to `After` after it.
template <int Step, int Before, int After>
struct ColumnReach {
  static constexpr int kStep = Step;
  static constexpr int kBefore = Before;
  static constexpr int kAfter = After;
};

template <int N>
struct Sums {
  double values[N];
  KOKKOS_FORCEINLINE_FUNCTION double operator[](int n) const { return values[n]; }
};

}  // namespace terrace::detail
