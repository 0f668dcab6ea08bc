#pragma once

#include <memory>
#include <terrace/solvers/nonlinear/bounds.hpp>
#include <terrace/solvers/nonlinear/checkpoints.hpp>
#include <terrace/solvers/nonlinear/minimize_options.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>
#include <terrace/solvers/stopping.hpp>

namespace terrace {

class RecursionLevel;
class SecantObjective;

/// Finds a local minimum of an objective, which must outlive it. Construction builds the levels,
/// which any number of solves share.
class Minimizer {
 public:
  explicit Minimizer(Objective& objective, const MinimizeOptions& options = {});
  Minimizer(Minimizer&&) noexcept;
  Minimizer& operator=(Minimizer&&) noexcept;
  ~Minimizer();

  /// `x` holds the start, and then the last accepted iterate, also while a monitor runs and after
  /// an exception. `checkpoints` may replace the start by the iterate of an earlier solve.
  Report minimize(Vector<double>& x, const Stopping& stopping = {},
                  Checkpoints* checkpoints = nullptr);

  /// Keeps every iterate within the bounds. The start is projected onto them, and the gradient is
  /// measured without its entries at binding ones.
  Report minimize(Vector<double>& x, const Bounds& bounds, const Stopping& stopping = {},
                  Checkpoints* checkpoints = nullptr);

 private:
  Report run(Vector<double>& x, const Bounds& bounds, const Stopping& stopping,
             Checkpoints* checkpoints);

  Objective* objective_;
  MinimizeOptions options_;
  /// Stands in for the objective where its Hessian comes from gradients.
  std::unique_ptr<SecantObjective> with_secants_;
  std::unique_ptr<RecursionLevel> finest_;
  double setup_seconds_ = 0;
};

/// Sets up and minimizes once.
Report minimize(Objective& objective, Vector<double>& x, const MinimizeOptions& options = {},
                const Stopping& stopping = {}, Checkpoints* checkpoints = nullptr);
Report minimize(Objective& objective, Vector<double>& x, const Bounds& bounds,
                const MinimizeOptions& options = {}, const Stopping& stopping = {},
                Checkpoints* checkpoints = nullptr);

}  // namespace terrace
