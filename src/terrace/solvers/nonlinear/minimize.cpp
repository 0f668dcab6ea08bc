#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>
#include <terrace/solvers/nonlinear/recursion.hpp>
#include <terrace/solvers/nonlinear/secant_objective.hpp>
#include <terrace/solvers/nonlinear/stale_levels_watch.hpp>
#include <terrace/solvers/nonlinear/unbounded_watch.hpp>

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
class SlowCycleWatch {
 public:
  // Returns the number of such steps so far if this is one, and else 0.
  int update(const StepOutcome& step, double gradient_ratio) {
    const bool accurate =
        step.kind == Kind::accepted && std::abs(step.decrease / step.predicted_decrease - 1) < 0.1;
    return accurate && gradient_ratio > 0.5 ? ++slow_steps_ : 0;
  }

 private:
  int slow_steps_ = 0;
};

// A rough start can have a gradient so large that a tiny share of it is met far from the minimum.
// The objective has then shrunk by orders of magnitude, and still falls visibly with each step. One
// whose minimum is zero does so for ever, hence the last condition.
bool is_still_collapsing(const Evaluation& start, const Evaluation& now, double last_decrease,
                         const Stopping& stopping) {
  return now.magnitude < 1e-3 * start.magnitude &&
         last_decrease > std::sqrt(stopping.rtol) * now.magnitude &&
         now.gradient_norm >
             std::max(stopping.atol, std::pow(stopping.rtol, 4) * start.gradient_norm);
}

// `watched` is the caller's vector if a monitor may look at it.
void iterate_to_end(RecursionLevel& level, UnboundedWatch& unbounded,
                    const MinimizeOptions& options, const Stopping& stopping,
                    Vector<double>* watched, Progress& progress) {
  const Evaluation start = level.current();
  double last_decrease = 0;
  const auto record = [&] {
    if (level.current().gradient_error > 0 && level.current().gradient_norm <= progress.tolerance())
      level.refresh();
    if (watched != nullptr) level.store(*watched);
    return progress.record(level.current().gradient_norm, level.current().value,
                           !is_still_collapsing(start, level.current(), last_decrease, stopping));
  };
  progress.set_reference(level.current().gradient_norm);
  // Methods without a Hessian take many short steps, over which the gradient falls unevenly.
  StallWatch watch(level.current(), options.hessian == HessianKind::exact ? 60 : 300);
  SlowCycleWatch slow_cycles;
  bool going = record();
  // The levels of an earlier solve are tried first.
  bool needs_levels = level.chooses_levels() && !level.has_coarser_level();
  StaleLevelsWatch stale_levels(needs_levels);
  for (bool first = true; going; first = false) {
    if (needs_levels) {
      level.choose_levels(progress);
      slow_cycles = {};
    }
    const Descent descent = options.coarse_start && first ? Descent::solve : Descent::improve;
    const double norm_before = level.current().gradient_norm;
    const double tolerance = norm_before > progress.tolerance() ? progress.tolerance() : 0;
    const StepOutcome step = level.iterate(descent, tolerance, progress);
    if (step.kind == Kind::accepted) last_decrease = step.decrease;
    const double rate = level.current().gradient_norm / norm_before;
    needs_levels = level.chooses_levels() && stale_levels.update(step, rate, level, progress);
    const int slow_steps = slow_cycles.update(step, rate);
    if (slow_steps == 2) level.allow_revisits();
    if (slow_steps == 5 && !options.coarse_model) level.upgrade_coarse_models();
    going = step.kind == Kind::no_step
                ? progress.stop(Status::non_finite,
                                "no step can be computed: the Hessian is NaN or infinite, or the "
                                "problem's scale is beyond the range of double precision")
                : record() && unbounded.update(step, level) && watch.update(step, level, progress);
  }
  if (progress.status() == Status::rounding_limit && level.current().gradient_error == 0 &&
      level.current().gradient_norm <= progress.tolerance()) {
    progress.stop_converged();
  }
  unbounded.conclude(level, progress);
  level.report_evaluations(progress);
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

Report Minimizer::minimize(Vector<double>& x, const Stopping& stopping) {
  return minimize(x, Bounds(std::nullopt), stopping);
}

Report Minimizer::minimize(Vector<double>& x, const Bounds& bounds, const Stopping& stopping) {
  const ProfileRegion region("terrace::minimize");
  return objective_->context().ranks().together([&] { return run(x, bounds, stopping); });
}

Report Minimizer::run(Vector<double>& x, const Bounds& bounds, const Stopping& stopping) {
  require_alike("minimize", *objective_, x);
  std::vector<LevelReport> levels = finest_->describe();
  if (finest_->chooses_levels()) levels.resize(RecursionLevel::kMostChosenLevels);
  Progress progress(x.context(), stopping, "gradient", std::move(levels));
  try {
    finest_->begin(x, bounds);
    UnboundedWatch unbounded(*objective_, finest_->current().value);
    iterate_to_end(*finest_, unbounded, options_, stopping, stopping.monitor ? &x : nullptr,
                   progress);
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
                const Stopping& stopping) {
  return Minimizer(objective, options).minimize(x, stopping);
}

Report minimize(Objective& objective, Vector<double>& x, const Bounds& bounds,
                const MinimizeOptions& options, const Stopping& stopping) {
  return Minimizer(objective, options).minimize(x, bounds, stopping);
}

}  // namespace terrace
