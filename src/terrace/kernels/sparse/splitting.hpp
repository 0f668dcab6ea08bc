#pragma once

#include <terrace/kernels/sparse/strength.hpp>

namespace terrace {

/// Rows split into coarse and fine points.
struct Splitting {
  DeviceArray<const int> coarse_number;  ///< of each row, rising; -1 for a fine point
  int coarse_count;
};

/// Each fine point that has links depends strongly on a coarse point. Where strength is mutual, no
/// coarse point does. The result does not depend on the number of threads.
Splitting split_points(const SparseMatrix& a, const Strength& strength);

}  // namespace terrace
