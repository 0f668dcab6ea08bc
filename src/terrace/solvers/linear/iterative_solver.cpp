#include <algorithm>
#include <limits>
#include <terrace/solvers/linear/recurrence.hpp>
#include <utility>

namespace terrace {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Relative to the first residual of a run, no estimate below this can be trusted.
constexpr double kDeepestEstimate = 1e-14;
constexpr double kLargestGrowth = 1e10;
// Iterations before a pace counts as hopeless.
constexpr int kPatience = 128;
// How long a run may go on below the rounding bound, for a tolerance that is far below it.
constexpr int kStepsInNoise = 32;
// Scaling by a power of two is exact.
double unit_near(double norm) { return std::ldexp(1.0, std::clamp(std::ilogb(norm), -1000, 1000)); }

void stop_for(Failure failure, Progress& progress) {
  constexpr std::pair<Status, const char*> kEndings[] = {
      {Status::diverged,
       "the matrix is not definite: it is indefinite, or singular with a right-hand side outside "
       "its range"},
      {Status::diverged,
       "the preconditioner is not definite, as when the matrix is indefinite or not symmetric"},
      {Status::stalled,
       "the system seems inconsistent: the matrix is singular or nearly so, and the right-hand "
       "side is outside its range"},
      {Status::stalled,
       "the residual has stopped falling: the system is inconsistent, or the method or the "
       "preconditioner does not suit the matrix"},
      {Status::diverged,
       "the iteration diverges: the system is inconsistent, the matrix is indefinite or not "
       "symmetric, or the steps are too long"},
      {Status::non_finite,
       "the matrix or the preconditioner gave NaN or infinity, or the solution is beyond the range "
       "of double precision"}};
  const auto& [status, reason] = kEndings[static_cast<int>(failure)];
  progress.stop(status, reason);
}

// Judges the rate of convergence whenever the number of iterations has doubled.
class Pace {
 public:
  int iterations() const { return iterations_; }

  // Returns the iterations still needed, if that is plainly too many.
  std::optional<double> update(double norm, double goal) {
    lowest_ = std::min(lowest_, norm);
    if (++iterations_ != next_review_) return std::nullopt;
    next_review_ *= 2;
    const double gain = std::log(std::exchange(lowest_at_review_, lowest_) / lowest_);
    const double left = gain > 0 ? 0.5 * iterations_ * std::log(lowest_ / goal) / gain : kInfinity;
    if (left > std::max(iterations_, 32)) return left;
    return std::nullopt;
  }

 private:
  int iterations_ = 0;
  long next_review_ = 8;
  double lowest_ = kInfinity;
  double lowest_at_review_ = kInfinity;
};

// One call of `iterate`: runs of the recurrence, each from a true residual to the next.
class Solve {
 public:
  Solve(detail::Recurrence& recurrence, const detail::ScaledSystem& system, const Vector<double>& b,
        std::optional<Vector<double>>& fallback, Progress& progress, bool may_give_up)
      : recurrence_(recurrence),
        system_(system),
        b_(b),
        fallback_(fallback),
        progress_(progress),
        may_give_up_(may_give_up) {}

  std::optional<Failure> iterate() {
    if (!begin()) return std::nullopt;
    while (true) {
      const Pause pause = run();
      settle();
      measure();
      if (!report(pause) || !recover(pause)) break;
      remember_if_best();
    }
    if (progress_.status() == Status::converged) {
      return std::nullopt;
    }
    const bool went_back = return_to_best();
    if (failure_) stop_for(*failure_, progress_);
    if (went_back && !failure_ && progress_.status() != Status::rounding_limit) {
      progress_.stop(progress_.status(), progress_.reason() + "; x is " +
                                             (best_is_start_ ? "the start" : "an earlier iterate") +
                                             ", since the last iterate had a larger residual");
    }
    return failure_;
  }

 private:
  // Why a run ended. After `claim` and `full`, its last step awaits the true residual.
  enum class Pause { claim, full, strengthened, stopped, failed };

  bool begin() {
    b_norm_ = norm(b_);
    progress_.set_reference(b_norm_);
    if (b_norm_ == 0) fill(system_.x, 0);
    if (b_norm_ == 0 || !std::isfinite(b_norm_)) return progress_.record(b_norm_);
    system_.unit = unit_near(b_norm_);
    best_is_zero_ = norm(system_.x) == 0;
    if (best_is_zero_) {
      scale(1 / system_.unit, b_, recurrence_.residual());
      norm_ = b_norm_;
    } else {
      measure();
    }
    if (!(progress_.has_begun() ? progress_.amend(norm_) : progress_.record(norm_))) return false;
    if (!best_is_zero_) save();
    best_norm_ = norm_;
    return true;
  }

  // Every step rounds what it is added to. After a miss they go into a correction, so that x is
  // rounded once per run.
  detail::ScaledSystem for_steps() {
    if (has_missed_ && !correction_) correction_ = zeros_like(b_);
    return {system_.a, system_.preconditioner, correction_ ? *correction_ : system_.x,
            system_.unit};
  }

  void settle() {
    recurrence_.settle(for_steps());
    if (!correction_) return;
    add(1.0, *correction_, 1.0, system_.x, system_.x);
    fill(*correction_, 0);
  }

  void measure() {
    Vector<double>& r = recurrence_.residual();
    const double square = system_.a.residual(b_, system_.x, 1 / system_.unit, r);
    norm_ = norm_from_square(r, square) * system_.unit;
  }

  void restart() {
    if (norm_ < 1e-3 * system_.unit || norm_ > 1e3 * system_.unit) {
      const double old_unit = std::exchange(system_.unit, unit_near(norm_));
      scale(old_unit / system_.unit, recurrence_.residual(), recurrence_.residual());
    }
    recurrence_.restart(norm_ / system_.unit);
  }

  double rounding_bound() const { return system_.a.rounding_error(system_.x); }

  // The bound costs a product and a vector, which quick solves to usual tolerances should not pay.
  bool may_be_near_rounding(double norm) const {
    return norm < (pace_.iterations() < 64 ? 1e-9 : 1e-5) * b_norm_;
  }

  // The estimate at which to look at the true residual.
  double target(double bound) const {
    // After a miss, leave room for the error of the estimate.
    const double wanted = (has_missed_ ? 0.3 : 1) * progress_.tolerance();
    // The bound is about ten times what rounding typically leaves.
    const double floor = 0.05 * bound;
    return std::max({wanted, kDeepestEstimate * norm_, std::min(floor, 0.1 * norm_)});
  }

  Pause run() {
    restart();
    double bound = has_missed_ || may_be_near_rounding(norm_) ? rounding_bound() : 0;
    double lowest = norm_;
    int steps_in_noise = 0;
    for (long steps = 1, next_rounding_check = 0;; ++steps) {
      const detail::Recurrence::Step step = recurrence_.step(for_steps());
      const double estimate = step.norm * system_.unit;
      failure_ = step.failure;
      if (!std::isfinite(estimate)) failure_ = Failure::non_finite;
      if (estimate > kLargestGrowth * norm_) failure_ = Failure::divergence;
      if (failure_) return Pause::failed;

      // On a singular system the estimate itself stalls at the rounding limit, and then grows.
      if (estimate > lowest && may_be_near_rounding(lowest) && steps >= next_rounding_check) {
        bound = rounding_bound();
        next_rounding_check = steps + steps / 4 + 1;
      }
      lowest = std::min(lowest, estimate);
      if (lowest <= bound && progress_.tolerance() < 0.1 * bound) ++steps_in_noise;
      const bool has_bottomed_out = steps_in_noise > (estimate > 4 * lowest ? 0 : kStepsInNoise);
      if (estimate <= target(bound) || has_bottomed_out) return Pause::claim;
      if (step.is_last) return Pause::full;
      if (!progress_.record(estimate, std::nullopt, false)) return Pause::stopped;
      const auto left = pace_.update(estimate, target(bound));
      if (left && strengthen(Difficulty::Kind::slowness, *left)) return Pause::strengthened;
      if (left && may_give_up_ && pace_.iterations() >= kPatience &&
          *left > progress_.iteration_limit()) {
        failure_ = Failure::stagnation;
        return Pause::failed;
      }
    }
  }

  // Puts the true residual into the history. Returns whether the solve goes on.
  bool report(Pause pause) {
    if (!std::isfinite(norm_)) {
      failure_ = failure_.value_or(Failure::non_finite);
      return pause != Pause::stopped;
    }
    if (pause == Pause::claim || pause == Pause::full) return progress_.record(norm_);
    return progress_.amend(norm_) && pause != Pause::stopped;
  }

  // Decides, after a run that has not converged, whether another may help.
  bool recover(Pause pause) {
    has_missed_ = has_missed_ || pause == Pause::claim;
    const bool has_gained = norm_ < (pause == Pause::full ? 0.999 : 0.9) * best_norm_;
    if (has_gained) idle_runs_ = 0;
    if (failure_ ? has_gained && failure_ == Failure::singular
                 : has_gained || pause == Pause::strengthened || ++idle_runs_ < 2) {
      failure_.reset();
      return true;
    }
    return_to_best();
    const double bound = rounding_bound();
    // A bound near |b| comes from an x that has run away along a null vector.
    if (norm_ <= bound && bound < 1e-2 * b_norm_) {
      failure_.reset();
      return progress_.stop_at_rounding_limit();
    }
    if (!failure_) failure_ = norm_ <= bound ? Failure::singular : Failure::stagnation;
    if (!strengthen(Difficulty::Kind::breakdown, kInfinity)) return false;
    failure_.reset();
    return true;
  }

  bool strengthen(Difficulty::Kind kind, double iterations_left) {
    if (!system_.preconditioner.strengthen({kind, pace_.iterations(), iterations_left})) {
      return false;
    }
    pace_ = {};
    idle_runs_ = 0;
    return true;
  }

  void save() {
    if (!fallback_) fallback_ = zeros_like(system_.x);
    copy(system_.x, *fallback_);
  }

  void remember_if_best() {
    if (norm_ >= best_norm_) return;
    save();
    best_norm_ = norm_;
    best_is_zero_ = best_is_start_ = false;
  }

  // Returns whether x had to change.
  bool return_to_best() {
    if (norm_ <= best_norm_) return false;
    best_is_zero_ ? fill(system_.x, 0) : copy(*fallback_, system_.x);
    measure();
    // Summed in another order, it could differ in the last digit.
    norm_ = best_norm_;
    progress_.amend(norm_);
    return true;
  }

  detail::Recurrence& recurrence_;
  detail::ScaledSystem system_;
  const Vector<double>& b_;
  std::optional<Vector<double>>& fallback_;
  Progress& progress_;
  bool may_give_up_;

  double b_norm_ = 0;
  double norm_ = 0;  // of the last true residual
  double best_norm_ = 0;
  bool best_is_zero_ = false;
  bool best_is_start_ = true;
  bool has_missed_ = false;
  int idle_runs_ = 0;
  Pace pace_;
  std::optional<Vector<double>> correction_;
  std::optional<Failure> failure_;
};

}  // namespace

IterativeSolver::IterativeSolver(std::unique_ptr<detail::Recurrence> recurrence)
    : recurrence_(std::move(recurrence)) {}
IterativeSolver::IterativeSolver(IterativeSolver&&) noexcept = default;
IterativeSolver& IterativeSolver::operator=(IterativeSolver&&) noexcept = default;
IterativeSolver::~IterativeSolver() = default;

Report IterativeSolver::solve(const LinearOperator& a, Preconditioner& preconditioner,
                              const Vector<double>& b, Vector<double>& x,
                              const Stopping& stopping) {
  const ProfileRegion region("terrace::solve");
  return a.context().ranks().together([&] {
    Progress progress(x.context(), stopping, "residual",
                      {describe_level("system", x.context(), x.layout())}, kKrylovIterations);
    iterate(a, preconditioner, b, x, progress);
    x.context().fence();
    return progress.finish(0);
  });
}

std::optional<Failure> IterativeSolver::iterate(const LinearOperator& a,
                                                Preconditioner& preconditioner,
                                                const Vector<double>& b, Vector<double>& x,
                                                Progress& progress, bool may_give_up) {
  require_alike("solve", recurrence_->residual(), a, b, x);
  require_distinct("solve", b, x);
  return Solve(*recurrence_, {a, preconditioner, x, 1}, b, fallback_, progress, may_give_up)
      .iterate();
}

}  // namespace terrace
