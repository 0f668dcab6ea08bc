#pragma once

#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/measures.hpp>

namespace terrace {

/// Gershgorin bounds on a stencil A with diagonal D.
struct StencilBounds {
  double norm;               ///< of A
  double scaled_norm;        ///< of D^-1 A
  double smallest_diagonal;  ///< NaN if any coefficient is
};

template <class T>
StencilBounds bounds(const Stencil<T>& a);

template <class T>
void diagonal(const Stencil<T>& a, Vector<T>& d);

DirectionMeasures measure_direction(const Stencil<double>& h, const Vector<double>& g,
                                    const Vector<double>& d);

}  // namespace terrace
