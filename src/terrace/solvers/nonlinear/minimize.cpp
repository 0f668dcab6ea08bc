#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>
#include <terrace/solvers/nonlinear/recursion.hpp>

namespace terrace {
namespace {

using Kind = StepOutcome::Kind;

// Ends a solve that has stopped making progress, and says why.
class StallWatch {
 public:
  explicit StallWatch(const Evaluation& start) : best_(start) {}

  // Returns whether the solve goes on.
  bool update(const StepOutcome& step, const RecursionLevel& level, Progress& progress) {
    if (step.kind == Kind::coarse_model_failed) return true;
    const Evaluation& now = level.current();
    const bool gradient_fell = now.gradient_norm < 0.8 * best_.gradient_norm;
    if (gradient_fell || now.value < best_.value - 1e-9 * now.magnitude) {
      *this = StallWatch(now);
      return true;
    }
    ++idle_;
    rejected_ += step.kind == Kind::accepted ? 0 : 1;
    outside_domain_ += step.kind == Kind::outside_domain ? 1 : 0;
    // Where the gradient's terms cancel, its noise gives steps that are long beside a tiny x. Their
    // tiny decrease is weaker evidence, since a constant in the objective inflates the magnitude.
    const bool negligible =
        step.length <= kRounding * norm(level.x()) ||
        (idle_ >= 8 && step.predicted_decrease <= kRounding * kRounding * now.magnitude);
    negligible_ = negligible ? negligible_ + 1 : 0;
    if (negligible_ < 3 && idle_ < 60) return true;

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
  int idle_ = 0;
  int rejected_ = 0;
  int outside_domain_ = 0;
  int negligible_ = 0;
};

void iterate_to_end(RecursionLevel& level, bool coarse_start, Progress& progress) {
  const auto record = [&] {
    return progress.record(level.current().gradient_norm, level.current().value);
  };
  progress.set_reference(level.current().gradient_norm);
  StallWatch watch(level.current());
  bool going = record();
  for (bool first = true; going; first = false) {
    const Descent descent = coarse_start && first ? Descent::solve : Descent::improve;
    const StepOutcome step = level.iterate(descent, progress.tolerance(), progress);
    going = step.kind == Kind::no_step
                ? progress.stop(Status::non_finite,
                                "no step can be computed: the Hessian is NaN or infinite, or the "
                                "problem's scale is beyond the range of double precision")
                : record() && watch.update(step, level, progress);
  }
}

}  // namespace

Minimizer::Minimizer(Objective& objective, const MinimizeOptions& options)
    : objective_(&objective), coarse_start_(options.coarse_start) {
  const Stopwatch watch;
  validate(options);
  finest_ = std::make_unique<RecursionLevel>(objective, options);
  objective.context().fence();
  setup_seconds_ = watch.seconds();
}

Minimizer::Minimizer(Minimizer&&) noexcept = default;
Minimizer& Minimizer::operator=(Minimizer&&) noexcept = default;
Minimizer::~Minimizer() = default;

Report Minimizer::minimize(Vector<double>& x, const Stopping& stopping) {
  require_alike("minimize", *objective_, x);
  Progress progress(stopping, "gradient", finest_->describe());
  finest_->begin(x);
  try {
    iterate_to_end(*finest_, coarse_start_, progress);
  } catch (...) {
    finest_->finish(x);
    throw;
  }
  finest_->finish(x);
  x.context().fence();
  return progress.finish(setup_seconds_);
}

Report minimize(Objective& objective, Vector<double>& x, const MinimizeOptions& options,
                const Stopping& stopping) {
  return Minimizer(objective, options).minimize(x, stopping);
}

}  // namespace terrace
