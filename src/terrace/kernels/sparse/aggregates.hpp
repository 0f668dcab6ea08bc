#pragma once

#include <terrace/kernels/sparse/strength.hpp>

namespace terrace {

/// Disjoint sets of strongly linked rows, each around a root, numbered in the order of their roots.
/// They may span ranks, and belong to that of the root. The arrays cover the ghosts too.
struct Aggregates {
  DeviceArray<const int> of_row;  ///< -1 for rows that are left to the smoother
  DeviceArray<const int> roots;   ///< of each row's aggregate, or -1
  Halo halo;                      ///< numbers the aggregates
};

/// Roots are at least three links apart, by links that are strong for both their ends, except next
/// to another rank. The result does not depend on the number of threads.
Aggregates aggregate(const SparseMatrix& a, const Strength& strength);

}  // namespace terrace
