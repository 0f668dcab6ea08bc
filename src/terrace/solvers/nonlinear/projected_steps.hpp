#pragma once

#include <terrace/kernels/entrywise.hpp>
#include <terrace/solvers/nonlinear/row_scaling.hpp>

namespace terrace {

/// Steps within bounds for a Hessian that can only be applied.
class ProjectedSteps {
 public:
  ProjectedSteps(const Context& context, const Layout& layout)
      : scaling_(context, layout),
        residual_(context, layout),
        change_(context, layout),
        product_(context, layout) {}

  /// Stands in for `Hessian::smooth_within`, with projected gradient steps on the model.
  DirectionMeasures smooth(const Hessian& hessian, const Vector<double>& g, const Room& room,
                           Vector<double>& d, int sweeps);

  /// Replaces d by the first of d, d/2, d/4, ..., each confined to the room, that lowers the model
  /// enough, or else by zero. Returns the number of Hessian products.
  int backtrack(const Hessian& hessian, const Vector<double>& g, const Room& room,
                Vector<double>& d);

  /// The gradient's free entries. They last until the next call of any member.
  const Vector<double>& free_gradient(const Vector<double>& g, const Room& room);

  RowScaling& scaling() { return scaling_; }

 private:
  RowScaling scaling_;
  Vector<double> residual_, change_, product_;
};

/// A Hessian's rows at the free entries, for vectors that are zero at the others.
class FreeHessian final : public Hessian {
 public:
  FreeHessian(const Hessian& whole, const Room& room) : whole_(whole), room_(room) {}

  void apply(const Vector<double>& v, Vector<double>& product) const override {
    whole_.apply(v, product);
    multiply(room_.free, product, product);
  }

 private:
  const Hessian& whole_;
  const Room& room_;
};

}  // namespace terrace
