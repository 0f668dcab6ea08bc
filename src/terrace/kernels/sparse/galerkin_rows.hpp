#pragma once

// P^T A P on CPU threads, a coarse node at a time: its row of P^T A is summed in cache and
// multiplied by P at once, so no intermediate matrix is stored.

#include <optional>
#include <terrace/kernels/sparse/prolongation.hpp>

namespace terrace::detail {

/// One rank's share of the two transfers in a product.
struct GalerkinFactors {
  WeightRows restriction;   ///< by node, over the rows of A
  WeightRows prolongation;  ///< a row for each column of A
  int nodes;                ///< that the prolongation reaches
  int width;
};

/// A and the result are local matrices. May give up once that has more than `most_entries`.
std::optional<SparseMatrix> galerkin_by_rows(const SparseMatrix& a, const GalerkinFactors& p,
                                             Index most_entries);

/// Overwrites the values of an earlier result.
void update_galerkin_by_rows(const SparseMatrix& a, const GalerkinFactors& p, SparseMatrix& coarse);

}  // namespace terrace::detail
