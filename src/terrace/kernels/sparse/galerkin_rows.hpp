#pragma once

// P^T A P on CPU threads, a coarse node at a time: its row of P^T A is summed in cache and
// multiplied by P at once, so no intermediate matrix is stored.

#include <optional>
#include <terrace/kernels/sparse/prolongation.hpp>

namespace terrace::detail {

/// May give up once the result has more than `most_entries`.
std::optional<SparseMatrix> galerkin_by_rows(const SparseMatrix& a, const Prolongation& p,
                                             Index most_entries);

/// Overwrites the values of an earlier result.
void update_galerkin_by_rows(const SparseMatrix& a, const Prolongation& p, SparseMatrix& coarse);

}  // namespace terrace::detail
