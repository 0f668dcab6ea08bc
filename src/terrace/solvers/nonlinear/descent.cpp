// The members of RecursionLevel that lead to the next level and back.

#include <algorithm>
#include <cmath>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/recursion.hpp>
#include <utility>

namespace terrace {
namespace {

using Kind = StepOutcome::Kind;

// If every retry went down again, the visits would multiply by that limit from level to level.
constexpr int kMaxRejectionsToDescend = 1;
// A Galerkin product is a third of a step's cost, and a slightly old one corrects as well.
constexpr double kMaxHessianDrift = 3e-3;
// Sweeps lengthen a coarse step that a tight limit has cut, but only its rough part, and so turn it
// away from Newton's direction. Levels that have no objective to leave get a looser limit instead,
// and the finest level shortens the step as a whole.
constexpr double kSlack = 64;

}  // namespace

std::optional<Proposal> RecursionLevel::recursive_proposal(Descent descent, double tolerance,
                                                           Progress& progress) {
  if (!coarse_ || descent == Descent::none) return std::nullopt;
  if (coarse_model_->is_only_quadratic()) descent = Descent::improve;
  if (descent == Descent::solve && coarse_model_->is_whole_problem()) {
    // A jump would ignore a limit that the user has set.
    const bool may_jump = !options_.initial_radius && !options_.initial_cubic_weight;
    if (auto jump = may_jump ? solve_whole_problem(tolerance, progress) : std::nullopt) return jump;
    descent = Descent::improve;
  }
  const auto decrease = descend(descent == Descent::solve, tolerance, progress);
  if (!decrease) return std::nullopt;
  long& products = progress.level(depth_).hessian_products;
  // A step across the whole problem is too long for the Taylor model, so it is not smoothed.
  if (descent == Descent::improve && options_.schedule == Schedule::v_cycle) {
    return proposer_.smoothed(state_.objective.hessian(x()), sweeps_, products);
  }
  if (descent == Descent::improve && options_.schedule == Schedule::additive) {
    return proposer_.additive(state_.objective.hessian(x()), sweeps_, products);
  }
  return proposer_.unsmoothed(*decrease);
}

// Writes the next level's `trial`, and returns its norm.
double RecursionLevel::restrict_gradient(const Vector<double>* free) {
  Vector<double>& restricted = coarse_->state_.trial;
  if (free != nullptr) multiply(*free, state_.gradient, state_.trial);
  coarse_model_->transfer().restrict_gradient(free != nullptr ? state_.trial : state_.gradient,
                                              restricted);
  coarse_model_->remove_null_space(restricted);
  return norm(restricted);
}

// Visits the next level if it sees enough of the gradient, and leaves its step's direction in
// `trial`. Returns the decrease of the coarse model.
std::optional<double> RecursionLevel::descend(bool solve, double tolerance, Progress& progress) {
  Transfer& transfer = coarse_model_->transfer();
  LevelState& coarse = coarse_->state_;
  const FeasibleSet* bounds = state_.bounds();
  // To solve, the next level takes the bounds as its own, so its model must hold far from here.
  const bool takes_bounds = bounds != nullptr && solve;
  CoarseModelKind kind = coarse_model_->usual_kind();
  if (takes_bounds && has_quadratic_term(kind)) kind = CoarseModelKind::first_order;
  // A binding bound would pin every coarse point that reaches it, so P is cut off there.
  const bool truncates = bounds != nullptr && bounds->binding > 0 && has_quadratic_term(kind);
  const Vector<double>* free = truncates ? &bounds->room.free : nullptr;

  const double coarse_norm = restrict_gradient(free);
  const double share = options_.recursion_threshold * transfer.norm();
  if (!(coarse_norm >= share * state_.current.gradient_norm)) return std::nullopt;
  // Unsmoothed coarse steps that have stopped helping would otherwise go on for ever.
  if (last_coarse_norm_ && coarse_norm > *last_coarse_norm_ / 2) return std::nullopt;
  if (options_.schedule == Schedule::free) last_coarse_norm_ = coarse_norm;

  double decrease = 0;
  progress.visit_level(depth_ + 1, [&] {
    prepare_coarse_model(kind, free, coarse_norm);
    if (!is_finite(coarse.current)) return;
    if (bounds != nullptr) {
      if (takes_bounds && kind != CoarseModelKind::subspace) {
        restrict_bounds(coarse.bounds()->box);
      } else {
        restrict_room(truncates);
      }
      coarse.settle(coarse.current);
    }
    const double slack = depth_ == 0 && coarse_model_->is_only_quadratic() ? kSlack : 1;
    coarse.control->inherit(*state_.control, state_.uses_max_norm ? 1 : transfer.norm() / slack);
    decrease = coarse_->visit(coarse_->effort(solve), share * tolerance, progress);
    add(1.0, coarse_model_->origin(), -1.0, *coarse.x, coarse.trial);
  });
  // A subspace model has evaluated this level elsewhere.
  if (kind == CoarseModelKind::subspace) refresh();
  if (!(decrease > 0)) return std::nullopt;
  solve ? transfer.interpolate(coarse.trial, state_.trial)
        : transfer.prolong(coarse.trial, state_.trial);
  if (truncates) multiply(*free, state_.trial, state_.trial);
  return decrease;
}

// Takes the restricted gradient from the next level's `trial`.
void RecursionLevel::prepare_coarse_model(CoarseModelKind kind, const Vector<double>* free,
                                          double coarse_norm) {
  LevelState& coarse = coarse_->state_;
  std::swap(coarse.gradient, coarse.trial);
  const Index binding = state_.bounds() != nullptr ? state_.bounds()->binding : 0;
  const bool matrix_still_serves =
      kind == CoarseModelKind::galerkin && coarse_model_->kind() == kind &&
      hessian_drift_ < kMaxHessianDrift && binding == binding_at_anchor_;
  if (matrix_still_serves) {
    coarse.current = coarse_model_->replace_gradient(coarse.gradient);
    fill(*coarse.x, 0);
  } else if (coarse_is_in_step_ && kind == CoarseModelKind::first_order) {
    coarse.current = coarse_model_->shift(*coarse.x, coarse.current, coarse.trial, coarse.gradient);
  } else {
    coarse.current =
        coarse_model_->anchor(kind, x(), free, coarse.gradient, coarse_norm, coarse_->precision_);
    copy(coarse_model_->origin(), *coarse.x);
    coarse_->coarse_is_in_step_ = false;
    coarse_->hessian_drift_ = INFINITY;
    hessian_drift_ = 0;
    binding_at_anchor_ = binding;
  }
  coarse.current.gradient_norm = coarse_norm;
  coarse_->is_quadratic_ = kind == CoarseModelKind::galerkin;
}

// Averages keep their order, so the restricted iterate lies within the restricted bounds. The
// projection only repairs rounding.
void RecursionLevel::restrict_bounds(Box& coarse_box) {
  const Box& box = state_.bounds()->box;
  coarse_model_->transfer().restrict_state(box.lower, coarse_box.lower);
  coarse_model_->transfer().restrict_state(box.upper, coarse_box.upper);
  project(coarse_box, *coarse_->state_.x);
}

// The box within which every coarse step keeps this level feasible.
void RecursionLevel::restrict_room(bool is_truncated) {
  const Room& room = state_.bounds()->room;
  Box& coarse_box = coarse_->state_.bounds()->box;
  const auto restrict_side = [&](const Vector<double>& side, double sign, Vector<double>& coarse) {
    if (is_truncated || state_.bounds()->binding == 0) {
      return coarse_model_->transfer().restrict_room(side, coarse);
    }
    fill(state_.trial, kNoBound);
    confine(room, sign, state_.trial);
    coarse_model_->transfer().restrict_room(state_.trial, coarse);
  };
  restrict_side(room.down, 1, coarse_box.lower);
  restrict_side(room.up, -1, coarse_box.upper);
  place_box(*coarse_->state_.x, coarse_box);
  // A truncated step is free where this level is held, but the coarse objective is evaluated there.
  if (!is_truncated || coarse_->is_quadratic_) return;
  if (!coarse_limits_) coarse_limits_ = Box{zeros_like(coarse_->x()), zeros_like(coarse_->x())};
  restrict_bounds(*coarse_limits_);
  project(*coarse_limits_, coarse_box.lower);
  project(*coarse_limits_, coarse_box.upper);
}

// Solves the next level's own problem from this iterate, and proposes to jump to its solution.
std::optional<Proposal> RecursionLevel::solve_whole_problem(double tolerance, Progress& progress) {
  Transfer& transfer = coarse_model_->transfer();
  LevelState& coarse = coarse_->state_;
  const FeasibleSet* bounds = state_.bounds();
  const double seen_here = restrict_gradient(bounds != nullptr ? &bounds->room.free : nullptr);
  bool has_solution = false;
  progress.visit_level(depth_ + 1, [&] {
    coarse_model_->drop_corrections();
    coarse_->is_quadratic_ = false;
    coarse_->coarse_is_in_step_ = false;
    coarse_->hessian_drift_ = INFINITY;
    transfer.restrict_state(x(), *coarse.x);
    if (bounds != nullptr) restrict_bounds(coarse.bounds()->box);
    coarse_->refresh();
    // A start that is better than the next level's discretization error has nothing to gain.
    if (!is_finite(coarse.current) || seen_here < 0.05 * coarse.current.gradient_norm) return;
    coarse.control = make_step_control(options_);
    has_solution = coarse_->visit(coarse_->whole_problem_effort(),
                                  options_.recursion_threshold * tolerance, progress) > 0;
  });
  if (!has_solution) return std::nullopt;
  transfer.interpolate_state(*coarse.x, state_.trial);
  add(1.0, x(), -1.0, state_.trial, state_.trial);
  return proposer_.jump();
}

RecursionLevel::Effort RecursionLevel::effort(bool solve) const {
  if (!solve && options_.schedule == Schedule::free) return {false, 2, 8, 0};
  if (!solve) return revisits_ && is_quadratic_ ? Effort{false, 2, 8, 0.2} : Effort{false, 1, 8, 0};
  return coarse_ ? Effort{true, 5, 8, 0.1} : Effort{true, 30, 8, 1e-3};
}

// Small levels cost little, so the hard part of a nonlinear problem is best done there.
RecursionLevel::Effort RecursionLevel::whole_problem_effort() const {
  const int steps = coarse_ ? 3 << std::min(depth_, 4) : 48;
  return {true, steps, steps + 8, depth_ <= 2 && coarse_ ? 0.1 : 0.01};
}

// To solve, a visit starts from the solution below and goes on until the gradient is well under
// what that start left, which is the discretization error.
double RecursionLevel::visit(const Effort& effort, double tolerance, Progress& progress) {
  const bool solve = effort.solves;
  const Evaluation& current = state_.current;
  state_.first_gradient_norm = current.gradient_norm;
  smoothing_steps_left_ = 0;
  proposer_.past_steps().clear();
  last_coarse_norm_.reset();
  int steps_left = effort.steps * (1 + smoothing_steps());
  int rejections = 0;
  int rejections_in_a_row = 0;
  double target =
      std::max(tolerance, solve && coarse_ ? 0 : effort.reduction * current.gradient_norm);
  double decrease = 0;
  double largest_early_norm = current.gradient_norm;
  for (bool first = true; steps_left > 0 && rejections < effort.rejections &&
                          !state_.control->is_exhausted() && current.gradient_norm > target;
       first = false) {
    Descent descent = solve && first ? Descent::solve : Descent::improve;
    if (rejections_in_a_row > kMaxRejectionsToDescend) descent = Descent::none;
    const StepOutcome outcome = iterate(descent, tolerance, progress, !solve && steps_left == 1);
    if (outcome.kind == Kind::no_step) break;
    decrease += outcome.decrease;
    outcome.kind == Kind::accepted ? --steps_left : ++rejections;
    rejections_in_a_row = outcome.kind == Kind::accepted ? 0 : rejections_in_a_row + 1;
    if (first) largest_early_norm = std::max(largest_early_norm, current.gradient_norm);
    if (solve && first && coarse_) {
      target = std::max(tolerance, effort.reduction * current.gradient_norm);
    }
  }
  // A coarse model may lack the minimum that finer levels have, and lead far past it.
  return solve && current.gradient_norm > largest_early_norm ? 0 : decrease;
}

}  // namespace terrace
