#include <algorithm>
#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/recursion.hpp>
#include <utility>

namespace terrace {
namespace {

using Kind = StepOutcome::Kind;
using Model = Proposal::Model;

constexpr int kMaxBacktracks = 40;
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

// Interpolation may overshoot the edge of the objective's domain, usually by very little.
std::optional<double> jump_share(const Evaluation& failed, int tries) {
  constexpr double kShares[] = {0.99, 0.9, 0.7, 0.5};
  if (is_finite(failed) || tries >= static_cast<int>(std::size(kShares))) return std::nullopt;
  return kShares[tries];
}

}  // namespace

RecursionLevel::RecursionLevel(Objective& objective, const MinimizeOptions& options, int depth)
    : options_(options),
      depth_(depth),
      state_(objective, options),
      proposer_(state_, options),
      precision_(options.precision) {
  if (depth > 0) state_.x = zeros_like(objective);
  if (wants_level(options, depth + 1) && !chooses_levels()) attach(objective.coarsen());
}

void RecursionLevel::attach(std::optional<Coarsening> next) {
  if (!next) return;
  require(next->transfer && next->objective, "a Coarsening needs a transfer and an objective");
  coarse_model_ = std::make_unique<CoarseModel>(std::move(*next), state_.objective, options_);
  sweeps_ = options_.sweeps.value_or(usual_sweeps(coarse_model_->transfer(), depth_));
  coarse_ = std::make_unique<RecursionLevel>(*coarse_model_, options_, depth_ + 1);
}

bool RecursionLevel::chooses_levels() const {
  return wants_level(options_, depth_ + 1) && state_.objective.chooses_levels();
}

void RecursionLevel::choose_levels(Progress& progress) {
  if (coarse_) coarse_->report_evaluations(progress);
  coarse_.reset();
  coarse_model_.reset();
  coarse_limits_.reset();
  options_.max_levels =
      std::min(options_.max_levels.value_or(kMostChosenLevels), kMostChosenLevels);
  attach(state_.objective.coarsen_at(x()));
  reset_coarser_levels();
}

std::vector<LevelReport> RecursionLevel::describe() const {
  std::vector<LevelReport> levels;
  for (const RecursionLevel* level = this; level != nullptr; level = level->coarse_.get()) {
    const Objective& objective = level->state_.objective;
    levels.push_back(describe_level(objective.name(), objective.context(), objective.layout()));
  }
  return levels;
}

void RecursionLevel::reset(bool is_bounded, bool uses_max_norm) {
  state_.control = make_step_control(options_);
  state_.set_bounded(is_bounded || uses_max_norm);
  state_.uses_max_norm = uses_max_norm;
  precision_ = PrecisionRule(options_.precision);
  proposer_.forget();
  has_bounds_ = is_bounded;
  kept_drift_.reset();
  reset_coarser_levels();
}

void RecursionLevel::reset_coarser_levels() {
  smoothing_steps_left_ = 0;
  last_coarse_norm_.reset();
  coarse_is_in_step_ = false;
  hessian_drift_ = INFINITY;
  revisits_ = false;
  if (!coarse_) return;
  if (!options_.coarse_model) coarse_model_->choose_kind(has_bounds_);
  coarse_->reset(has_bounds_, state_.uses_max_norm);
}

void RecursionLevel::begin(Vector<double>& x, const Bounds& bounds) {
  const bool is_bounded = bounds.lower || bounds.upper;
  reset(is_bounded, options_.norm == StepNorm::max);
  if (FeasibleSet* feasible = state_.bounds()) {
    read_bounds(bounds, feasible->box);
    project(feasible->box, x);
  }
  state_.objective.begin_solve(x, is_bounded);
  state_.x = x;
  refresh();
  state_.first_gradient_norm = state_.current.gradient_norm;
}

void RecursionLevel::refresh() {
  hessian_drift_ += std::exchange(kept_drift_, std::nullopt).value_or(0);
  state_.settle(precision_.evaluate_in_double(state_.objective, x(), x(), state_.gradient));
}

void RecursionLevel::stop_using_float() {
  precision_.forbid_float();
  if (state_.current.gradient_error > 0) refresh();
}

void RecursionLevel::report_evaluations(Progress& progress) {
  precision_.report(progress.level(depth_));
  if (coarse_) coarse_->report_evaluations(progress);
}

void RecursionLevel::store(Vector<double>& x) {
  if (!state_.x || state_.x->data() == x.data()) return;
  copy(*state_.x, x);
  std::swap(*state_.x, state_.trial);
}

void RecursionLevel::finish(Vector<double>& x) {
  store(x);
  state_.x.reset();
}

double RecursionLevel::norm_of_x() const {
  return state_.uses_max_norm ? max_norm(x()) : norm(x());
}

void RecursionLevel::upgrade_coarse_models() {
  if (!coarse_ || !coarse_model_->transfer().coarsens_hessians()) return;
  if (coarse_model_->usual_kind() == CoarseModelKind::first_order) {
    coarse_model_->set_usual_kind(CoarseModelKind::second_order);
  }
  coarse_is_in_step_ = false;
  coarse_->upgrade_coarse_models();
}

void RecursionLevel::allow_revisits(double most_unknowns) {
  const auto unknowns = static_cast<double>(global_size(x()));
  revisits_ = coarse_ && unknowns <= most_unknowns;
  if (coarse_) coarse_->allow_revisits(revisits_ || depth_ == 0 ? unknowns / 3.4 : most_unknowns);
}

StepOutcome RecursionLevel::iterate(Descent descent, double tolerance, Progress& progress,
                                    bool is_last) {
  const Batch batch(state_.gradient.context(), state_.objective.allows_batching());
  const double gradient_norm = state_.current.gradient_norm;
  auto step = propose(descent, tolerance, progress);
  coarse_is_in_step_ = false;
  if (step && step->model != Model::none &&
      !is_accurate_enough(state_.current,
                          {gradient_norm, step->predicted_decrease, step->length})) {
    refresh();
    smoothing_steps_left_ = step->is_recursive ? 0 : smoothing_steps_left_;
    step = propose(descent, tolerance, progress);
  }
  if (!step) return {Kind::no_step};

  state_.form_trial_point(step->multiple);
  if (is_last && is_quadratic_ && step->model == Model::taylor) {
    std::swap(*state_.x, state_.trial);
    return {Kind::accepted, step->length, step->predicted_decrease, step->predicted_decrease};
  }
  const auto [trial, decrease, ratio] = search(*step);
  StepControl& control = *state_.control;
  // A coarse model's failure says nothing about how far the Taylor model can be trusted. Nor does
  // its success, where the Taylor model has no curvature.
  const bool coarse_model_failed = step->model != Model::taylor && !control.accepts(ratio);
  const bool success_counts = step->model == Model::coarse && options_.method != Method::mlgd;
  if (step->model == Model::taylor || (success_counts && !coarse_model_failed)) {
    control.adapt(ratio, step->line, step->length);
  }
  if (control.accepts(ratio)) {
    std::swap(*state_.x, state_.trial);
    state_.settle(trial);
    track_hessian(*step, ratio, state_.current.gradient_norm / gradient_norm);
    // Slower progress may be the coarse state's fault, so it is then restricted afresh.
    coarse_is_in_step_ = step->is_recursive && step->model != Model::none &&
                         coarse_model_->kind() == CoarseModelKind::first_order &&
                         state_.current.gradient_norm < 0.1 * gradient_norm;
    if (!is_last) remember_if_slow(*step, ratio, gradient_norm);
    if (!step->is_recursive && smoothing_steps_left_ > 0) --smoothing_steps_left_;
    return {Kind::accepted, step->length, step->predicted_decrease, decrease, step->is_cut_short()};
  }
  proposer_.past_steps().clear();
  // Rejections are rare, so the gradient and Hessian are recomputed rather than kept twice.
  state_.settle(precision_.evaluate(state_.objective, x(), x(), state_.gradient, {gradient_norm}));
  track_hessian(*step, ratio, 1);
  ++progress.level(depth_).rejected_steps;
  if (coarse_model_failed) return {Kind::coarse_model_failed};
  return {is_finite(trial) ? Kind::rejected : Kind::outside_domain, step->length,
          step->predicted_decrease};
}

// An old Hessian serves while its errors are small beside those that a cycle leaves. They may
// cancel in the ratio, so a slow step needs a far better one, and a step that is mostly slope hides
// them. After a rejection, a fresh Hessian still holds.
void RecursionLevel::track_hessian(const Proposal& step, double ratio, double rate) {
  const double error = step.model == Model::taylor ? std::abs(ratio - 1) : INFINITY;
  const bool has_moved = state_.control->accepts(ratio);
  const bool is_accurate = error < (rate < 0.5 ? 0.02 : 1e-3) && !step.is_cut_short();
  const bool serves =
      has_moved ? coarse_ && is_accurate : step.model == Model::taylor && !kept_drift_;
  const bool is_kept = serves && state_.objective.keep_hessian();
  if (!is_kept) {
    hessian_drift_ += error + std::exchange(kept_drift_, std::nullopt).value_or(0);
  } else if (has_moved) {
    kept_drift_ = error + kept_drift_.value_or(0);
  }
}

// Faster cycles gain less from past steps than those cost, and a changing Hessian outdates them.
void RecursionLevel::remember_if_slow(const Proposal& step, double ratio,
                                      double gradient_norm_before) {
  const bool is_cycle = coarse_ && step.model == Model::taylor &&
                        options_.schedule == Schedule::v_cycle &&
                        options_.hessian == HessianKind::exact;
  const double rate = state_.current.gradient_norm / gradient_norm_before;
  PastSteps& past = proposer_.past_steps();
  if (!is_cycle || rate < 0.15 || std::abs(ratio - 1) > 0.01) past.clear();
  if (is_cycle && rate >= 0.15) past.add(state_.trial, x());
}

RecursionLevel::Trial RecursionLevel::evaluate_trial(const Proposal& step) {
  const Evaluation& current = state_.current;
  const Evaluation trial = precision_.evaluate_trial(
      state_.objective, state_.trial, x(), state_.gradient,
      {current.gradient_norm, std::abs(step.predicted_decrease), step.length});
  if (!is_finite(trial)) return {trial, 0, 0};
  const double decrease =
      -value_change(current, trial, -step.line.slope * step.length, -step.predicted_decrease);
  if (step.model == Model::none) return {trial, decrease, decrease > 0 ? 1.0 : 0.0};
  return {trial, decrease, decrease / step.predicted_decrease};
}

// A line search may shorten the step.
RecursionLevel::Trial RecursionLevel::search(Proposal& step) {
  Trial trial = evaluate_trial(step);
  for (int tries = 0; tries < kMaxBacktracks && !state_.control->accepts(trial.ratio); ++tries) {
    const auto share = step.model == Model::none
                           ? jump_share(trial.evaluation, tries)
                           : state_.control->backtrack(trial.ratio, step.line, step.length);
    if (!share) break;
    add(1.0, x(), -1.0, state_.trial, state_.trial);
    state_.form_trial_point(*share);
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

std::optional<Proposal> RecursionLevel::propose(Descent descent, double tolerance,
                                                Progress& progress) {
  LevelReport& counts = progress.level(depth_);
  if (smoothing_steps_left_ > 0) {
    descent = Descent::none;
  } else {
    smoothing_steps_left_ = smoothing_steps();
  }
  std::optional<Proposal> step = recursive_proposal(descent, tolerance, progress);
  if (step) {
    ++counts.recursive_steps;
    step->is_recursive = true;
    return step;
  }

  ++counts.taylor_steps;
  last_coarse_norm_.reset();
  if (options_.method == Method::mlgd) return proposer_.along_gradient();
  const Hessian& hessian = state_.objective.hessian(x());
  const bool cycling = coarse_ && options_.schedule != Schedule::free;
  if (cycling) {
    fill(state_.trial, 0);
    step = proposer_.smoothed(hessian, sweeps_, counts.hessian_products);
  } else if (!coarse_ && depth_ == 0) {
    step = proposer_.quasi_newton(hessian);
  }
  return step ? step
              : proposer_.krylov(hessian, cycling ? kShortKrylov : kLongKrylov, tolerance,
                                 counts.hessian_products);
}

}  // namespace terrace
