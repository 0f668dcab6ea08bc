#include <algorithm>
#include <cmath>
#include <iomanip>
#include <terrace/solvers/progress.hpp>
#include <utility>

namespace terrace {

LevelReport describe_level(std::string name, const Context& context, const Layout& layout) {
  double sums[] = {static_cast<double>(layout.size()), layout.size() > 0 ? 1.0 : 0.0};
  if (!context.ranks().is_alone()) context.ranks().reduce(Reduction::sum, sums, 2);
  LevelReport level{std::move(name), static_cast<Index>(sums[0])};
  level.ranks = static_cast<int>(sums[1]);
  return level;
}

Progress::Progress(const Context& context, const Stopping& stopping, const char* quantity,
                   std::vector<LevelReport> levels, int usual_limit)
    : ranks_(context.ranks()),
      traffic_at_start_(ranks_.traffic()),
      is_monitored_(stopping.monitor),
      stopping_(stopping),
      quantity_(quantity),
      iteration_limit_(stopping.max_iterations.value_or(usual_limit)) {
  validate(stopping);
  report_.levels = std::move(levels);
  report_.ranks = ranks_.size();
  if (ranks_.is_alone()) return;
  const double own[] = {stopping.rtol, stopping.atol, static_cast<double>(iteration_limit_)};
  double largest[] = {own[0], own[1], own[2], is_monitored_ ? 1.0 : 0.0};
  ranks_.reduce(Reduction::maximum, largest, 4);
  require(std::equal(own, own + 3, largest),
          "rtol, atol and max-iterations must be the same on all ranks");
  is_monitored_ = largest[3] > 0;
}

void Progress::book_visit(int coarse, double seconds, const Traffic& before) {
  Traffic spent = ranks_.traffic();
  spent.add(before, -1);
  ++level(coarse).visits;
  level(coarse).seconds += seconds;
  level(coarse).traffic.add(spent);
  level(coarse - 1).seconds -= seconds;
  level(coarse - 1).traffic.add(spent, -1);
}

void Progress::take_largest_among_ranks() {
  const auto for_each_figure = [&](const auto& visit) {
    visit(report_.setup_seconds);
    visit(report_.solve_seconds);
    for (LevelReport& level : report_.levels) {
      Traffic& traffic = level.traffic;
      for (double* seconds : {&level.seconds, &level.compute_seconds, &traffic.halo_seconds,
                              &traffic.reduction_seconds}) {
        visit(*seconds);
      }
      for (long* count : {&traffic.exchanges, &traffic.messages, &traffic.bytes}) visit(*count);
    }
  };
  std::vector<double> figures;
  for_each_figure([&](auto figure) { figures.push_back(static_cast<double>(figure)); });
  ranks_.reduce(Reduction::maximum, figures.data(), static_cast<int>(figures.size()));
  std::size_t next = 0;
  for_each_figure(
      [&](auto& figure) { figure = static_cast<std::decay_t<decltype(figure)>>(figures[next++]); });
}

double Progress::tolerance() const { return std::max(stopping_.rtol * reference_, stopping_.atol); }

bool Progress::record(double norm, std::optional<double> objective, bool may_converge) {
  const int iteration = first_iteration_ + static_cast<int>(report_.history.size());
  report_.history.push_back(
      {iteration, norm, norm == 0 ? 0 : norm / reference_, objective, watch_.seconds()});
  const bool wanted = !is_monitored_ ||
                      !ranks_.any(stopping_.monitor && !stopping_.monitor(report_.history.back()));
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
  level(0).visits = report_.iterations() - first_iteration_;
  level(0).seconds += report_.solve_seconds;
  level(0).traffic.add(ranks_.traffic());
  level(0).traffic.add(traffic_at_start_, -1);
  for (LevelReport& level : report_.levels) {
    level.compute_seconds =
        level.seconds - level.traffic.halo_seconds - level.traffic.reduction_seconds;
  }
  if (!ranks_.is_alone()) take_largest_among_ranks();
  return std::move(report_);
}

}  // namespace terrace
