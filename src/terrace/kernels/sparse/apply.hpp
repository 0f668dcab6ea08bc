#pragma once

// Products of a SparseMatrix with flat Vectors, in double. Inputs and outputs must differ.

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// y = A x
void apply(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y);

/// y += A x
void apply_and_add(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y);

/// y = A x for a square A; returns x·y.
double apply_and_dot(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y);

/// r = factor (b - A x); returns r·r.
template <class T>
double residual(const SparseMatrix& a, const Vector<double>& b, const Vector<double>& x,
                double factor, Vector<T>& r);

/// A bound on the norm of the residual that rounding x to double can cause.
double rounding_error(const SparseMatrix& a, const Vector<double>& x);

/// Of a square matrix. Zero where there is no entry.
Vector<double> diagonal(const SparseMatrix& a);

}  // namespace terrace
