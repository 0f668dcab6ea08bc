#pragma once

#include <terrace/kernels/sparse/launch.hpp>

namespace terrace::detail {

/// Colours from 0 up such that no entry joins two rows of one colour. The pattern must be
/// symmetric.
List<int> colour_rows(const SparseMatrix& a, const Parts& parts);

}  // namespace terrace::detail
