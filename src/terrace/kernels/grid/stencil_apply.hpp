#pragma once

#include <terrace/kernels/grid/stencil.hpp>

namespace terrace {

/// y = A x
template <class T>
void apply(const Stencil<T>& a, const Vector<T>& x, Vector<T>& y);

/// r = b - A x
template <class T>
void residual(const Stencil<T>& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r);

/// y = factor A x + b_factor b, for one stored block of a BlockStencil. y may be b.
void add_product(const Stencil<double>& a, const Stencil<double>& transpose, double factor,
                 const Vector<double>& x, double b_factor, const Vector<double>& b,
                 Vector<double>& y);

/// r = factor (b - A x), computed in double and then rounded. Returns r·r before the rounding.
template <class Out>
double scaled_residual(const Stencil<double>& a, const Vector<double>& b, const Vector<double>& x,
                       double factor, Vector<Out>& r);

}  // namespace terrace
