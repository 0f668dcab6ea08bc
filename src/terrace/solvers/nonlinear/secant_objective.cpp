#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/secant_objective.hpp>
#include <utility>

namespace terrace {

SecantObjective::SecantObjective(Objective& objective, const MinimizeOptions& options)
    : objective_(objective),
      options_(options),
      last_gradient_(zeros_like(objective)),
      hessian_(objective, options.hessian == HessianKind::lbfgs ? options.memory : 0) {}

double SecantObjective::value_and_gradient(const Vector<double>& x, Vector<double>& gradient) {
  return evaluate(x, x, gradient).value;
}

Evaluation SecantObjective::evaluate(const Vector<double>& x, const Vector<double>& previous,
                                     Vector<double>& gradient) {
  const Evaluation evaluation = objective_.evaluate(x, previous, gradient);
  copy(gradient, last_gradient_);
  return evaluation;
}

const Hessian& SecantObjective::hessian(const Vector<double>& x) {
  if (std::exchange(solve_of_hessian_, *solves_) != *solves_) hessian_.forget();
  hessian_.move_to(x, last_gradient_);
  return hessian_;
}

std::optional<Coarsening> SecantObjective::wrapped(std::optional<Coarsening> next) const {
  if (!next || !next->objective) return next;
  auto coarse = std::make_unique<SecantObjective>(*next->objective, options_);
  coarse->owned_ = std::move(next->objective);
  coarse->solves_ = solves_;
  next->objective = std::move(coarse);
  return next;
}

}  // namespace terrace
