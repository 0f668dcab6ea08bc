#pragma once

// Matrices with the same entries in another arrangement.

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// Its rows are sorted.
SparseMatrix transposed(const SparseMatrix& a);

/// With rising global columns in each row, and repeated entries added up. It is `a` itself if that
/// is so.
SparseMatrix sorted_and_merged(const SparseMatrix& a);

/// A square matrix sorted and merged, with zeros stored wherever only the transpose has an entry.
SparseMatrix with_symmetric_pattern(const SparseMatrix& a);

/// This rank's rows without their ghosts, on `context().local()`.
SparseMatrix own_block(const SparseMatrix& a);

/// Whether two matrices list the same columns in the same order.
bool have_same_pattern(const SparseMatrix& a, const SparseMatrix& b);

}  // namespace terrace
