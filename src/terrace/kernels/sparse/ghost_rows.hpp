#pragma once

// Setups that need whole rows of other ranks. All ranks make these calls together.

#include <terrace/kernels/sparse/assembly.hpp>

namespace terrace {

/// The entries of this rank's rows and of `others`, which are global numbers.
std::vector<MatrixEntry> entries_with_rows(const SparseMatrix& a, const std::vector<Index>& others);

/// A sorted matrix on the local Context, with a row and a column for each label. New numbers among
/// the entries get labels first. It does not communicate.
SparseMatrix labelled_matrix(std::vector<MatrixEntry> entries, detail::Labels& rows,
                             detail::Labels& columns);

/// A B, sorted. Each rank owns the same rows of B as columns of A.
SparseMatrix product(const SparseMatrix& a, const SparseMatrix& b);

}  // namespace terrace
