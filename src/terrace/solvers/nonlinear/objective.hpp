#pragma once

#include <memory>
#include <string>
#include <terrace/hierarchy/transfer.hpp>

namespace terrace {

class Objective;

/// The next level of an objective. The coarse objective should approximate f(P y), up to terms that
/// are constant or linear in y: the solver supplies those.
struct Coarsening {
  std::unique_ptr<Transfer> transfer;
  std::unique_ptr<Objective> objective;
  /// If false, `objective` gives only a layout, a name and further levels. The model is then
  /// f(x + P y), or else a Galerkin one if that is preferred.
  bool has_values = true;
  /// Whether `objective` is the same problem on a coarser mesh, linear terms included. A solve then
  /// starts from its solution.
  bool is_whole_problem = false;
  /// Whether Galerkin models are the default, because `objective` may miss fine features.
  bool prefers_galerkin = false;
};

/// A smooth function to minimize.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual const Context& context() const = 0;
  virtual const Layout& layout() const = 0;

  /// Returns the value and writes the gradient. Outside its domain it returns NaN or infinity.
  /// On several ranks, each returns the whole value.
  virtual double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) = 0;

  /// The Hessian at x, which is always the point evaluated last. It is used until the next
  /// evaluation.
  virtual const Hessian& hessian(const Vector<double>& x);

  /// Offers an objective whose Hessian is costly to return the last one again, in place of that at
  /// the point evaluated last. Returns whether it will.
  virtual bool keep_hessian() { return false; }

  /// An objective with gradients only returns false, and is then given L-BFGS models.
  virtual bool has_hessian() const { return true; }

  /// What solvers call: `value_and_gradient` and a few sums. Override it to take them in one pass.
  virtual Evaluation evaluate(const Vector<double>& x, const Vector<double>& previous,
                              Vector<double>& gradient);

  /// Like `evaluate`, with arithmetic in float, if the objective offers that. The result needs a
  /// positive `gradient_error`: float's epsilon times the norm of the terms of the gradient.
  virtual std::optional<Evaluation> evaluate_in_float(const Vector<double>& /*x*/,
                                                      const Vector<double>& /*previous*/,
                                                      Vector<double>& /*gradient*/) {
    return std::nullopt;
  }

  /// Called on the finest level before each solve. Throws if that cannot start from x, which it
  /// overwrites.
  virtual void begin_solve(const Vector<double>& /*x*/, bool /*is_bounded*/) {}

  /// Tells an objective that evaluates itself near an iterate which box to stay in, or null.
  virtual void keep_within(const Box* /*box*/) {}

  /// What a user should know of the last solve beyond its status, for the report's reason.
  virtual std::string remark() const { return {}; }

  /// For a singular problem: projects out the directions along which the objective is constant.
  virtual void remove_null_space(Vector<double>& /*direction*/) const {}

  /// The next coarser level, if there is one.
  virtual std::optional<Coarsening> coarsen() const { return std::nullopt; }

  /// Whether the coarser levels depend on the iterate. The solver then calls `coarsen_at` rather
  /// than `coarsen`, at the start and whenever they have ceased to serve.
  virtual bool chooses_levels() const { return false; }

  /// x is the point evaluated last.
  virtual std::optional<Coarsening> coarsen_at(const Vector<double>& /*x*/) { return coarsen(); }

  /// Whether the solver may hold kernels back in a Batch across calls to this objective, its
  /// Hessians and its coarsenings. They must then keep no View from one call to the next.
  virtual bool allows_batching() const { return false; }

  /// A label for reports.
  virtual std::string name() const { return std::to_string(global_size(*this)); }
};

/// f(after) - f(before) over a step with `initial_slope` = gradient(before)·step, for which a model
/// predicted `expected_change`. Near a minimum the two values cancel to rounding noise, while the
/// trapezoid rule on the slopes becomes exact.
double value_change(const Evaluation& before, const Evaluation& after, double initial_slope,
                    double expected_change);

/// The error of a value computed in float, and 0 for one in double.
double value_error(const Evaluation& evaluation);

bool is_finite(const Evaluation& evaluation);

}  // namespace terrace
