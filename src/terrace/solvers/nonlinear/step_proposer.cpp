#include <algorithm>
#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/step_proposer.hpp>

namespace terrace {
namespace {

LineModel unit_line(const DirectionMeasures& direction) {
  return {std::abs(direction.slope) / std::sqrt(direction.squared_length),
          direction.curvature / direction.squared_length};
}

// The minimizer of the regularized model along a direction.
std::optional<Proposal> best_step(StepControl& control, const DirectionMeasures& direction,
                                  bool is_bounded) {
  const LineModel line = unit_line(direction);
  if (!std::isfinite(line.slope) || !std::isfinite(line.curvature)) return std::nullopt;
  const double whole = std::sqrt(direction.squared_length);
  if (line.curvature <= 0 && !control.has_limit()) {
    control.limit_to(line, std::max(whole, natural_length(line)));
  }
  double length = control.best_length(line);
  if (is_bounded) {
    // Only a share of the direction is sure to be feasible, and only all of it reaches a bound.
    if (direction.slope <= 0) return std::nullopt;
    const bool may_take_all = length > 0.75 * whole && whole <= control.allowed_length(INFINITY);
    length = may_take_all ? whole : std::min(length, whole);
  }
  const double decrease = line.decrease(length);
  if (!(decrease > 0 && std::isfinite(decrease))) return std::nullopt;
  return Proposal{std::copysign(length / whole, direction.slope), length, line, decrease};
}

}  // namespace

ProjectedSteps& StepProposer::projected() {
  return projected_ ? *projected_
                    : projected_.emplace(state_.trial.context(), state_.trial.layout());
}

DirectionMeasures StepProposer::in_own_norm(DirectionMeasures direction) const {
  if (state_.uses_max_norm) direction.squared_length = std::pow(max_norm(state_.trial), 2);
  return direction;
}

std::optional<Proposal> StepProposer::best_along(const DirectionMeasures& measures) {
  return best_step(*state_.control, in_own_norm(measures), state_.bounds() != nullptr);
}

DirectionMeasures StepProposer::measure_confined() {
  if (const Room* room = state_.room()) confine(*room, 1, state_.trial);
  const auto [slope, square] = dots(state_.gradient, state_.trial, state_.trial);
  return in_own_norm({slope, 0, square});
}

std::optional<Proposal> StepProposer::unsmoothed(double coarse_decrease) {
  DirectionMeasures direction = measure_confined();
  if (!(direction.slope > 0 && direction.squared_length > 0)) return std::nullopt;
  // The parabola with this slope that falls by the coarse model's decrease.
  direction.curvature = 2 * (direction.slope - coarse_decrease);
  const LineModel line = unit_line(direction);
  // Transfer::interpolate may stretch a step more than P does, and so out of a trust region.
  const double whole = std::sqrt(direction.squared_length);
  const double length = std::min(whole, state_.control->allowed_length(INFINITY));
  return Proposal{length / whole, length, line, line.decrease(length), Proposal::Model::coarse};
}

std::optional<Proposal> StepProposer::jump() {
  const DirectionMeasures direction = measure_confined();
  const double length = std::sqrt(direction.squared_length);
  if (!std::isnormal(length)) return std::nullopt;
  const LineModel line{direction.slope / length, direction.slope / direction.squared_length};
  return Proposal{1, length, line, direction.slope / 2, Proposal::Model::none};
}

std::optional<Proposal> StepProposer::along_gradient() {
  StepControl& control = *state_.control;
  const LineModel steepest{state_.current.gradient_norm, 0};
  // Without curvature, the only length in the problem's units is that over which f would vanish.
  const double length = state_.current.magnitude / steepest.slope;
  if (!control.has_limit()) {
    control.limit_to(steepest, std::isnormal(length) ? length : natural_length(steepest));
  }
  if (state_.bounds() == nullptr) {
    scale(1 / steepest.slope, state_.gradient, state_.trial);
    return best_along({steepest.slope, 0, 1});
  }
  scale(control.best_length(steepest) / steepest.slope, state_.gradient, state_.trial);
  return best_along(measure_confined());
}

std::optional<Proposal> StepProposer::quasi_newton(const Hessian& hessian) {
  const FeasibleSet* bounds = state_.bounds();
  const auto direction = hessian.solve(
      state_.gradient, bounds != nullptr ? &bounds->room.free : nullptr, state_.trial);
  if (!direction) return std::nullopt;
  if (bounds == nullptr) return best_along(*direction);
  // The step is projected, and taken to be the minimizer along its new line.
  const auto unbounded = best_step(*state_.control, in_own_norm(*direction), false);
  if (!unbounded) return std::nullopt;
  scale(unbounded->multiple, state_.trial, state_.trial);
  DirectionMeasures confined = measure_confined();
  confined.curvature = confined.slope;
  return best_along(confined);
}

std::optional<Proposal> StepProposer::conjugated(const Hessian& hessian,
                                                 const DirectionMeasures& direction, double to_beat,
                                                 long& products) {
  const Room* room = state_.room();
  ++products;
  if (Vector<double>* combined =
          past_steps_.combine(hessian, state_.gradient, room != nullptr ? &room->free : nullptr,
                              state_.trial, direction)) {
    // A sweep brings it back within the bounds.
    const DirectionMeasures measures =
        smooth(hessian, *combined, room != nullptr ? 1 : 0, products);
    std::swap(*combined, state_.trial);
    const auto step = best_along(measures);
    if (step && step->predicted_decrease > to_beat) return step;
    std::swap(*combined, state_.trial);
  }
  past_steps_.clear();
  return std::nullopt;
}

DirectionMeasures StepProposer::smooth(const Hessian& hessian, Vector<double>& d, int sweeps,
                                       long& products) {
  const Vector<double>& g = state_.gradient;
  const Room* room = state_.room();
  auto direction =
      room != nullptr ? hessian.smooth_within(*room, g, d, sweeps) : hessian.smooth(g, d, sweeps);
  if (!direction && room != nullptr) {
    direction = projected().smooth(hessian, g, *room, d, sweeps);
  } else if (!direction) {
    if (!krylov_smoother_) krylov_smoother_.emplace(g.context(), g.layout());
    direction = krylov_smoother_->smooth(hessian, g, d, sweeps);
  }
  products += sweeps + 1 + direction->extra_products;
  return *direction;
}

// The sum is damped by the length that the model finds best, not by a fixed factor.
std::optional<Proposal> StepProposer::additive(const Hessian& hessian, int sweeps, long& products) {
  if (!own_direction_) own_direction_ = zeros_like(state_.gradient);
  fill(*own_direction_, 0);
  smooth(hessian, *own_direction_, sweeps, products);
  add(1.0, *own_direction_, 1.0, state_.trial, state_.trial);
  if (const Room* room = state_.room()) confine(*room, 1, state_.trial);
  return best_along(smooth(hessian, state_.trial, 0, products));
}

// Global convergence needs a share of the decrease along the gradient, so a step without it is
// refused. Bounds may block that line; projected sweeps then secure the decrease themselves.
std::optional<Proposal> StepProposer::smoothed(const Hessian& hessian, int sweeps, long& products) {
  const DirectionMeasures direction = smooth(hessian, state_.trial, sweeps, products);
  auto step = best_along(direction);
  if (step && !past_steps_.empty()) {
    if (auto better = conjugated(hessian, direction, step->predicted_decrease, products))
      step = better;
  }
  if (state_.bounds() != nullptr) return step;
  const double norm = state_.current.gradient_norm;
  const LineModel steepest{norm, direction.gradient_curvature_bound / norm / norm};
  const double cauchy_decrease = steepest.decrease(state_.control->best_length(steepest));
  return step && step->predicted_decrease >= 0.1 * cauchy_decrease ? step : std::nullopt;
}

std::optional<Proposal> StepProposer::krylov(const Hessian& hessian, int max_iterations,
                                             double tolerance, long& products) {
  const Vector<double>& g = state_.gradient;
  if (!lanczos_) lanczos_.emplace(g.context(), g.layout());
  const double norm = state_.current.gradient_norm;
  // Tightening with the gradient makes Newton's convergence superlinear.
  const double forcing =
      subproblem_rtol_.value_or(std::clamp(norm / state_.first_gradient_norm, 1e-6, 0.01));
  const LanczosStep::Limits limits{
      std::max(forcing * norm, tolerance / 2),
      static_cast<int>(std::min<Index>(max_iterations, 4 * global_size(g)))};
  if (state_.bounds() != nullptr) return bounded_krylov(hessian, limits, products);
  const auto direction = lanczos_->solve(hessian, g, norm, *state_.control, limits, state_.trial);
  products += lanczos_->products();
  return best_along(direction);
}

// A Krylov step on the free entries is projected into the room. Sweeps then move entries onto and
// off their bounds.
std::optional<Proposal> StepProposer::bounded_krylov(const Hessian& hessian,
                                                     const LanczosStep::Limits& limits,
                                                     long& products) {
  constexpr int kSweeps = 4;
  // A ball that holds the box of the max-norm.
  std::unique_ptr<StepControl> ball;
  if (state_.uses_max_norm) {
    ball = make_step_control({});
    ball->inherit(*state_.control, 1 / std::sqrt(global_size(state_.trial)));
  }
  StepControl& control = ball ? *ball : *state_.control;
  const Room& room = *state_.room();
  const auto direction =
      lanczos_->solve(FreeHessian(hessian, room), projected().free_gradient(state_.gradient, room),
                      state_.current.gradient_norm, control, limits, state_.trial);
  products += lanczos_->products();
  const auto project = [&](const DirectionMeasures& along, int sweeps) -> std::optional<Proposal> {
    const auto step = best_step(control, along, false);
    if (!step) return std::nullopt;
    scale(step->multiple, state_.trial, state_.trial);
    products += projected().backtrack(hessian, state_.gradient, room, state_.trial);
    return smoothed(hessian, sweeps, products);
  };
  if (auto step = project(direction, kSweeps)) return step;
  // Under negative curvature, sweeps may cross a ridge and leave a direction that starts uphill.
  scale(1 / state_.current.gradient_norm, projected().free_gradient(state_.gradient, room),
        state_.trial);
  return project(smooth(hessian, state_.trial, 0, products), 0);
}

}  // namespace terrace
