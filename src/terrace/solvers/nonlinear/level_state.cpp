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
  if (!is_bounded || feasible_) return;
  const auto field = [&] { return zeros_like(gradient); };
  feasible_.emplace(FeasibleSet{{field(), field()}, {field(), field(), field()}});
}

void LevelState::settle(const Evaluation& evaluation) {
  current = evaluation;
  if (!is_bounded_ || !is_finite(evaluation)) return;
  const FreeGradient free = find_room(feasible_->box, *x, gradient, feasible_->room);
  current.gradient_norm = free.norm;
  feasible_->has_binding = free.binding > 0;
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
