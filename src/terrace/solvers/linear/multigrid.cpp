#include <algorithm>
#include <cmath>
#include <terrace/hierarchy/aggregation_hierarchy.hpp>
#include <terrace/hierarchy/geometric_hierarchy.hpp>
#include <terrace/solvers/linear/cycle_directions.hpp>
#include <terrace/solvers/linear/full_multigrid.hpp>
#include <terrace/solvers/linear/multigrid.hpp>
#include <terrace/solvers/same_options.hpp>
#include <utility>

namespace terrace {
namespace {

bool uses_cg(const MultigridOptions& options, const LinearHierarchy::Traits& traits) {
  return options.krylov ? *options.krylov == Krylov::cg : traits.needs_krylov;
}

// Aggregation is the better choice wherever it applies, but it needs CG and has only the
// multicolour smoothers.
std::shared_ptr<const LinearHierarchy> best_hierarchy(const Stencil<double>& a,
                                                      const MultigridOptions& options) {
  const bool allowed = options.krylov != Krylov::none && aggregation_offers(options.smoother);
  auto hierarchy = allowed ? aggregation_hierarchy(a) : nullptr;
  return hierarchy ? hierarchy : geometric_hierarchy(a);
}

// The true residual, held multiplied by a factor that brings it near 1, whatever the problem's
// units.
class ScaledResidual {
 public:
  /// Until the first update it describes x = 0.
  ScaledResidual(const LinearHierarchy& hierarchy, const Vector<double>& b, const Vector<double>& x,
                 double b_norm)
      : hierarchy_(hierarchy), b_(b), x_(x), norm_(b_norm), factor_(factor_for(b_norm)) {}

  template <class T>
  void update(Vector<T>& storage) {
    double expected = norm_;
    for (int attempt = 0; attempt < 5; ++attempt) {
      factor_ = factor_for(expected);
      norm_ = std::sqrt(hierarchy_.scaled_residual(b_, x_, factor_, storage)) / factor_;
      const bool out_of_range = norm_ > 1e10 * expected || (norm_ > 0 && norm_ < 1e-10 * expected);
      if (!out_of_range) break;
      // The square overflows if the residual is over 1e154 times what was expected.
      expected = std::isinf(norm_) ? 1e150 * expected : norm_;
    }
  }

  double norm() const { return norm_; }
  double factor() const { return factor_; }

 private:
  static double factor_for(double norm) { return 1 / std::clamp(norm, 1e-300, 1e300); }

  const LinearHierarchy& hierarchy_;
  const Vector<double>& b_;
  const Vector<double>& x_;
  double norm_;
  double factor_;
};

// Counts iterations since the residual, or the energy norm of a step of CG, last fell below its
// best by a clear margin. Where coefficients jump the residual can rise while the error falls, and
// for the same reason the start does not count.
class StallCounter {
 public:
  int update(double norm, double step_norm) {
    ++iterations_;
    ++idle_;
    if (norm < 0.9 * best_) {
      best_ = norm;
      idle_ = 0;
    }
    if (step_norm > 0 && step_norm < 0.5 * best_step_) {
      best_step_ = step_norm;
      idle_ = 0;
    }
    return idle_;
  }
  double best() const { return best_; }

  // A slow iteration also pauses for longer, as conjugate gradients do on hard problems.
  bool has_settled() const { return idle_ >= std::max(2, iterations_ / 4); }

 private:
  double best_ = std::numeric_limits<double>::infinity();
  double best_step_ = best_;
  int iterations_ = 0;
  int idle_ = 0;
};

void stop_diverged(Progress& progress) {
  progress.stop(Status::diverged,
                "the iteration diverges: the operator is not positive definite, the smoother's "
                "weight is too large, or the solution is beyond the range of double precision");
}

}  // namespace

class Multigrid::Implementation {
 public:
  Implementation(std::shared_ptr<const LinearHierarchy> hierarchy, const MultigridOptions& options)
      : hierarchy_(std::move(hierarchy)),
        options_(options),
        traits_(hierarchy_->traits()),
        shape_(cycle_shape(options, traits_, uses_cg(options, traits_))),
        levels_(level_reports(*hierarchy_)) {
    if (options.precision == CyclePrecision::mixed && traits_.fits_float) {
      set_up(in_float_, hierarchy_->float_levels(options.smoother, options.weight.value_or(0)));
    } else {
      in_double();
    }
    if (options.cycle == CycleKind::fmg && hierarchy_->levels() > 1 &&
        hierarchy_->solution_levels() != nullptr) {
      full_.emplace(*hierarchy_);
    }
    context().fence();
  }

  const Context& context() const { return hierarchy_->context(); }
  const Layout& layout() const { return hierarchy_->layout(0); }

  Report solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping,
               double setup_seconds) {
    require_alike("solve", *this, b, x);
    require_distinct("solve", b, x);
    Progress progress(context(), stopping, "residual", levels_);
    const double b_norm = norm(b);
    progress.set_reference(b_norm);
    if (b_norm == 0) fill(x, 0);
    if (b_norm == 0 || !std::isfinite(b_norm)) {
      progress.record(b_norm);
    } else if (!in_float_) {
      iterate(in_double(), b, x, b_norm, true, progress);
    } else if (iterate(*in_float_, b, x, b_norm, true, progress) == Outcome::needs_double) {
      iterate(in_double(), b, x, b_norm, false, progress);
    }
    context().fence();
    return progress.finish(setup_seconds);
  }

 private:
  enum class Outcome { ended, needs_double };

  // What the iteration keeps in the precision of its cycles.
  template <class T>
  struct Work {
    Cycle<T> cycle;
    std::optional<CycleDirections<T>> directions{};
  };

  template <class T>
  void set_up(std::optional<Work<T>>& work, std::unique_ptr<CycleLevels<T>> levels) {
    work = Work<T>{{*hierarchy_, std::move(levels), shape_}};
    if (uses_cg(options_, traits_)) work->directions.emplace(context(), layout());
  }

  Work<double>& in_double() {
    if (!in_double_) {
      set_up(in_double_, hierarchy_->double_levels(options_.smoother, options_.weight.value_or(0)));
    }
    return *in_double_;
  }

  template <class T>
  Outcome iterate(Work<T>& work, const Vector<double>& b, Vector<double>& x, double b_norm,
                  bool is_start, Progress& progress) {
    Cycle<T>& cycle = work.cycle;
    ScaledResidual residual(*hierarchy_, b, x, b_norm);
    // From zero, full multigrid needs no residual but b itself.
    const bool starts_afresh = is_start && full_ && max_norm(x) == 0;
    if (!starts_afresh) residual.update(cycle.input(0));
    if (is_start && !progress.record(residual.norm())) return Outcome::ended;
    StallCounter stall;
    if (is_start && full_) {
      const Batch batch(context());
      starts_afresh ? full_->start(b, residual.factor(), cycle, x, progress)
                    : full_->correct(residual.factor(), cycle, x, progress);
      residual.update(cycle.input(0));
    }
    if (work.directions) work.directions->restart();

    while (true) {
      const std::optional<double> step_norm = step(work, residual, x, progress);
      if (!progress.record(residual.norm())) {
        // The data and the start were finite, so the iteration itself has overflowed.
        if (!std::isfinite(residual.norm())) stop_diverged(progress);
        return Outcome::ended;
      }
      const int idle = stall.update(residual.norm(), step_norm.value_or(0));
      // The bound is about ten times what rounding typically leaves. Higher up, be sure first.
      const double bound = idle >= 2 ? hierarchy_->rounding_error(x) : 0;
      if (residual.norm() <= (stall.has_settled() ? bound : 0.15 * bound)) {
        progress.stop_at_rounding_limit();
        return Outcome::ended;
      }
      const bool is_stuck = !step_norm || (idle >= 3 && residual.norm() > bound);
      if (is_stuck && std::is_same_v<T, float>) return Outcome::needs_double;
      if (!step_norm || (idle >= 3 && residual.norm() > 1e10 * stall.best())) {
        stop_diverged(progress);
        return Outcome::ended;
      }
    }
  }

  // One cycle, its update of x and the new residual. Returns the step's energy norm up to a fixed
  // factor, 0 if that is not known, and nothing on negative curvature.
  template <class T>
  std::optional<double> step(Work<T>& work, ScaledResidual& residual, Vector<double>& x,
                             Progress& progress) {
    const Batch batch(context());
    const Vector<T>& correction = work.cycle.run(0, progress);
    const double unit = work.cycle.scale() / residual.factor();
    double step_norm = 0;
    if (work.directions) {
      const auto line = work.directions->advance(work.cycle, correction);
      if (!line) return std::nullopt;
      add(line->length * unit, work.directions->direction(), 1.0, x, x);
      step_norm = line->energy_norm / residual.factor();
    } else {
      add(unit, correction, 1.0, x, x);
    }
    residual.update(work.cycle.recycle_result(0));
    return step_norm;
  }

  std::shared_ptr<const LinearHierarchy> hierarchy_;
  MultigridOptions options_;
  LinearHierarchy::Traits traits_;
  CycleShape shape_;
  std::optional<Work<float>> in_float_;
  std::optional<Work<double>> in_double_;
  std::optional<FullMultigrid> full_;
  std::vector<LevelReport> levels_;
};

Multigrid::Multigrid(const Stencil<double>& a, const MultigridOptions& options) {
  const Stopwatch watch;
  const auto hierarchy = a.context().ranks().together([&] {
    const ProfileRegion region("terrace::setup");
    require_same_options(a.context().ranks(), options);
    return best_hierarchy(a, options);
  });
  *this = Multigrid(hierarchy, options);
  setup_seconds_ = watch.seconds();
}

Multigrid::Multigrid(std::shared_ptr<const LinearHierarchy> hierarchy,
                     const MultigridOptions& options) {
  const Stopwatch watch;
  const ProfileRegion region("terrace::setup");
  require(hierarchy != nullptr, "Multigrid needs a hierarchy");
  const Communicator ranks = hierarchy->context().ranks();
  ranks.together([&] {
    validate(options);
    require_same_options(ranks, options);
    implementation_ = std::make_unique<Implementation>(std::move(hierarchy), options);
  });
  setup_seconds_ = watch.seconds();
}

Multigrid::Multigrid(Multigrid&&) noexcept = default;
Multigrid& Multigrid::operator=(Multigrid&&) noexcept = default;
Multigrid::~Multigrid() = default;

Report Multigrid::solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping) {
  const ProfileRegion region("terrace::solve");
  return implementation_->context().ranks().together(
      [&] { return implementation_->solve(b, x, stopping, setup_seconds_); });
}

}  // namespace terrace
