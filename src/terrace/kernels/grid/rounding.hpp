#pragma once

#include <terrace/kernels/grid/stencil.hpp>

namespace terrace {

/// A bound on the norm of the residual that rounding x to double can cause, underflow included. It
/// is taken row by row, since x is often small where the coefficients are large.
double rounding_error(const Stencil<double>& a, const Vector<double>& x);

}  // namespace terrace
