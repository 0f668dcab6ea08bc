#include <algorithm>
#include <cmath>
#include <iomanip>
#include <terrace/solvers/progress.hpp>
#include <utility>

namespace terrace {

Progress::Progress(const Stopping& stopping, const char* quantity, std::vector<LevelReport> levels,
                   int usual_limit)
    : stopping_(stopping),
      quantity_(quantity),
      iteration_limit_(stopping.max_iterations.value_or(usual_limit)) {
  validate(stopping);
  report_.levels = std::move(levels);
}

double Progress::tolerance() const { return std::max(stopping_.rtol * reference_, stopping_.atol); }

bool Progress::record(double norm, std::optional<double> objective, bool may_converge) {
  const int iteration = static_cast<int>(report_.history.size());
  report_.history.push_back(
      {iteration, norm, norm == 0 ? 0 : norm / reference_, objective, watch_.seconds()});
  const bool wanted = !stopping_.monitor || stopping_.monitor(report_.history.back());
  const bool finite_objective = std::isfinite(objective.value_or(0));
  if (!finite_objective || !std::isfinite(norm) || !std::isfinite(reference_)) {
    return stop(Status::non_finite,
                join_text("the ", finite_objective ? quantity_ : "objective", " is NaN or infinite",
                          iteration == 0 ? " at the start" : ""));
  }
  if (norm <= tolerance() && may_converge) return stop_converged();
  if (!wanted) return stop(Status::interrupted, "the monitor asked to stop");
  if (iteration >= iteration_limit_) {
    return stop(Status::max_iterations,
                join_text("the limit of ", iteration_limit_, " iterations was reached"));
  }
  return true;
}

bool Progress::amend(double norm) {
  report_.history.back().norm = norm;
  report_.history.back().relative_norm = norm == 0 ? 0 : norm / reference_;
  return norm <= tolerance() ? stop_converged() : true;
}

bool Progress::stop(Status status, std::string reason) {
  report_.status = status;
  report_.reason = std::move(reason);
  return false;
}

bool Progress::stop_converged() {
  return stop(Status::converged, std::string("the ") + quantity_ + " meets the tolerance");
}

bool Progress::stop_at_rounding_limit() {
  return stop(Status::rounding_limit,
              join_text("the tolerance is below rounding: in double precision the relative ",
                        quantity_, " stays near ", std::setprecision(2), report_.relative_norm()));
}

Report Progress::finish(double setup_seconds, const std::string& remark) {
  if (!remark.empty()) report_.reason += "; " + remark;
  report_.setup_seconds = setup_seconds;
  report_.solve_seconds = watch_.seconds();
  level(0).visits = report_.iterations();
  level(0).seconds += report_.solve_seconds;
  return std::move(report_);
}

}  // namespace terrace
