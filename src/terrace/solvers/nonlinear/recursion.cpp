#include <algorithm>
#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/recursion.hpp>
#include <utility>

namespace terrace {
namespace {

using Kind = StepOutcome::Kind;

constexpr int kMaxRejectionsPerVisit = 8;
constexpr int kMaxBacktracks = 40;
// If every retry went down again, the visits would multiply by that limit from level to level.
constexpr int kMaxRejectionsToDescend = 1;
// Where a coarser level can help, Krylov steps are kept short so that a step costs linear time.
constexpr int kShortKrylov = 16;
constexpr int kLongKrylov = 20000;

bool wants_level(const MinimizeOptions& options, int depth) {
  return is_multilevel(options.method) && depth < options.max_levels.value_or(depth + 1);
}

// Faster coarsening leaves more to the smoother, and sweeps cost little on small levels.
int usual_sweeps(const Transfer& transfer, int depth) {
  const bool coarsens_fast = transfer.norm() > 2.5;
  return (coarsens_fast ? 5 : 3) + std::min(depth, 4);
}

LineModel unit_line(const DirectionMeasures& direction) {
  return {std::abs(direction.slope) / std::sqrt(direction.squared_length),
          direction.curvature / direction.squared_length};
}

}  // namespace

RecursionLevel::RecursionLevel(Objective& objective, const MinimizeOptions& options, int depth)
    : objective_(objective),
      options_(options),
      depth_(depth),
      control_(make_step_control(options)),
      precision_(options.precision),
      gradient_(zeros_like(objective)),
      trial_(zeros_like(objective)) {
  if (depth > 0) x_ = zeros_like(objective);
  if (auto next = wants_level(options, depth + 1) ? objective.coarsen() : std::nullopt) {
    require(next->transfer && next->objective, "a Coarsening needs a transfer and an objective");
    coarse_model_ = std::make_unique<CoarseModel>(std::move(*next), objective, options);
    sweeps_ = options.sweeps.value_or(usual_sweeps(coarse_model_->transfer(), depth));
    coarse_ = std::make_unique<RecursionLevel>(*coarse_model_, options, depth + 1);
  }
}

std::vector<LevelReport> RecursionLevel::describe() const {
  std::vector<LevelReport> levels;
  for (const RecursionLevel* level = this; level != nullptr; level = level->coarse_.get()) {
    levels.push_back({level->objective_.name(), level->gradient_.size()});
  }
  return levels;
}

void RecursionLevel::begin(const Vector<double>& x) {
  for (RecursionLevel* level = this; level != nullptr; level = level->coarse_.get()) {
    level->control_ = make_step_control(options_);
    level->precision_ = PrecisionRule(options_.precision);
  }
  current_ = precision_.evaluate_in_double(objective_, x, x, gradient_);
  smoothing_steps_left_ = 0;
  first_gradient_norm_ = current_.gradient_norm;
  last_coarse_norm_.reset();
  coarse_is_in_step_ = false;
  if (!options_.coarse_model) use_coarse_models(CoarseModelKind::first_order);
  x_ = x;
}

void RecursionLevel::refresh() {
  current_ = precision_.evaluate_in_double(objective_, *x_, *x_, gradient_);
}

void RecursionLevel::report_evaluations(Progress& progress) {
  precision_.report(progress.level(depth_));
  if (coarse_) coarse_->report_evaluations(progress);
}

void RecursionLevel::store(Vector<double>& x) {
  if (x_->data() == x.data()) return;
  copy(*x_, x);
  std::swap(*x_, trial_);
}

void RecursionLevel::finish(Vector<double>& x) {
  store(x);
  x_.reset();
}

void RecursionLevel::use_coarse_models(CoarseModelKind kind) {
  if (!coarse_ || !coarse_model_->transfer().coarsens_hessians()) return;
  coarse_model_->set_kind(kind);
  coarse_is_in_step_ = false;
  coarse_->use_coarse_models(kind);
}

StepOutcome RecursionLevel::iterate(Descent descent, double tolerance, Progress& progress) {
  std::optional<Batch> batch;
  if (objective_.allows_batching()) batch.emplace(gradient_.context());
  auto step = propose(descent, tolerance, progress);
  coarse_is_in_step_ = false;
  if (step && !is_accurate_enough(
                  current_, {current_.gradient_norm, step->predicted_decrease, step->length})) {
    refresh();
    smoothing_steps_left_ = step->is_recursive ? 0 : smoothing_steps_left_;
    step = propose(descent, tolerance, progress);
  }
  if (!step) return {Kind::no_step};

  const auto [trial, decrease, ratio] = search(*step);
  // A coarse model's failure says nothing about how far the Taylor model can be trusted.
  const bool coarse_model_failed = step->is_coarse && !control_->accepts(ratio);
  // Nor does its success, where the Taylor model has no curvature.
  if (!coarse_model_failed && !(step->is_coarse && options_.method == Method::mlgd))
    control_->adapt(ratio, step->line, step->length);
  if (control_->accepts(ratio)) {
    // Slower progress may be the coarse state's fault, so it is then restricted afresh.
    coarse_is_in_step_ = step->is_recursive &&
                         coarse_model_->kind() == CoarseModelKind::first_order &&
                         trial.gradient_norm < 0.1 * current_.gradient_norm;
    if (!step->is_recursive && smoothing_steps_left_ > 0) --smoothing_steps_left_;
    std::swap(*x_, trial_);
    current_ = trial;
    return {Kind::accepted, step->length, step->predicted_decrease, decrease};
  }
  // Rejections are rare, so the gradient and Hessian are recomputed rather than kept twice.
  current_ = precision_.evaluate(objective_, *x_, *x_, gradient_, {current_.gradient_norm});
  ++progress.level(depth_).rejected_steps;
  if (coarse_model_failed) return {Kind::coarse_model_failed};
  return {is_finite(trial) ? Kind::rejected : Kind::outside_domain, step->length,
          step->predicted_decrease};
}

RecursionLevel::Trial RecursionLevel::evaluate_trial(const Proposal& step) {
  const Evaluation trial =
      precision_.evaluate_trial(objective_, trial_, *x_, gradient_,
                                {current_.gradient_norm, step.predicted_decrease, step.length});
  if (!is_finite(trial)) return {trial, 0, 0};
  const double decrease =
      -value_change(current_, trial, -step.line.slope * step.length, -step.predicted_decrease);
  return {trial, decrease, decrease / step.predicted_decrease};
}

// Turns the direction in `trial_` into the trial point. A line search may shorten the step.
RecursionLevel::Trial RecursionLevel::search(Proposal& step) {
  add(1.0, *x_, -step.multiple, trial_, trial_);
  Trial trial = evaluate_trial(step);
  for (int tries = 0; tries < kMaxBacktracks && !control_->accepts(trial.ratio); ++tries) {
    const auto share = control_->backtrack(trial.ratio, step.line, step.length);
    if (!share) break;
    add(1 - *share, *x_, *share, trial_, trial_);
    step.length *= *share;
    step.predicted_decrease = step.line.decrease(step.length);
    trial = evaluate_trial(step);
  }
  return trial;
}

// The steps that follow each coarse one. A gradient step counts as a sweep.
int RecursionLevel::smoothing_steps() const {
  if (options_.schedule != Schedule::alternating) return 0;
  return options_.method == Method::mlgd ? std::max(sweeps_, 2) : 1;
}

std::optional<RecursionLevel::Proposal> RecursionLevel::propose(Descent descent, double tolerance,
                                                                Progress& progress) {
  LevelReport& counts = progress.level(depth_);
  const bool cycling = coarse_ && options_.schedule != Schedule::free;
  if (smoothing_steps_left_ > 0) {
    descent = Descent::none;
  } else {
    smoothing_steps_left_ = smoothing_steps();
  }
  const auto coarse_decrease = descend(descent, tolerance, progress);
  std::optional<Proposal> step;
  if (coarse_decrease) {
    // A step across the whole problem is too long for the Taylor model, so it is not smoothed.
    if (descent == Descent::improve && options_.schedule == Schedule::v_cycle) {
      step = smoothed_proposal(objective_.hessian(*x_), progress);
    } else if (descent == Descent::improve && options_.schedule == Schedule::additive) {
      step = additive_proposal(objective_.hessian(*x_), progress);
    } else {
      step = coarse_proposal(*coarse_decrease);
    }
    if (step) {
      ++counts.recursive_steps;
      step->is_recursive = true;
      return step;
    }
  }

  ++counts.taylor_steps;
  last_coarse_norm_.reset();
  if (options_.method == Method::mlgd) return gradient_proposal();
  const Hessian& hessian = objective_.hessian(*x_);
  if (cycling) {
    fill(trial_, 0);
    step = smoothed_proposal(hessian, progress);
  } else if (!coarse_ && depth_ == 0) {
    if (const auto direction = hessian.solve(gradient_, trial_)) step = best_along(*direction);
  }
  return step ? step
              : krylov_proposal(hessian, cycling ? kShortKrylov : kLongKrylov, tolerance, progress);
}

// Visits the next level if it sees enough of the gradient, and leaves its step's direction in
// `trial_`. Returns the decrease of the coarse model.
std::optional<double> RecursionLevel::descend(Descent descent, double tolerance,
                                              Progress& progress) {
  if (!coarse_ || descent == Descent::none) return std::nullopt;
  const bool solve = descent == Descent::solve;
  Transfer& transfer = coarse_model_->transfer();
  RecursionLevel& coarse = *coarse_;
  transfer.restrict_gradient(gradient_, coarse.trial_);
  const double coarse_norm = norm(coarse.trial_);
  const double share = options_.recursion_threshold * transfer.norm();
  if (!(coarse_norm >= share * current_.gradient_norm)) return std::nullopt;
  // Unsmoothed coarse steps that have stopped helping would otherwise go on for ever.
  if (last_coarse_norm_ && coarse_norm > *last_coarse_norm_ / 2) return std::nullopt;
  if (options_.schedule == Schedule::free) last_coarse_norm_ = coarse_norm;

  double decrease = 0;
  progress.visit_level(depth_ + 1, [&] {
    prepare_coarse_model(coarse_norm);
    coarse.smoothing_steps_left_ = 0;
    coarse.first_gradient_norm_ = coarse.current_.gradient_norm = coarse_norm;
    if (!is_finite(coarse.current_)) return;
    coarse.last_coarse_norm_.reset();
    coarse.control_->inherit(*control_, transfer.norm());
    decrease = coarse.visit(solve, share * tolerance, progress);
    add(1.0, coarse_model_->origin(), -1.0, *coarse.x_, coarse.trial_);
  });
  // A subspace model has evaluated this level elsewhere.
  if (coarse_model_->kind() == CoarseModelKind::subspace) refresh();
  if (!(decrease > 0)) return std::nullopt;
  solve ? transfer.interpolate(coarse.trial_, trial_) : transfer.prolong(coarse.trial_, trial_);
  return decrease;
}

// Takes the restricted gradient from the next level's `trial_`.
void RecursionLevel::prepare_coarse_model(double coarse_norm) {
  RecursionLevel& coarse = *coarse_;
  std::swap(coarse.gradient_, coarse.trial_);
  if (coarse_is_in_step_) {
    coarse.current_ =
        coarse_model_->shift(*coarse.x_, coarse.current_, coarse.trial_, coarse.gradient_);
    return;
  }
  coarse.current_ = coarse_model_->anchor(*x_, coarse.gradient_, coarse_norm, coarse.precision_);
  copy(coarse_model_->origin(), *coarse.x_);
  coarse.coarse_is_in_step_ = false;
}

// A visit takes a fixed number of steps. To solve, it starts from the solution below and goes on
// until the gradient is well under what that start left, which is the discretization error.
double RecursionLevel::visit(bool solve, double tolerance, Progress& progress) {
  constexpr int kMaxStepsToSolve = 5;
  constexpr int kMaxStepsToSolveCoarsest = 30;
  constexpr double kReductionToSolve = 0.1;
  int steps_left = options_.schedule == Schedule::free ? 2 : 1;
  if (solve) steps_left = coarse_ ? kMaxStepsToSolve : kMaxStepsToSolveCoarsest;
  steps_left *= 1 + smoothing_steps();
  int rejections = 0;
  double target = solve && !coarse_ ? std::max(tolerance, 1e-3 * first_gradient_norm_) : tolerance;
  double decrease = 0;
  double largest_early_norm = first_gradient_norm_;
  for (bool first = true; steps_left > 0 && rejections < kMaxRejectionsPerVisit &&
                          !control_->is_exhausted() && current_.gradient_norm > target;
       first = false) {
    Descent descent = solve && first ? Descent::solve : Descent::improve;
    if (rejections > kMaxRejectionsToDescend) descent = Descent::none;
    const StepOutcome outcome = iterate(descent, tolerance, progress);
    if (outcome.kind == Kind::no_step) break;
    decrease += outcome.decrease;
    outcome.kind == Kind::accepted ? --steps_left : ++rejections;
    if (first) largest_early_norm = std::max(largest_early_norm, current_.gradient_norm);
    if (solve && first && coarse_) {
      target = std::max(tolerance, kReductionToSolve * current_.gradient_norm);
    }
  }
  // A coarse model may lack the minimum that finer levels have, and lead far past it.
  return solve && current_.gradient_norm > largest_early_norm ? 0 : decrease;
}

std::optional<RecursionLevel::Proposal> RecursionLevel::coarse_proposal(
    double coarse_decrease) const {
  const auto [slope, square] = dots(gradient_, trial_, trial_);
  if (!(slope > 0 && square > 0)) return std::nullopt;
  // The parabola with this slope that falls by the coarse model's decrease.
  const LineModel line = unit_line({slope, 2 * (slope - coarse_decrease), square});
  // Transfer::interpolate may stretch a step more than P does, and so out of a trust region.
  const double length = std::min(std::sqrt(square), control_->allowed_length(INFINITY));
  return Proposal{length / std::sqrt(square), length, line, line.decrease(length), true};
}

std::optional<RecursionLevel::Proposal> RecursionLevel::gradient_proposal() {
  // Without curvature, the only length in the problem's units is that over which f would vanish.
  const double length = current_.magnitude / current_.gradient_norm;
  if (!control_->has_limit() && std::isnormal(length))
    control_->limit_to({current_.gradient_norm, 0}, length);
  scale(1 / current_.gradient_norm, gradient_, trial_);
  return best_along({current_.gradient_norm, 0, 1});
}

DirectionMeasures RecursionLevel::smooth(const Hessian& hessian, Vector<double>& d, int sweeps,
                                         Progress& progress) {
  long& products = progress.level(depth_).hessian_products;
  products += sweeps + 1;
  if (const auto direction = hessian.smooth(gradient_, d, sweeps)) return *direction;
  if (!krylov_smoother_) krylov_smoother_.emplace(gradient_.context(), gradient_.layout());
  ++products;
  return krylov_smoother_->smooth(hessian, gradient_, d, sweeps);
}

// The sum is damped by the length that the model finds best, not by a fixed factor.
std::optional<RecursionLevel::Proposal> RecursionLevel::additive_proposal(const Hessian& hessian,
                                                                          Progress& progress) {
  if (!own_direction_) own_direction_ = zeros_like(gradient_);
  fill(*own_direction_, 0);
  smooth(hessian, *own_direction_, sweeps_, progress);
  add(1.0, *own_direction_, 1.0, trial_, trial_);
  return best_along(smooth(hessian, trial_, 0, progress));
}

// Global convergence needs a share of the decrease along the gradient, so a step without it is
// refused.
std::optional<RecursionLevel::Proposal> RecursionLevel::smoothed_proposal(const Hessian& hessian,
                                                                          Progress& progress) {
  const DirectionMeasures direction = smooth(hessian, trial_, sweeps_, progress);
  const auto step = best_along(direction);
  const double norm = current_.gradient_norm;
  const LineModel steepest{norm, direction.gradient_curvature_bound / norm / norm};
  const double cauchy_decrease = steepest.decrease(control_->best_length(steepest));
  return step && step->predicted_decrease >= 0.1 * cauchy_decrease ? step : std::nullopt;
}

std::optional<RecursionLevel::Proposal> RecursionLevel::krylov_proposal(const Hessian& hessian,
                                                                        int max_iterations,
                                                                        double tolerance,
                                                                        Progress& progress) {
  if (!lanczos_) lanczos_.emplace(gradient_.context(), gradient_.layout());
  const double norm = current_.gradient_norm;
  // Tightening with the gradient makes Newton's convergence superlinear.
  const double forcing =
      options_.subproblem_rtol.value_or(std::clamp(norm / first_gradient_norm_, 1e-6, 0.01));
  const LanczosStep::Limits limits{
      std::max(forcing * norm, tolerance / 2),
      static_cast<int>(std::min<Index>(max_iterations, 4 * gradient_.size()))};
  const auto direction = lanczos_->solve(hessian, gradient_, norm, *control_, limits, trial_);
  progress.level(depth_).hessian_products += lanczos_->products();
  return best_along(direction);
}

std::optional<RecursionLevel::Proposal> RecursionLevel::best_along(
    const DirectionMeasures& direction) {
  const LineModel line = unit_line(direction);
  if (!std::isfinite(line.slope) || !std::isfinite(line.curvature)) return std::nullopt;
  const double direction_length = std::sqrt(direction.squared_length);
  if (line.curvature <= 0 && !control_->has_limit()) {
    control_->limit_to(line, std::max(direction_length, natural_length(line)));
  }
  const double length = control_->best_length(line);
  const double decrease = line.decrease(length);
  if (!(decrease > 0 && std::isfinite(decrease))) return std::nullopt;
  return Proposal{std::copysign(length / direction_length, direction.slope), length, line,
                  decrease};
}

}  // namespace terrace
