#pragma once

// Prolongations for one unknown per node, which reproduce constants where the matrix's rows sum to
// zero. Each row keeps its few largest weights.

#include <terrace/kernels/sparse/aggregates.hpp>
#include <terrace/kernels/sparse/short_rows.hpp>
#include <terrace/kernels/sparse/splitting.hpp>

namespace terrace {

/// 1 for each row's aggregate.
detail::ShortRows indicators(const SparseMatrix& a, const Aggregates& aggregates);

/// One Jacobi step, along the strong links, on the indicators of the aggregates. A row's own
/// aggregate comes first.
detail::ShortRows smoothed_indicators(const SparseMatrix& a, const Strength& strength,
                                      const Aggregates& aggregates);

/// Classical interpolation from coarse points up to two strong links away ("extended+i").
Prolongation classical_interpolation(const SparseMatrix& a, const Strength& strength,
                                     const Splitting& splitting);

/// Aggressive classical interpolation, with the roots as coarse points: every other row copies its
/// root, and is then interpolated from its strong neighbours, twice.
Prolongation root_interpolation(const SparseMatrix& a, const Strength& strength,
                                const Aggregates& aggregates);

}  // namespace terrace
