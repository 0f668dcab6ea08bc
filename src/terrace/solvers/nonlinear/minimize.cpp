#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>
#include <terrace/solvers/nonlinear/recursion.hpp>
#include <terrace/solvers/nonlinear/secant_objective.hpp>
#include <terrace/solvers/nonlinear/stale_levels_watch.hpp>
#include <terrace/solvers/nonlinear/unbounded_watch.hpp>
#include <terrace/solvers/same_options.hpp>

namespace terrace {
namespace {

using Kind = StepOutcome::Kind;

// Ends a solve that has stopped making progress, and says why.
class StallWatch {
 public:
  StallWatch(const Evaluation& start, int patience) : best_(start), patience_(patience) {}

  // Returns whether the solve goes on.
  bool update(const StepOutcome& step, RecursionLevel& level, Progress& progress) {
    if (step.kind == Kind::coarse_model_failed) return true;
    const Evaluation& now = level.current();
    const bool gradient_fell = now.gradient_norm < 0.8 * best_.gradient_norm;
    if (gradient_fell || now.value < best_.value - 1e-9 * now.magnitude) {
      *this = StallWatch(now, patience_);
      return true;
    }
    // A density that cancels inside is less accurate in float than it can report.
    if (++idle_ == 2) level.stop_using_float();
    // A step at the scale of rounding fails by chance, which says nothing of the derivatives.
    const double rounding_length = kRounding * level.norm_of_x();
    rejected_ += step.kind != Kind::accepted && step.length > 100 * rounding_length ? 1 : 0;
    outside_domain_ += step.kind == Kind::outside_domain ? 1 : 0;
    // Where the gradient's terms cancel, its noise gives steps that are long beside a tiny x. Their
    // tiny decrease is weaker evidence, since a constant in the objective inflates the magnitude.
    const bool negligible =
        step.length <= rounding_length ||
        (idle_ >= 8 && step.predicted_decrease <= kRounding * kRounding * now.magnitude);
    negligible_ = negligible ? negligible_ + 1 : 0;
    if (negligible_ < 3 && idle_ < patience_) return true;

    if (outside_domain_ > kFewRejections) {
      return progress.stop(Status::non_finite,
                           "the objective is NaN or infinite at the trial points, however close");
    }
    if (negligible && rejected_ <= kFewRejections) return progress.stop_at_rounding_limit();
    return progress.stop(Status::stalled,
                         "steps no longer lower the objective or its gradient: either they are "
                         "lost in rounding, or the derivatives do not match the value");
  }

 private:
  static constexpr int kFewRejections = 4;
  static constexpr double kRounding = 16 * std::numeric_limits<double>::epsilon();
  Evaluation best_;
  int patience_;
  int idle_ = 0;
  int rejected_ = 0;
  int outside_domain_ = 0;
  int negligible_ = 0;
};

// Notices a solve that is slow although the Taylor model is accurate. The coarse levels are then at
// fault: their points miss some feature of the Hessian.
bool is_slow_cycle(const StepOutcome& step, double gradient_ratio) {
  return step.kind == Kind::accepted &&
         std::abs(step.decrease / step.predicted_decrease - 1) < 0.1 && gradient_ratio > 0.5;
}

// Applies the remedies that come due as the number of slow steps grows.
void remedy_slow_cycles(int before, int now, const MinimizeOptions& options,
                        RecursionLevel& level) {
  if (before < 2 && now >= 2) level.allow_revisits();
  if (before < 5 && now >= 5 && !options.coarse_model) level.upgrade_coarse_models();
}

std::string step_limit_name(RecursionLevel& level, const MinimizeOptions& options) {
  return join_text(options.norm == StepNorm::max ? "max-norm " : "", level.control().limit().name);
}

SolveState with_step_limit(SolveState state, RecursionLevel& level,
                           const MinimizeOptions& options) {
  const double limit = level.control().limit().value;
  const bool has_limit = std::isnormal(limit);
  state.step_limit_name = has_limit ? step_limit_name(level, options) : "";
  state.step_limit = has_limit ? limit : 0;
  return state;
}

// Puts a level that has just begun where an earlier solve left off, if there is one.
SolveState take_up(const std::optional<SolveState>& earlier, const MinimizeOptions& options,
                   RecursionLevel& level) {
  const Evaluation& start = level.current();
  if (!earlier) return {0, start.gradient_norm, start.value, start.magnitude};
  if (earlier->step_limit_name == step_limit_name(level, options)) {
    level.control().limit().value = earlier->step_limit;
  }
  remedy_slow_cycles(0, earlier->slow_steps, options, level);
  return *earlier;
}

bool is_worth_saving(Status status) {
  return status == Status::converged || status == Status::max_iterations ||
         status == Status::interrupted;
}

// A rough start can have a gradient so large that a tiny share of it is met far from the minimum.
// The objective has then shrunk by orders of magnitude, and still falls visibly with each step. One
// whose minimum is zero does so for ever, hence the last condition.
bool is_still_collapsing(const SolveState& state, const Evaluation& now, const Stopping& stopping) {
  return now.magnitude < 1e-3 * state.start_magnitude &&
         state.last_decrease > std::sqrt(stopping.rtol) * now.magnitude &&
         now.gradient_norm >
             std::max(stopping.atol, std::pow(stopping.rtol, 4) * state.start_gradient_norm);
}

// `watched` is the caller's vector if a monitor may look at it.
void iterate_to_end(RecursionLevel& level, UnboundedWatch& unbounded, SolveState state,
                    const MinimizeOptions& options, const Stopping& stopping,
                    Vector<double>* watched, Checkpoints* checkpoints, Progress& progress) {
  const auto save = [&] { checkpoints->save(level.x(), with_step_limit(state, level, options)); };
  const auto record = [&] {
    if (level.current().gradient_error > 0 && level.current().gradient_norm <= progress.tolerance())
      level.refresh();
    if (watched != nullptr) level.store(*watched);
    return progress.record(level.current().gradient_norm, level.current().value,
                           !is_still_collapsing(state, level.current(), stopping));
  };
  progress.set_reference(state.start_gradient_norm);
  progress.resume_at(state.iteration);
  // Methods without a Hessian take many short steps, over which the gradient falls unevenly.
  StallWatch watch(level.current(), options.hessian == HessianKind::exact ? 60 : 300);
  bool going = record();
  // The levels of an earlier solve are tried first.
  bool needs_levels = level.chooses_levels() && !level.has_coarser_level();
  StaleLevelsWatch stale_levels(needs_levels);
  while (going) {
    if (needs_levels) {
      level.choose_levels(progress);
      state.slow_steps = 0;
    }
    const Descent descent =
        options.coarse_start && state.iteration == 0 ? Descent::solve : Descent::improve;
    const double norm_before = level.current().gradient_norm;
    const double tolerance = norm_before > progress.tolerance() ? progress.tolerance() : 0;
    const StepOutcome step = level.iterate(descent, tolerance, progress);
    ++state.iteration;
    if (step.kind == Kind::accepted) state.last_decrease = step.decrease;
    const double rate = level.current().gradient_norm / norm_before;
    needs_levels = level.chooses_levels() && stale_levels.update(step, rate, level, progress);
    if (is_slow_cycle(step, rate)) {
      ++state.slow_steps;
      remedy_slow_cycles(state.slow_steps - 1, state.slow_steps, options, level);
    }
    going = step.kind == Kind::no_step
                ? progress.stop(Status::non_finite,
                                "no step can be computed: the Hessian is NaN or infinite, or the "
                                "problem's scale is beyond the range of double precision")
                : record() && unbounded.update(step, level) && watch.update(step, level, progress);
    if (going && checkpoints != nullptr && checkpoints->is_due(state.iteration)) save();
  }
  if (progress.status() == Status::rounding_limit && level.current().gradient_error == 0 &&
      level.current().gradient_norm <= progress.tolerance()) {
    progress.stop_converged();
  }
  unbounded.conclude(level, progress);
  level.report_evaluations(progress);
  if (checkpoints != nullptr && is_worth_saving(progress.status())) save();
}

// Levels may have been chosen during the solve.
void relabel(const std::vector<LevelReport>& last, std::vector<LevelReport>& counted) {
  counted.resize(last.size());
  for (std::size_t n = 0; n < last.size(); ++n) {
    counted[n].name = last[n].name;
    counted[n].unknowns = last[n].unknowns;
    counted[n].ranks = last[n].ranks;
  }
}

}  // namespace

Minimizer::Minimizer(Objective& objective, const MinimizeOptions& options)
    : objective_(&objective) {
  const ProfileRegion region("terrace::setup");
  const Stopwatch watch;
  objective.context().ranks().together([&] {
    options_ = resolved(options, objective.has_hessian());
    require_same_options(objective.context().ranks(), options_);
    if (options_.hessian != HessianKind::exact && options_.method != Method::mlgd) {
      with_secants_ = std::make_unique<SecantObjective>(objective, options_);
    }
    finest_ =
        std::make_unique<RecursionLevel>(with_secants_ ? *with_secants_ : objective, options_);
  });
  objective.context().fence();
  setup_seconds_ = watch.seconds();
}

Minimizer::Minimizer(Minimizer&&) noexcept = default;
Minimizer& Minimizer::operator=(Minimizer&&) noexcept = default;
Minimizer::~Minimizer() = default;

Report Minimizer::minimize(Vector<double>& x, const Stopping& stopping, Checkpoints* checkpoints) {
  return minimize(x, Bounds(std::nullopt), stopping, checkpoints);
}

Report Minimizer::minimize(Vector<double>& x, const Bounds& bounds, const Stopping& stopping,
                           Checkpoints* checkpoints) {
  const ProfileRegion region("terrace::minimize");
  return objective_->context().ranks().together(
      [&] { return run(x, bounds, stopping, checkpoints); });
}

Report Minimizer::run(Vector<double>& x, const Bounds& bounds, const Stopping& stopping,
                      Checkpoints* checkpoints) {
  require_alike("minimize", *objective_, x);
  const auto earlier = checkpoints != nullptr ? checkpoints->restore(x) : std::nullopt;
  std::vector<LevelReport> levels = finest_->describe();
  if (finest_->chooses_levels()) levels.resize(RecursionLevel::kMostChosenLevels);
  Progress progress(x.context(), stopping, "gradient", std::move(levels));
  try {
    finest_->begin(x, bounds);
    const SolveState state = take_up(earlier, options_, *finest_);
    UnboundedWatch unbounded(*objective_, state.start_value);
    iterate_to_end(*finest_, unbounded, state, options_, stopping, stopping.monitor ? &x : nullptr,
                   checkpoints, progress);
  } catch (...) {
    finest_->finish(x);
    throw;
  }
  finest_->finish(x);
  x.context().fence();
  Report report = progress.finish(setup_seconds_, objective_->remark());
  relabel(finest_->describe(), report.levels);
  return report;
}

Report minimize(Objective& objective, Vector<double>& x, const MinimizeOptions& options,
                const Stopping& stopping, Checkpoints* checkpoints) {
  return Minimizer(objective, options).minimize(x, stopping, checkpoints);
}

Report minimize(Objective& objective, Vector<double>& x, const Bounds& bounds,
                const MinimizeOptions& options, const Stopping& stopping,
                Checkpoints* checkpoints) {
  return Minimizer(objective, options).minimize(x, bounds, stopping, checkpoints);
}

}  // namespace terrace
