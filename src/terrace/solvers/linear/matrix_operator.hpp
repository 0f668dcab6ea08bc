#pragma once

#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/solvers/linear/linear_operator.hpp>
#include <utility>

namespace terrace {

/// A square SparseMatrix, whose Views it shares.
class MatrixOperator final : public LinearOperator {
 public:
  explicit MatrixOperator(SparseMatrix a) : a_(std::move(a)) { require_square(a_); }

  const Context& context() const override { return a_.context(); }
  Layout layout() const override { return a_.layout(); }

  void apply(const Vector<double>& x, Vector<double>& y) const override {
    terrace::apply(a_, x, y);
  }
  double apply_and_dot(const Vector<double>& x, Vector<double>& y) const override {
    return terrace::apply_and_dot(a_, x, y);
  }
  double residual(const Vector<double>& b, const Vector<double>& x, double factor,
                  Vector<double>& r) const override {
    return terrace::residual(a_, b, x, factor, r);
  }
  double rounding_error(const Vector<double>& x) const override {
    return terrace::rounding_error(a_, x);
  }

 private:
  SparseMatrix a_;
};

}  // namespace terrace
