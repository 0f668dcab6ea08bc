#pragma once

#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/solvers/linear/sparse_options.hpp>
#include <vector>

namespace terrace {

/// The interpolation matrices of BoomerAMG, finest first, for MatrixHints::prolongations. There are
/// none if hypre finds nothing to coarsen.
std::vector<SparseMatrix> hypre_prolongations(const SparseMatrix& a,
                                              const SparseOptions& options = {});

}  // namespace terrace
