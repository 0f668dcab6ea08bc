#pragma once

// P^T A P on CPU threads, a coarse node at a time: its row of P^T A is summed in cache and
// multiplied by P at once, so no intermediate matrix is stored.

#include <terrace/kernels/sparse/prolongation.hpp>

namespace terrace::detail {

SparseMatrix galerkin_by_rows(const SparseMatrix& a, const Prolongation& p);

/// Overwrites the values of an earlier result.
void update_galerkin_by_rows(const SparseMatrix& a, const Prolongation& p, SparseMatrix& coarse);

}  // namespace terrace::detail
