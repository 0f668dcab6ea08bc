#pragma once

#include <optional>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

/// The search directions of conjugate gradients, in the flexible form: each is made A-orthogonal to
/// the last explicitly. The preconditioner may therefore be inexact or unsymmetric, and every
/// residual may have its own scale.
class ConjugateDirections {
 public:
  ConjugateDirections(const Context& context, const Layout& layout)
      : direction_(context, layout), product_(context, layout) {}

  void restart() { curvature_ = 0; }

  /// Takes a residual and its preconditioned form. Returns the step length along `direction()`, or
  /// nothing if A is not positive there. `apply(x, y)` sets y = A x.
  template <class T, class Apply>
  std::optional<double> advance(const Vector<T>& residual, const Vector<T>& preconditioned,
                                const Apply& apply) {
    if (curvature_ > 0) {
      add(1.0, preconditioned, -dot(preconditioned, product_) / curvature_, direction_, direction_);
    } else {
      copy(preconditioned, direction_);
    }
    apply(direction_, product_);
    const auto [slope, curvature] = dots(residual, product_, direction_);
    curvature_ = curvature;
    if (curvature < 0) return std::nullopt;
    return curvature == 0 ? 0 : slope / curvature;
  }

  const Vector<double>& direction() const { return direction_; }
  /// A times the direction.
  const Vector<double>& product() const { return product_; }

 private:
  Vector<double> direction_, product_;
  double curvature_ = 0;
};

}  // namespace terrace
