#pragma once

#include <memory>
#include <optional>
#include <terrace/solvers/linear/linear_operator.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>
#include <terrace/solvers/progress.hpp>

namespace terrace {

/// Why a method gave up. Another method may still succeed.
enum class Failure {
  indefinite_matrix,          ///< p·A p changed its sign, or was zero.
  indefinite_preconditioner,  ///< r·B r did.
  singular,                   ///< The residual seems to have a part outside the range of A.
  stagnation,                 ///< Restarts no longer lower the true residual.
  divergence,                 ///< The residual grew by many powers of ten.
  non_finite,                 ///< A or B gave NaN or infinity.
};

namespace detail {
class Recurrence;
}

/// What the Krylov methods and gradient descent share: scaling, stopping and the recovery from
/// breakdowns. The last entry of a history is the true residual of the returned x, which is never
/// above that of the start. Earlier entries may be the method's estimates.
class IterativeSolver {
 public:
  IterativeSolver(IterativeSolver&&) noexcept;
  IterativeSolver& operator=(IterativeSolver&&) noexcept;
  ~IterativeSolver();

  /// `x` holds the start, and then the result.
  Report solve(const LinearOperator& a, Preconditioner& preconditioner, const Vector<double>& b,
               Vector<double>& x, const Stopping& stopping = {});

  /// Begins a solve in `progress`, or continues one in which another method has failed. Either way
  /// it leaves a status and a reason there. Returns nothing if no other method should follow. With
  /// `may_give_up`, a pace too slow to meet the limit on iterations is a failure.
  std::optional<Failure> iterate(const LinearOperator& a, Preconditioner& preconditioner,
                                 const Vector<double>& b, Vector<double>& x, Progress& progress,
                                 bool may_give_up = false);

 protected:
  explicit IterativeSolver(std::unique_ptr<detail::Recurrence> recurrence);

 private:
  std::unique_ptr<detail::Recurrence> recurrence_;
  /// The best iterate so far. A solve that starts from zero and never restarts does without.
  std::optional<Vector<double>> fallback_;
};

}  // namespace terrace
