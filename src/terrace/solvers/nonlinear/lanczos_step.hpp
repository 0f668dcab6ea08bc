#pragma once

#include <terrace/hierarchy/hessian.hpp>
#include <terrace/solvers/nonlinear/tridiagonal_model.hpp>

namespace terrace {

/// Minimizes a regularized quadratic model over a growing Krylov space, negative curvature
/// included. It builds the basis twice rather than store it, so its memory is three vectors.
class LanczosStep {
 public:
  LanczosStep(const Context& context, const Layout& layout);

  struct Limits {
    double residual;  ///< of the shifted Newton equation
    int iterations;
  };

  /// Writes d, the negative of the step, and measures it. The measures are NaN if the Hessian is.
  DirectionMeasures solve(const Hessian& hessian, const Vector<double>& gradient,
                          double gradient_norm, StepControl& control, const Limits& limits,
                          Vector<double>& d);

  /// Hessian products in the last solve.
  int products() const { return products_; }

 private:
  void start(const Vector<double>& gradient, double gradient_norm);
  void multiply(const Hessian& hessian);
  double orthogonalize(double diagonal, double off_diagonal);
  void advance(double off_diagonal);

  Vector<double> previous_, current_, product_;
  TridiagonalModel model_;
  int products_ = 0;
};

}  // namespace terrace
