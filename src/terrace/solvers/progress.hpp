#pragma once

#include <terrace/kernels/context.hpp>
#include <terrace/kernels/profiling.hpp>
#include <terrace/solvers/stopping.hpp>

namespace terrace {

/// A level's name and its size on all ranks, with no counts yet.
LevelReport describe_level(std::string name, const Context& context, const Layout& layout);

/// Writes the Report of one solve, and applies the stopping rules that all drivers share.
class Progress {
 public:
  /// `quantity` names the norm in messages. `levels` holds names and sizes, with no counts yet.
  /// Throws if the ranks would not stop alike.
  Progress(const Context& context, const Stopping& stopping, const char* quantity,
           std::vector<LevelReport> levels, int usual_limit = 500);

  int iteration_limit() const { return iteration_limit_; }

  void set_reference(double reference) { reference_ = reference; }
  double tolerance() const;

  /// Gives the first iterate the number at which an earlier solve left off.
  void resume_at(int iteration) { first_iteration_ = iteration; }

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
    const ProfileRegion region("terrace::level_", coarse);
    const Traffic before = ranks_.traffic();
    const Stopwatch watch;
    visit();
    book_visit(coarse, watch.seconds(), before);
  }

  /// A remark is appended to the reason.
  Report finish(double setup_seconds, const std::string& remark = {});

 private:
  void book_visit(int coarse, double seconds, const Traffic& before);
  void take_largest_among_ranks();

  Communicator ranks_;
  Traffic traffic_at_start_;
  bool is_monitored_;  ///< on any rank
  const Stopping& stopping_;
  const char* quantity_;
  int iteration_limit_;
  int first_iteration_ = 0;
  double reference_ = 0;
  Stopwatch watch_;
  Report report_;
};

}  // namespace terrace
