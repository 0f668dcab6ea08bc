#pragma once

#include <terrace/solvers/nonlinear/krylov_smoother.hpp>
#include <terrace/solvers/nonlinear/lanczos_step.hpp>
#include <terrace/solvers/nonlinear/level_state.hpp>
#include <terrace/solvers/nonlinear/past_steps.hpp>
#include <terrace/solvers/nonlinear/projected_steps.hpp>

namespace terrace {

/// The step -multiple * `LevelState::trial`.
struct Proposal {
  /// What foretells the decrease.
  enum class Model { taylor, coarse, none };

  double multiple;
  double length;
  LineModel line;
  double predicted_decrease;
  Model model = Model::taylor;
  bool is_recursive = false;  ///< whether it comes from the next level, smoothed or not

  /// Whether it ends well before the model's minimum on its line.
  bool is_cut_short() const { return line.curvature * length < 0.7 * line.slope; }
};

/// The ways to find a step on one level. Each leaves its direction in the state's `trial`, within
/// the bounds, and adds its Hessian products to `products`.
class StepProposer {
 public:
  StepProposer(LevelState& state, const MinimizeOptions& options)
      : state_(state), subproblem_rtol_(options.subproblem_rtol) {}

  /// Drops what an earlier solve has learnt.
  void forget() {
    if (krylov_smoother_) krylov_smoother_->scaling().forget();
    if (projected_) projected_->scaling().forget();
    past_steps_.clear();
  }

  /// Smoothed steps are combined with these.
  PastSteps& past_steps() { return past_steps_; }

  /// These begin with a direction from the next level, or with zero.
  std::optional<Proposal> unsmoothed(double coarse_decrease);
  std::optional<Proposal> jump();
  std::optional<Proposal> smoothed(const Hessian& hessian, int sweeps, long& products);
  std::optional<Proposal> additive(const Hessian& hessian, int sweeps, long& products);

  std::optional<Proposal> along_gradient();
  std::optional<Proposal> quasi_newton(const Hessian& hessian);
  std::optional<Proposal> krylov(const Hessian& hessian, int max_iterations, double tolerance,
                                 long& products);

 private:
  DirectionMeasures smooth(const Hessian& hessian, Vector<double>& d, int sweeps, long& products);
  std::optional<Proposal> conjugated(const Hessian& hessian, const DirectionMeasures& direction,
                                     double to_beat, long& products);
  std::optional<Proposal> bounded_krylov(const Hessian& hessian, const LanczosStep::Limits& limits,
                                         long& products);
  /// The slope and length of the direction, once it is confined.
  DirectionMeasures measure_confined();
  /// Takes the length in the level's norm.
  DirectionMeasures in_own_norm(DirectionMeasures direction) const;
  std::optional<Proposal> best_along(const DirectionMeasures& measures);
  ProjectedSteps& projected();

  LevelState& state_;
  std::optional<double> subproblem_rtol_;
  std::optional<Vector<double>> own_direction_;
  PastSteps past_steps_;
  std::optional<KrylovSmoother> krylov_smoother_;
  std::optional<LanczosStep> lanczos_;
  std::optional<ProjectedSteps> projected_;
};

}  // namespace terrace
