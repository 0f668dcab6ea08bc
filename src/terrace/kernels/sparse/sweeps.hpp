#pragma once

// Kernels on a SlicedMatrix. Inputs and outputs must differ.

#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/sparse/slices.hpp>

namespace terrace {

/// One sweep of Gauss-Seidel, relaxed by the weight.
template <class T>
void sweep(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x, double weight,
           SweepOrder order);

/// A forward sweep of Gauss-Seidel that takes x as zero, and so reads half of the matrix.
template <class T>
void sweep_from_zero(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x);

/// The residual right after `sweep_from_zero`, from the other half.
template <class T>
void residual_after_first_sweep(const SlicedMatrix<T>& a, const Vector<T>& b, const Vector<T>& x,
                                Vector<T>& r);

/// A backward sweep right after `sweep_from_zero`, from the other half.
template <class T>
void sweep_back_after_first(const SlicedMatrix<T>& a, const Vector<T>& b, Vector<T>& x);

/// y = A x
template <class T>
void apply(const SlicedMatrix<T>& a, const Vector<T>& x, Vector<T>& y);

/// r = b - A x
template <class T>
void residual(const SlicedMatrix<T>& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r);

/// One over the sum of the sizes in each row, with the diagonal's sign.
template <class T>
Vector<T> l1_scales(const SlicedMatrix<T>& a);

/// next = x + step * scales * (b - A x) + momentum * (x - next). A null x stands for zero, and with
/// no momentum `next` is not read.
template <class T>
void simultaneous_sweep(const SlicedMatrix<T>& a, const Vector<T>& scales, const Vector<T>& b,
                        const Vector<T>* x, double step, double momentum, Vector<T>& next);

}  // namespace terrace
