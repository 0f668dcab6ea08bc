#pragma once

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// The number of components, if a sample of rows looks like the equations of a vector field whose
/// nodes have consecutive unknowns on one rank; else 1. The rows must be sorted.
int likely_block_size(const SparseMatrix& a);

}  // namespace terrace
