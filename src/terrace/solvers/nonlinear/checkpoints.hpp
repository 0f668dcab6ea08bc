#pragma once

#include <optional>
#include <string>
#include <terrace/kernels/vector.hpp>
#include <terrace/solvers/options.hpp>

namespace terrace {

/// What a minimization needs, beside its iterate, to go on where it was.
struct SolveState {
  int iteration = 0;
  /// At the original start, which the stopping rules refer to.
  double start_gradient_norm = 0;
  double start_value = 0;
  double start_magnitude = 0;
  double last_decrease = 0;
  /// Steps that were slow through the fault of the coarse levels, which then work harder.
  int slow_steps = 0;
  /// Such as "radius". It is empty while steps have no limit, and ignored by other methods.
  std::string step_limit_name{};
  double step_limit = 0;
};

/// Where a minimization keeps its state; CheckpointFile is one. All ranks make each call, and must
/// get the same answer.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  /// Begins each solve. To resume one, it overwrites x and returns the state.
  virtual std::optional<SolveState> restore(Vector<double>& x) = 0;

  /// Asked after each iteration.
  virtual bool is_due(int iteration) = 0;

  /// Called when it is due, and when a solve converges, reaches its limit or is interrupted.
  virtual void save(const Vector<double>& x, const SolveState& state) = 0;
};

}  // namespace terrace
