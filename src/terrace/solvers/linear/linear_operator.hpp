#pragma once

#include <terrace/kernels/vector.hpp>

namespace terrace {

/// A square matrix A, known by its products. Inputs and outputs are different vectors.
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  virtual const Context& context() const = 0;
  virtual Layout layout() const = 0;

  /// y = A x, whatever y holds.
  virtual void apply(const Vector<double>& x, Vector<double>& y) const = 0;

  /// y = A x; returns x·y.
  virtual double apply_and_dot(const Vector<double>& x, Vector<double>& y) const;

  /// r = factor (b - A x); returns r·r.
  virtual double residual(const Vector<double>& b, const Vector<double>& x, double factor,
                          Vector<double>& r) const;

  /// A bound on the norm of the residual that rounding x to double can cause. The default is an
  /// estimate, from one product with random signs.
  virtual double rounding_error(const Vector<double>& x) const;
};

}  // namespace terrace
