#pragma once

#include <optional>
#include <string>
#include <terrace/kernels/layout.hpp>
#include <terrace/kernels/ranks/traffic.hpp>
#include <vector>

namespace terrace {

enum class Status {
  converged,       ///< The true residual or gradient, in double, meets the tolerance.
  max_iterations,  ///< The iteration limit came first.
  rounding_limit,  ///< The tolerance is below what double precision can resolve.
  stalled,         ///< Progress ended for another reason.
  diverged,        ///< The residual grows: the operator is not positive definite.
  non_finite,      ///< NaN or infinity in the data or from the objective.
  interrupted,     ///< The monitor asked to stop.
  unbounded,       ///< The objective falls without limit.
};

/// The enumerator's name.
const char* to_string(Status status);

/// The state after an iteration. Iteration 0 is the start.
struct Iterate {
  int iteration = 0;
  double norm = 0;           ///< of the residual or the gradient
  double relative_norm = 0;  ///< what `rtol` is compared with
  std::optional<double> objective;
  double seconds = 0;  ///< since the solve began
};

struct LevelReport {
  std::string name;
  Index unknowns = 0;
  long visits = 0;
  long recursive_steps = 0;     ///< Minimization: steps that came from the next level,
  long taylor_steps = 0;        ///< steps made on this level alone,
  long rejected_steps = 0;      ///< those of either kind that were rejected,
  long hessian_products = 0;    ///< and Hessian products, with a smoothing sweep counted as one.
  double seconds = 0;           ///< Host time on this level, without the coarser ones.
  long float_evaluations = 0;   ///< Of the objective, by precision, without those that stand in
  long double_evaluations = 0;  ///< for Hessian products.
  Index entries = 0;            ///< of a sparse matrix
  int ranks = 1;                ///< that own some of the unknowns
  /// Each time and each count of traffic is the largest among the ranks.
  double compute_seconds = 0;
  Traffic traffic{};
};

struct Report {
  Status status = Status::max_iterations;
  std::string reason;
  std::vector<Iterate> history;
  std::vector<LevelReport> levels;
  double setup_seconds = 0;
  double solve_seconds = 0;
  int ranks = 1;

  bool converged() const { return status == Status::converged; }
  int iterations() const { return history.back().iteration; }
  double relative_norm() const { return history.back().relative_norm; }
};

}  // namespace terrace
