#include <algorithm>
#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/unbounded_watch.hpp>

namespace terrace {

bool UnboundedWatch::update(const StepOutcome& step, RecursionLevel& level) {
  bool suspicious = step.kind == StepOutcome::Kind::outside_domain && last_decrease_ < INFINITY;
  if (step.kind == StepOutcome::Kind::accepted) {
    suspicious = step.decrease > std::max(0.9 * last_decrease_, 1e-6 * level.current().magnitude);
    if (last_decrease_ == INFINITY) first_decrease_ = step.decrease;
    last_decrease_ = step.decrease;
  }
  if (!suspicious || ++suspicious_steps_ < next_test_) return true;
  next_test_ += 1 + suspicious_steps_ / 2;
  if (!mark_) mark_ = zeros_like(objective_);
  add(1.0, level.x(), -1.0, *mark_, *mark_);
  is_proven_ = falls_for_ever(level, *mark_);
  level.refresh();
  copy(level.x(), *mark_);
  return !is_proven_;
}

void UnboundedWatch::conclude(RecursionLevel& level, Progress& progress) {
  if (progress.status() == Status::converged || progress.status() == Status::interrupted) return;
  if (!is_proven_ && is_finite(level.current()) && last_decrease_ < INFINITY) {
    is_proven_ = falls_for_ever(level, level.x());
  }
  if (is_proven_) {
    progress.stop(Status::unbounded,
                  "the objective is unbounded below: along a ray from the last iterate it falls as "
                  "far as double precision reaches");
  } else if (has_run_away(level)) {
    progress.stop(progress.status() == Status::rounding_limit ? Status::stalled : progress.status(),
                  "the iterates ran far along a valley without nearing a minimum: the objective "
                  "may be unbounded below, as under a load that a singular problem cannot balance");
  }
}

// No ray stays in a valley, so this proves nothing. But near a minimum the gradient would promise
// little beside the fall so far.
bool UnboundedWatch::has_run_away(const RecursionLevel& level) const {
  const double fall = first_value_ - level.current().value;
  const double unit =
      first_value_ == 0 ? first_decrease_ : std::min(first_decrease_, std::abs(first_value_));
  return fall > 1e8 * unit && level.current().gradient_norm * norm(level.x()) > 0.1 * fall;
}

// Strides grow geometrically, and more slowly once they overflow. A fall that dies away, as that of
// 1 / t does, has a limit.
bool UnboundedWatch::falls_for_ever(const RecursionLevel& level, const Vector<double>& direction) {
  Vector<double> point = zeros_like(objective_);
  Vector<double> gradient = zeros_like(objective_);
  const double first_length = max_norm(direction);
  double value = level.current().value;
  double multiple = 1;
  double last_rate = 0;
  for (double growth = 16; growth > 1.001 && multiple * std::max(first_length, 1.0) < 1e290;) {
    add(1.0, level.x(), multiple * growth, direction, point);
    if (level.bounds() != nullptr) project(level.bounds()->box, point);
    const double next = objective_.value_and_gradient(point, gradient);
    if (!std::isfinite(next)) {
      if (last_rate == 0 && multiple > 1e-6) {
        multiple /= growth;
      } else {
        growth = std::sqrt(growth);
      }
      if (multiple > 1e100) return true;
      continue;
    }
    const double rate = (value - next) / std::log(growth);
    if (!(rate > 0.4 * last_rate)) return false;
    if (next < -1e290 && next < -1e10 * std::abs(first_value_)) return true;
    value = next;
    last_rate = rate;
    multiple *= growth;
    if (growth >= 16) growth = std::min(2 * growth, 1e6);
  }
  return multiple > 1e50;
}

}  // namespace terrace
