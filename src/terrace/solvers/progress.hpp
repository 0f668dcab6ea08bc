#pragma once

#include <chrono>
#include <terrace/solvers/stopping.hpp>

namespace terrace {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Writes the Report of one solve, and applies the stopping rules that all drivers share.
class Progress {
 public:
  /// `quantity` names the norm in messages. `levels` holds names and sizes, with no counts yet.
  Progress(const Stopping& stopping, const char* quantity, std::vector<LevelReport> levels,
           int usual_limit = 500);

  int iteration_limit() const { return iteration_limit_; }

  void set_reference(double reference) { reference_ = reference; }
  double tolerance() const;

  /// Records an iterate. Returns whether the solve goes on, as it does past the tolerance unless
  /// `may_converge`.
  bool record(double norm, std::optional<double> objective = std::nullopt,
              bool may_converge = true);

  /// Replaces the last iterate's norm, which was an estimate or belonged to an iterate that has
  /// been given up. Ends the solve as converged if it meets the tolerance, and returns whether it
  /// missed.
  bool amend(double norm);

  bool has_begun() const { return !report_.history.empty(); }

  /// Ends the solve for a reason of the driver's own. Returns false.
  bool stop(Status status, std::string reason);
  bool stop_converged();
  bool stop_at_rounding_limit();

  Status status() const { return report_.status; }
  const std::string& reason() const { return report_.reason; }
  LevelReport& level(int level) { return report_.levels[level]; }

  /// Counts a visit to a level below the finest, and books the time that `visit` takes to it.
  template <class Visit>
  void visit_level(int coarse, const Visit& visit) {
    const Stopwatch watch;
    visit();
    const double seconds = watch.seconds();
    ++level(coarse).visits;
    level(coarse).seconds += seconds;
    level(coarse - 1).seconds -= seconds;
  }

  /// A remark is appended to the reason.
  Report finish(double setup_seconds, const std::string& remark = {});

 private:
  const Stopping& stopping_;
  const char* quantity_;
  int iteration_limit_;
  double reference_ = 0;
  Stopwatch watch_;
  Report report_;
};

}  // namespace terrace
