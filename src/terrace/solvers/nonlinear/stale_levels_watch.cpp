#include <cmath>
#include <terrace/solvers/nonlinear/stale_levels_watch.hpp>
#include <utility>

namespace terrace {

bool StaleLevelsWatch::update(const StepOutcome& step, double gradient_ratio,
                              const RecursionLevel& level, Progress& progress) {
  // In products on the finest level; about the cost of choosing.
  constexpr double kCostly = 50;
  const bool is_accepted = step.kind == StepOutcome::Kind::accepted;
  const double error = is_accepted ? std::abs(step.decrease / step.predicted_decrease - 1) : 0;
  drift_ += error;
  // Other slow steps may as well be the nonlinearity's fault.
  const bool blames_levels = is_accepted && !step.is_cut_short && error < 0.1;
  if (gradient_ratio > 0.5) slow_steps_ += blames_levels ? 1 : 0.3;

  // A hierarchy may have ended early, on a level that was then easy to smooth.
  const std::vector<LevelReport> levels = level.describe();
  double work = 0;
  for (int n = 1; n < static_cast<int>(levels.size()); ++n) {
    work += static_cast<double>(progress.level(n).hessian_products * levels[n].unknowns);
  }
  const bool is_costly =
      work - std::exchange(coarse_work_, work) > kCostly * static_cast<double>(levels[0].unknowns);

  if (levels.size() == 1) return is_accepted;
  if (drift_ < 0.1 || (slow_steps_ < patience_ && !is_costly)) return false;
  // Where new levels do not help either, they take an ever smaller share of the time.
  patience_ *= 1.5;
  slow_steps_ = 0;
  drift_ = 0;
  coarse_work_ = INFINITY;
  return true;
}

}  // namespace terrace
