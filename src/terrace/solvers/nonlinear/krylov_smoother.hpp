#pragma once

#include <terrace/solvers/nonlinear/conjugate_directions.hpp>
#include <terrace/solvers/nonlinear/row_scaling.hpp>

namespace terrace {

/// Stands in for `Hessian::smooth` where a Hessian can only be applied. The first few steps of
/// conjugate gradients damp the stiffest modes, and need no bound on the spectrum. Scaling the rows
/// makes them smooth everywhere, and not only where cells or coefficients are stiffest.
class KrylovSmoother {
 public:
  KrylovSmoother(const Context& context, const Layout& layout)
      : scaling_(context, layout),
        directions_(context, layout),
        residual_(context, layout),
        scaled_(context, layout) {}

  /// Improves d towards the solution of H d = g, up to any negative curvature, and measures it.
  DirectionMeasures smooth(const Hessian& hessian, const Vector<double>& g, Vector<double>& d,
                           int sweeps);

  /// The same, for a caller that has updated `scaling()` itself.
  DirectionMeasures sweep(const Hessian& hessian, const Vector<double>& g, Vector<double>& d,
                          int sweeps);

  RowScaling& scaling() { return scaling_; }

 private:
  RowScaling scaling_;
  ConjugateDirections directions_;
  Vector<double> residual_, scaled_;
};

}  // namespace terrace
