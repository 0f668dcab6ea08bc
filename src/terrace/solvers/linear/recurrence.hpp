#pragma once

#include <cmath>
#include <terrace/solvers/linear/iterative_solver.hpp>

namespace terrace::detail {

/// A system as a method sees it. Residuals are divided by `unit`, which brings the first near 1, so
/// corrections to x are multiplied by it.
struct ScaledSystem {
  const LinearOperator& a;
  Preconditioner& preconditioner;
  Vector<double>& x;
  double unit;
};

/// The steps of one method, from a true residual until the next.
class Recurrence {
 public:
  struct Step {
    double norm = 0;                   ///< of the scaled residual, as the method estimates it
    std::optional<Failure> failure{};  ///< If set, no step was taken.
    bool is_last = false;              ///< The method has no room for another.

    static Step failed(Failure failure) { return {0, failure}; }
  };

  virtual ~Recurrence() = default;

  /// Where `restart` expects the scaled residual. It may be overwritten after `settle`.
  virtual Vector<double>& residual() = 0;

  virtual void restart(double residual_norm) = 0;
  virtual Step step(const ScaledSystem& system) = 0;

  /// Adds to x what the steps have held back. Only a restart may follow.
  virtual void settle(const ScaledSystem& /*system*/) {}
};

/// Watches the values of a quadratic form that should be definite, of either sign.
class SignWatch {
 public:
  explicit SignWatch(Failure if_indefinite) : if_indefinite_(if_indefinite) {}

  void reset() { sign_ = 0; }
  double sign() const { return sign_; }

  std::optional<Failure> check(double value) {
    if (!std::isfinite(value)) return Failure::non_finite;
    if (sign_ == 0) sign_ = std::copysign(1.0, value);
    if (sign_ * value > 0) return std::nullopt;
    return if_indefinite_;
  }

 private:
  Failure if_indefinite_;
  double sign_ = 0;
};

std::unique_ptr<Recurrence> cg_recurrence(const Context&, const Layout&, bool is_flexible);
std::unique_ptr<Recurrence> minres_recurrence(const Context&, const Layout&);
std::unique_ptr<Recurrence> gmres_recurrence(const Context&, const Layout&, int restart);

}  // namespace terrace::detail
