#pragma once

#include <terrace/hierarchy/hessian.hpp>
#include <terrace/solvers/linear/conjugate_directions.hpp>

namespace terrace {

/// Stands in for `Hessian::smooth` where a Hessian can only be applied. The first few steps of
/// conjugate gradients damp the stiffest modes, and need no bound on the spectrum.
class KrylovSmoother {
 public:
  KrylovSmoother(const Context& context, const Layout& layout)
      : directions_(context, layout), residual_(context, layout) {}

  /// Improves d towards the solution of H d = g, up to any negative curvature, and measures it.
  DirectionMeasures smooth(const Hessian& hessian, const Vector<double>& g, Vector<double>& d,
                           int sweeps);

 private:
  ConjugateDirections directions_;
  Vector<double> residual_;
};

}  // namespace terrace
