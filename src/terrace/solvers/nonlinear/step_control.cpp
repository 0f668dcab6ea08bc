#include <algorithm>
#include <cmath>
#include <terrace/solvers/nonlinear/step_control.hpp>

namespace terrace {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A step that is too long by many powers of ten, as one on a vanishing Hessian is, would take as
// many rejections by a fixed factor. Two failures in a row show how fast the error falls.
class Retreat {
 public:
  /// The share of a rejected step's length to try next. A ratio of 0 stands for no finite value.
  double share(double ratio, double length, double usual) {
    const double error = 1 - ratio;
    double result = usual;
    if (ratio == 0) {
      result = std::pow(usual, std::clamp(++not_finite_ - 2, 1, 8));
    } else if (error > 10 && last_error_ > error && last_length_ > length) {
      const double order = std::log(last_error_ / error) / std::log(last_length_ / length);
      result = std::clamp(std::pow(error / 2, -1 / std::max(order, 1.0)), 1e-30, usual);
    }
    last_error_ = error;
    last_length_ = length;
    return result;
  }

 private:
  double last_error_ = 0;
  double last_length_ = 0;
  int not_finite_ = 0;
};

// Gratton, Sartenaer and Toint's rules.
class TrustRegion final : public StepControl {
 public:
  explicit TrustRegion(double radius) : radius_(radius) {}

  Limit limit() override { return {"radius", radius_}; }
  bool has_limit() const override { return radius_ < kInfinity; }
  void limit_to(const LineModel& /*line*/, double length) override { radius_ = length; }
  double allowed_length(double /*shift*/) const override { return radius_; }

  double best_length(const LineModel& line) const override {
    return line.curvature > 0 ? std::min(line.slope / line.curvature, radius_) : radius_;
  }

  bool accepts(double ratio) const override { return ratio >= 0.01; }

  void adapt(double ratio, const LineModel& /*line*/, double length) override {
    if (!accepts(ratio)) {
      radius_ = std::min(radius_, length) * retreat_.share(ratio, length, 0.25);
      return;
    }
    retreat_ = {};
    if (ratio >= 0.95) radius_ = std::max(radius_, 2 * length);
    room_ -= length;
    radius_ = std::min(radius_, room_);
  }

  void inherit(const StepControl& parent, double stretch) override {
    retreat_ = {};
    radius_ = room_ = parent.allowed_length(0) / stretch;
    least_room_ = std::isfinite(room_) ? room_ / 1000 : 0;
  }
  bool is_exhausted() const override { return room_ <= least_room_; }

 private:
  double radius_;
  Retreat retreat_;
  // The steps of a visit together stay inside the parent's region.
  double room_ = kInfinity;
  double least_room_ = 0;
};

// Adds weight |s|^3 / 3 to the model, with Calandra, Gratton, Riccietti and Vasseur's rules.
class CubicRegularization final : public StepControl {
 public:
  explicit CubicRegularization(double weight) : weight_(weight) {}

  Limit limit() override { return {"cubic weight", weight_}; }
  bool has_limit() const override { return weight_ > 0; }
  void limit_to(const LineModel& line, double length) override {
    weight_ = (line.slope / length - std::min(line.curvature, line.slope / length / 2)) / length;
  }
  double allowed_length(double shift) const override {
    return has_limit() ? shift / weight_ : kInfinity;
  }

  double best_length(const LineModel& line) const override {
    const double root = std::hypot(line.curvature, 2 * std::sqrt(weight_) * std::sqrt(line.slope));
    return line.curvature > 0 ? 2 * line.slope / (line.curvature + root)
                              : (root - line.curvature) / (2 * weight_);
  }

  bool accepts(double ratio) const override { return ratio >= 0.1; }

  void adapt(double ratio, const LineModel& line, double length) override {
    if (accepts(ratio)) {
      weight_ *= ratio >= 0.75 ? 0.5 : 0.85;
      retreat_ = {};
      return;
    }
    // Doubling a weight that is far too small would repeat the same step many times.
    const double doubled = 2 * weight_;
    limit_to(line, length * retreat_.share(ratio, length, 0.5));
    weight_ = std::max(weight_, doubled);
  }

  void inherit(const StepControl& parent, double stretch) override {
    retreat_ = {};
    weight_ = stretch * stretch * stretch / parent.allowed_length(1);
  }
  bool is_exhausted() const override { return false; }

 private:
  double weight_;
  Retreat retreat_;
};

// Backtracks from the model's minimizer until Armijo's condition holds. Its limit applies only
// where the model has no minimizer.
class LineSearch final : public StepControl {
 public:
  Limit limit() override { return {"reach", reach_}; }
  bool has_limit() const override { return reach_ < kInfinity; }
  void limit_to(const LineModel& /*line*/, double length) override { reach_ = length; }
  double allowed_length(double shift) const override {
    if (shift > 0 && shift < kInfinity) return reach_;
    return kInfinity;
  }

  double best_length(const LineModel& line) const override {
    return line.curvature > 0 ? line.slope / line.curvature : reach_;
  }

  bool accepts(double ratio) const override { return ratio >= 0.01; }

  std::optional<double> backtrack(double ratio, const LineModel& line,
                                  double length) const override {
    return std::clamp(line.slope / line.observed_curvature(ratio, length) / length, 0.1, 0.5);
  }

  void adapt(double ratio, const LineModel& /*line*/, double length) override {
    if (has_limit()) reach_ = length * (!accepts(ratio) ? 0.25 : ratio >= 0.75 ? 2 : 1);
  }

  void inherit(const StepControl& /*parent*/, double /*stretch*/) override { reach_ = kInfinity; }
  bool is_exhausted() const override { return false; }

 private:
  double reach_ = kInfinity;
};

// Adds weight |s|^2 / 2 to a linear model. The weight stands for the level's largest curvature, so
// each level keeps its own: the parent's would make coarse steps as short as fine ones.
class QuadraticRegularization final : public StepControl {
 public:
  Limit limit() override { return {"quadratic weight", weight_}; }
  bool has_limit() const override { return weight_ > 0; }
  void limit_to(const LineModel& line, double length) override { weight_ = line.slope / length; }
  double allowed_length(double /*shift*/) const override { return kInfinity; }
  double best_length(const LineModel& line) const override { return line.slope / weight_; }
  bool accepts(double ratio) const override { return ratio >= 0.1; }

  // A weight that sinks slowly, and returns to each larger curvature it meets, damps the whole
  // upper part of the spectrum.
  void adapt(double ratio, const LineModel& line, double length) override {
    const double observed = line.observed_curvature(ratio, length);
    if (!accepts(ratio)) {
      weight_ = std::clamp(observed, 2 * weight_, 1000 * weight_);
    } else {
      weight_ = std::max(observed, weight_ * (observed < 1e-3 * weight_ ? 0.1 : 0.7));
    }
  }

  void inherit(const StepControl& /*parent*/, double /*stretch*/) override {}
  bool is_exhausted() const override { return false; }

 private:
  double weight_ = 0;
};

}  // namespace

std::unique_ptr<StepControl> make_step_control(const MinimizeOptions& options) {
  const bool has_radius = options.method == Method::rmtr || options.method == Method::tr;
  const bool is_cubic = options.method == Method::marc || options.method == Method::arc;
  require(has_radius || !options.initial_radius, "initial-radius applies to rmtr and tr only");
  require(is_cubic || !options.initial_cubic_weight,
          "initial-cubic-weight applies to marc and arc only");
  if (has_radius) return std::make_unique<TrustRegion>(options.initial_radius.value_or(kInfinity));
  if (is_cubic)
    return std::make_unique<CubicRegularization>(options.initial_cubic_weight.value_or(0));
  if (options.method == Method::mlgd) return std::make_unique<QuadraticRegularization>();
  return std::make_unique<LineSearch>();
}

}  // namespace terrace
