#include <algorithm>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/level_state.hpp>

namespace terrace {

LevelState::LevelState(Objective& objective, const MinimizeOptions& options)
    : objective(objective),
      control(make_step_control(options)),
      gradient(zeros_like(objective)),
      trial(zeros_like(objective)) {}

void LevelState::set_bounded(bool is_bounded) {
  is_bounded_ = is_bounded;
  const auto field = [&] { return zeros_like(gradient); };
  if (is_bounded && !feasible_) {
    feasible_.emplace(FeasibleSet{{field(), field()}, {field(), field(), field()}});
  }
  objective.keep_within(is_bounded ? &feasible_->box : nullptr);
}

void LevelState::settle(const Evaluation& evaluation) {
  current = evaluation;
  if (!is_bounded_ || !is_finite(evaluation)) return;
  const FreeGradient free = find_room(feasible_->box, *x, gradient, feasible_->room);
  current.gradient_norm = free.norm;
  feasible_->binding = static_cast<Index>(free.binding);
}

const Room* LevelState::room() {
  if (!is_bounded_) return nullptr;
  feasible_->room.radius =
      uses_max_norm ? std::min(control->allowed_length(0), kNoBound) : kNoBound;
  return &feasible_->room;
}

void LevelState::form_trial_point(double multiple) {
  objective.remove_null_space(trial);
  is_bounded_ ? step_within(feasible_->box, *x, multiple, trial)
              : add(1.0, *x, -multiple, trial, trial);
}

}  // namespace terrace
