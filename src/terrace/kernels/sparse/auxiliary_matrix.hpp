#pragma once

// Makes a Galerkin matrix safe for multigrid, when its terms have cancelled in part or in whole.
// `magnitudes` tells how large the terms were that gave each diagonal entry.

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// For each row, the size of its diagonal entry over its magnitude. It is 0 where `fixed` is not,
/// and where the entry is only rounding error.
Vector<double> surviving_shares(const SparseMatrix& a, const Vector<double>& magnitudes,
                                const Vector<double>& fixed);

/// Zeros in the rows and columns without a share, and elsewhere a diagonal raised so far above
/// rounding that no coarse level is singular or indefinite.
SparseMatrix regularized(const SparseMatrix& a, const Vector<double>& magnitudes,
                         const Vector<double>& shares);

/// The least entry above 0, or infinity.
double least_positive(const Vector<double>& x);

bool have_same_zeros(const Vector<double>& x, const Vector<double>& y);

}  // namespace terrace
