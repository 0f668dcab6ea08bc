#pragma once

#include <terrace/solvers/options.hpp>

namespace terrace {

enum class Method {
  rmtr,   ///< recursive multilevel trust region
  marc,   ///< multilevel adaptive cubic regularization
  tr,     ///< trust region on one level
  arc,    ///< adaptive cubic regularization on one level
  mgopt,  ///< MG/OPT: multilevel, with a line search
  mlgd,   ///< multilevel gradient descent with quadratic regularization
  lbfgs,  ///< L-BFGS with a line search, on one level
  psc,    ///< parallel subspace correction over the levels
  ssc,    ///< successive subspace correction over the levels
};

constexpr bool is_multilevel(Method method) {
  return method != Method::tr && method != Method::arc && method != Method::lbfgs;
}

/// How closely a coarse model matches the level above at the current point.
enum class CoarseModelKind {
  first_order,   ///< the coarse objective, corrected to have the restricted gradient
  second_order,  ///< and also the Hessian P^T H P
  galerkin,      ///< the quadratic with that gradient and Hessian
  subspace,      ///< the level above itself, as f(x + P y); it costs as much to evaluate
};

constexpr bool has_quadratic_term(CoarseModelKind kind) {
  return kind == CoarseModelKind::second_order || kind == CoarseModelKind::galerkin;
}

/// The shape of a trust region: a ball, or a box that limits each entry of a step by itself.
enum class StepNorm { two, max };

/// Where the curvature of the Taylor model comes from.
enum class HessianKind {
  exact,  ///< the objective
  lbfgs,  ///< past steps, around an initial matrix that is the multilevel cycle or else a scalar
  differences,  ///< a difference of gradients for each product
};

enum class EvaluationPrecision {
  only_double,
  variable,  ///< float wherever the objective offers it and its error is small enough
};

enum class Schedule {
  v_cycle,      ///< A step is a coarse step improved by smoothing; each level takes one per visit.
  free,         ///< A coarse step or else a Krylov step, as published; two steps per visit.
  alternating,  ///< A coarse step, and then smoothing as a step of its own.
  additive,     ///< A step is the sum of a coarse step and of smoothing from the same point.
};

/// Fields that are not set follow the problem.
struct MinimizeOptions {
  Method method = Method::rmtr;
  std::optional<CoarseModelKind> coarse_model{};
  Schedule schedule = Schedule::v_cycle;
  bool coarse_start = true;
  std::optional<int> max_levels{};
  std::optional<int> sweeps{};
  double recursion_threshold = 0.1;
  std::optional<double> initial_radius{};
  std::optional<double> initial_cubic_weight{};
  std::optional<double> subproblem_rtol{};
  std::optional<HessianKind> hessian{};
  int memory = 5;
  EvaluationPrecision precision = EvaluationPrecision::only_double;
  StepNorm norm = StepNorm::two;

  template <class Field>
  void describe(const Field& field) {
    const Range<double> positive{1e-300};
    field("method", method,
          choices<Method>("rmtr", "marc", "tr", "arc", "mgopt", "mlgd", "lbfgs", "psc", "ssc"),
          "method");
    field("coarse-model", coarse_model,
          choices<CoarseModelKind>("first-order", "second-order", "galerkin", "subspace"),
          "coarse model");
    field("schedule", schedule, choices<Schedule>("v-cycle", "free", "alternating", "additive"),
          "order of the steps");
    field("coarse-start", coarse_start, choices<bool>("false", "true"),
          "begin with a step solved on the coarse levels");
    field("max-levels", max_levels, Range<int>{1}, "limit on the number of levels");
    field("sweeps", sweeps, Range<int>{1, 100}, "smoothing sweeps per step");
    field("recursion-threshold", recursion_threshold, Range<double>{1e-6, 1},
          "the share of the gradient that a coarse level must see");
    field("initial-radius", initial_radius, positive, "first radius of rmtr and tr");
    field("initial-cubic-weight", initial_cubic_weight, positive, "first weight of marc and arc");
    field("subproblem-rtol", subproblem_rtol, Range<double>{0, 1}, "tolerance of Krylov steps");
    field("hessian", hessian, choices<HessianKind>("exact", "lbfgs", "differences"),
          "source of curvature");
    field("memory", memory, Range<int>{1, 100}, "steps that an L-BFGS model remembers");
    field("precision", precision, choices<EvaluationPrecision>("double", "variable"),
          "arithmetic of evaluations");
    field("norm", norm, choices<StepNorm>("2", "max"), "norm of the trust region");
  }
};

/// Checks the options, and fills in what the method implies. `hessian` is then always set.
MinimizeOptions resolved(MinimizeOptions options, bool has_hessian);

}  // namespace terrace
