#pragma once

#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/strength.hpp>

namespace terrace {

/// Rows split into coarse and fine points.
struct Splitting {
  DeviceArray<const int> coarse_number;  ///< of each row and ghost; -1 for a fine point
  int coarse_count;                      ///< on this rank, numbered in the order of their rows
  detail::Labels labels;
};

/// Coarse points are an independent set of the strong links, with a few more, so that each fine
/// point reaches one within two links. The result does not depend on the number of threads.
Splitting split_points(const SparseMatrix& a, const Strength& strength);

}  // namespace terrace
