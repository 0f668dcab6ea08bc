#pragma once

#include <terrace/solvers/nonlinear/coarse_model.hpp>
#include <terrace/solvers/nonlinear/krylov_smoother.hpp>
#include <terrace/solvers/nonlinear/lanczos_step.hpp>
#include <terrace/solvers/progress.hpp>

namespace terrace {

/// What one iteration did.
struct StepOutcome {
  enum class Kind {
    accepted,
    rejected,
    outside_domain,       ///< rejected because the objective is not finite at the trial point
    coarse_model_failed,  ///< rejected, but a step of the Taylor model comes next
    no_step,              ///< the model is not finite, or promises no decrease
  };

  Kind kind;
  double length = 0;
  double predicted_decrease = 0;
  double decrease = 0;
};

/// What an iteration asks of the coarser levels.
enum class Descent {
  none,
  improve,  ///< a few steps
  solve,    ///< their solution, as in full multigrid
};

/// One level of the multilevel recursion, and through it all the coarser ones. It knows nothing of
/// the method but its StepControl, and nothing of the problem but its Objective and Transfers.
class RecursionLevel {
 public:
  /// `options` are `resolved`.
  RecursionLevel(Objective& objective, const MinimizeOptions& options, int depth = 0);

  /// Names and sizes of this level and those below.
  std::vector<LevelReport> describe() const;

  /// Begins a solve on the finest level. Until `finish`, x is used as workspace too.
  void begin(const Vector<double>& x);
  void finish(Vector<double>& x);

  /// Moves the iterate into the vector that `begin` was given.
  void store(Vector<double>& x);

  /// Changes the kind of model on the levels below, as far as their Transfers coarsen Hessians.
  void use_coarse_models(CoarseModelKind kind);

  /// Proposes a step, evaluates it, and accepts or rejects it.
  StepOutcome iterate(Descent descent, double tolerance, Progress& progress);

  /// Evaluates the iterate again, in double.
  void refresh();

  /// Moves the counts of evaluations on all levels into the report.
  void report_evaluations(Progress& progress);

  const Vector<double>& x() const { return *x_; }
  const Evaluation& current() const { return current_; }

 private:
  /// The step is -multiple * `trial_`.
  struct Proposal {
    double multiple;
    double length;
    LineModel line;
    double predicted_decrease;
    bool is_coarse = false;     ///< whether the coarse model, not the Taylor model, predicts it
    bool is_recursive = false;  ///< whether it comes from the next level, smoothed or not
  };

  struct Trial {
    Evaluation evaluation;
    double decrease;
    double ratio;
  };

  Trial evaluate_trial(const Proposal& step);
  Trial search(Proposal& step);
  int smoothing_steps() const;
  std::optional<Proposal> propose(Descent descent, double tolerance, Progress& progress);
  std::optional<double> descend(Descent descent, double tolerance, Progress& progress);
  void prepare_coarse_model(double coarse_norm);
  double visit(bool solve, double tolerance, Progress& progress);
  std::optional<Proposal> coarse_proposal(double coarse_decrease) const;
  std::optional<Proposal> gradient_proposal();
  DirectionMeasures smooth(const Hessian& hessian, Vector<double>& d, int sweeps,
                           Progress& progress);
  std::optional<Proposal> additive_proposal(const Hessian& hessian, Progress& progress);
  std::optional<Proposal> smoothed_proposal(const Hessian& hessian, Progress& progress);
  std::optional<Proposal> krylov_proposal(const Hessian& hessian, int max_iterations,
                                          double tolerance, Progress& progress);
  std::optional<Proposal> best_along(const DirectionMeasures& direction);

  Objective& objective_;
  MinimizeOptions options_;
  int depth_;
  int sweeps_ = 0;
  std::unique_ptr<StepControl> control_;
  PrecisionRule precision_;
  std::optional<Vector<double>> x_;
  Vector<double> gradient_;
  /// Holds a step's direction and then its trial point; trades places with `x_` on acceptance.
  Vector<double> trial_;
  Evaluation current_;
  double first_gradient_norm_ = 0;
  /// In the free schedule, the restricted gradient before the last step if that was a coarse one.
  std::optional<double> last_coarse_norm_;
  /// Whether the next level's iterate has followed this level's, and so still stands for it.
  bool coarse_is_in_step_ = false;
  /// In the alternating schedule, the steps still due on this level before it goes down again.
  int smoothing_steps_left_ = 0;
  /// In the additive schedule, this level's own part of a step.
  std::optional<Vector<double>> own_direction_;
  std::optional<KrylovSmoother> krylov_smoother_;
  std::optional<LanczosStep> lanczos_;
  std::unique_ptr<CoarseModel> coarse_model_;
  std::unique_ptr<RecursionLevel> coarse_;
};

}  // namespace terrace
