#pragma once

// Diagonal scalings of a square matrix.

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// A positive D such that the rows of D^-1/2 A D^-1/2 have norms near 1, whatever the diagonal.
Vector<double> equilibrating_diagonal(const SparseMatrix& a);

/// The diagonal or its signs, with 1 in place of zero.
Vector<double> diagonal_divisors(const SparseMatrix& a, bool signs_only);

SparseMatrix divide_rows(const SparseMatrix& a, const Vector<double>& divisors);

}  // namespace terrace
