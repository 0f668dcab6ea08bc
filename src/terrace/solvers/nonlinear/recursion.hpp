#pragma once

#include <terrace/solvers/nonlinear/bounds.hpp>
#include <terrace/solvers/nonlinear/coarse_model.hpp>
#include <terrace/solvers/nonlinear/step_proposer.hpp>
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
  bool is_cut_short = false;  ///< as in Proposal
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

  /// The most levels that an objective may choose.
  static constexpr int kMostChosenLevels = 64;

  /// Names and sizes of this level and those below.
  std::vector<LevelReport> describe() const;
  bool has_coarser_level() const { return coarse_ != nullptr; }

  /// Whether the levels below depend on the iterate. There are none until `choose_levels`, which
  /// replaces them during a solve.
  bool chooses_levels() const;
  void choose_levels(Progress& progress);

  /// Begins a solve on the finest level from x, which is moved within the bounds. Until `finish`, x
  /// is used as workspace too.
  void begin(Vector<double>& x, const Bounds& bounds);
  void finish(Vector<double>& x);

  /// Moves the iterate into the vector that `begin` was given.
  void store(Vector<double>& x);

  /// Replaces first-order models on the levels below, as far as their Transfers coarsen Hessians.
  void upgrade_coarse_models();

  /// Lets Galerkin levels take a second step where their first was slow, as in a K cycle. Only a
  /// level of at most `most_unknowns` does, so that a cycle still costs linear time.
  void allow_revisits(double most_unknowns = 0);

  /// Proposes a step, evaluates it, and accepts or rejects it. After the last step of a visit to a
  /// coarse level, nothing but x is needed.
  StepOutcome iterate(Descent descent, double tolerance, Progress& progress, bool is_last = false);

  /// Evaluates the iterate again, in double.
  void refresh();

  /// Evaluates this level in double for the rest of the solve.
  void stop_using_float();

  /// Moves the counts of evaluations on all levels into the report.
  void report_evaluations(Progress& progress);

  const Vector<double>& x() const { return *state_.x; }
  const Evaluation& current() const { return state_.current; }
  StepControl& control() { return *state_.control; }
  /// Null without bounds.
  const FeasibleSet* bounds() const { return state_.bounds(); }
  /// In the norm that steps are measured in.
  double norm_of_x() const;

 private:
  struct Trial {
    Evaluation evaluation;
    double decrease;
    double ratio;
  };

  /// The limits of a visit to a coarse level.
  struct Effort {
    bool solves;
    int steps, rejections;
    double reduction;  ///< of the gradient, at which it ends
  };

  // One iteration, in recursion.cpp.
  void attach(std::optional<Coarsening> next);
  void reset(bool is_bounded, bool uses_max_norm);
  void reset_coarser_levels();
  void track_hessian(const Proposal& step, double ratio, double rate);
  Trial evaluate_trial(const Proposal& step);
  Trial search(Proposal& step);
  void remember_if_slow(const Proposal& step, double ratio, double gradient_norm_before);
  int smoothing_steps() const;
  std::optional<Proposal> propose(Descent descent, double tolerance, Progress& progress);

  // The way down and up, in descent.cpp.
  std::optional<Proposal> recursive_proposal(Descent descent, double tolerance, Progress& progress);
  std::optional<double> descend(bool solve, double tolerance, Progress& progress);
  std::optional<Proposal> solve_whole_problem(double tolerance, Progress& progress);
  double restrict_gradient(const Vector<double>* free);
  void prepare_coarse_model(CoarseModelKind kind, const Vector<double>* free, double coarse_norm);
  void restrict_bounds(Box& coarse_box);
  void restrict_room(bool is_truncated);
  Effort effort(bool solve) const;
  Effort whole_problem_effort() const;
  double visit(const Effort& effort, double tolerance, Progress& progress);

  MinimizeOptions options_;
  int depth_;
  int sweeps_ = 0;
  LevelState state_;
  StepProposer proposer_;
  PrecisionRule precision_;
  /// Whether the Taylor model is the level's objective, so that its prediction needs no check.
  bool is_quadratic_ = false;
  bool revisits_ = false;
  /// In the free schedule, the restricted gradient before the last step if that was a coarse one.
  std::optional<double> last_coarse_norm_;
  /// Whether the next level's iterate has followed this level's, and so still stands for it.
  bool coarse_is_in_step_ = false;
  /// How far the Hessian has moved since the next level's model was built, as the sum of the Taylor
  /// model's relative errors, and the number of binding bounds then.
  double hessian_drift_ = INFINITY;
  Index binding_at_anchor_ = 0;
  /// The same sum over the steps that have kept the objective's Hessian. None if that is fresh.
  std::optional<double> kept_drift_;
  bool has_bounds_ = false;
  /// The steps still due on this level before it goes down again.
  int smoothing_steps_left_ = 0;
  std::optional<Box> coarse_limits_;
  std::unique_ptr<CoarseModel> coarse_model_;
  std::unique_ptr<RecursionLevel> coarse_;
};

}  // namespace terrace
