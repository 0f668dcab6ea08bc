#pragma once

#include <terrace/kernels/grid/rounding.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/solvers/linear/linear_operator.hpp>
#include <utility>

namespace terrace {

/// A Stencil, whose coefficients it shares.
class StencilOperator final : public LinearOperator {
 public:
  explicit StencilOperator(Stencil<double> a) : a_(std::move(a)) { share_links(a_); }

  const Context& context() const override { return a_.context(); }
  Layout layout() const override { return a_.layout(); }

  void apply(const Vector<double>& x, Vector<double>& y) const override {
    terrace::apply(a_, x, y);
  }
  double residual(const Vector<double>& b, const Vector<double>& x, double factor,
                  Vector<double>& r) const override {
    return scaled_residual(a_, b, x, factor, r);
  }
  double rounding_error(const Vector<double>& x) const override {
    return terrace::rounding_error(a_, x);
  }

 private:
  Stencil<double> a_;
};

}  // namespace terrace
