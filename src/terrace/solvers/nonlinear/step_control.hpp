#pragma once

#include <memory>
#include <terrace/solvers/nonlinear/minimize_options.hpp>

namespace terrace {

/// A quadratic model along a unit direction: m(t) = -slope t + curvature t^2 / 2, with slope >= 0.
struct LineModel {
  double slope;
  double curvature;

  double decrease(double length) const { return length * (slope - curvature * length / 2); }

  /// The curvature under which a step would achieve `ratio` times this model's decrease.
  double observed_curvature(double ratio, double length) const {
    return 2 * (slope - ratio * (slope - curvature * length / 2)) / length;
  }
};

/// How a method keeps its steps where the model can be trusted. This is all that distinguishes a
/// trust region from regularization and from a line search.
///
/// Unless the user sets a limit there is none at first, since any fixed one would depend on the
/// problem's units. The first rejected step or negative curvature brings one.
class StepControl {
 public:
  virtual ~StepControl() = default;

  virtual bool has_limit() const = 0;

  /// The number that sets the limit, for checkpoints.
  struct Limit {
    const char* name;
    double& value;
  };
  virtual Limit limit() = 0;

  /// Brings in a limit under which a step along `line` has about this length.
  virtual void limit_to(const LineModel& line, double length) = 0;

  /// The minimizer of the regularized model along a line. Without a limit it must curve upwards.
  virtual double best_length(const LineModel& line) const = 0;

  /// A step that solves (H + shift I) s = -g may be this long.
  virtual double allowed_length(double shift) const = 0;

  /// Whether to take a step with this ratio of actual to predicted decrease.
  virtual bool accepts(double ratio) const = 0;

  /// A line search tries a rejected step again at this share of its length. Others propose anew.
  virtual std::optional<double> backtrack(double /*ratio*/, const LineModel& /*line*/,
                                          double /*length*/) const {
    return std::nullopt;
  }

  /// Adapts the limit to a step's ratio.
  virtual void adapt(double ratio, const LineModel& line, double length) = 0;

  /// Begins a visit to a coarse level, where a step of length 1 stands for `stretch` in `parent`.
  virtual void inherit(const StepControl& parent, double stretch) = 0;

  /// Whether a visit has used up the room that its parent gave it.
  virtual bool is_exhausted() const = 0;
};

std::unique_ptr<StepControl> make_step_control(const MinimizeOptions& options);

}  // namespace terrace
