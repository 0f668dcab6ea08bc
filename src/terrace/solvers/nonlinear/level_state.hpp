#pragma once

#include <terrace/kernels/room.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>
#include <terrace/solvers/nonlinear/step_control.hpp>

namespace terrace {

/// A level's bounds, and the room that they leave around its iterate.
struct FeasibleSet {
  Box box;
  Room room;
  Index binding = 0;  ///< the number of binding bounds
};

/// One level's iterate, with what is known there.
class LevelState {
 public:
  LevelState(Objective& objective, const MinimizeOptions& options);

  Objective& objective;
  std::unique_ptr<StepControl> control;
  std::optional<Vector<double>> x;
  Vector<double> gradient;
  /// Holds a step's direction and then its trial point; trades places with `x` on acceptance.
  Vector<double> trial;
  /// Under bounds, `gradient_norm` leaves out the entries at binding ones.
  Evaluation current;
  double first_gradient_norm = 0;
  /// Whether steps are measured by their largest entry. The level then has bounds, if only infinite
  /// ones.
  bool uses_max_norm = false;

  /// Null without bounds.
  FeasibleSet* bounds() { return is_bounded_ ? &*feasible_ : nullptr; }
  const FeasibleSet* bounds() const { return is_bounded_ ? &*feasible_ : nullptr; }
  void set_bounded(bool is_bounded);

  /// Takes an evaluation at x, whose gradient is in `gradient`.
  void settle(const Evaluation& evaluation);

  /// The room for the next step, a trust region in the max-norm included. Null without bounds.
  const Room* room();

  /// Turns the direction in `trial` into the point x - multiple * direction.
  void form_trial_point(double multiple);

 private:
  bool is_bounded_ = false;
  std::optional<FeasibleSet> feasible_;
};

}  // namespace terrace
