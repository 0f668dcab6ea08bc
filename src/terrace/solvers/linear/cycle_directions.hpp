#pragma once

#include <cmath>
#include <optional>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/cycle.hpp>

namespace terrace {

/// Flexible conjugate gradients around a Cycle, in the cycle's precision. Every product is taken
/// with the new correction, in the pass that makes it, so A times the direction is never formed.
template <class T>
class CycleDirections {
 public:
  struct Step {
    double length;  ///< along `direction()`
    double energy_norm;
  };

  CycleDirections(const Context& context, const Layout& layout) : direction_(context, layout) {}

  void restart() { curvature_ = 0; }

  /// Takes the cycle's result. Returns nothing if A is not positive along the new direction.
  std::optional<Step> advance(Cycle<T>& cycle, const Vector<T>& correction) {
    const auto [own_slope, last_slope, own_curvature, coupling] =
        cycle.products(correction, direction_);
    const double weight = curvature_ > 0 ? -coupling / curvature_ : 0;
    const double curvature = own_curvature + weight * coupling;
    // A correction along the last direction would leave nothing but rounding errors.
    const bool continues = curvature_ > 0 && std::abs(curvature) > 1e-5 * own_curvature;
    continues ? add(1.0, correction, weight, direction_, direction_) : copy(correction, direction_);
    curvature_ = continues ? curvature : own_curvature;
    if (curvature_ < 0) return std::nullopt;
    if (curvature_ == 0) return Step{0, 0};
    const double slope = continues ? own_slope + weight * last_slope : own_slope;
    return Step{slope / curvature_, std::abs(slope) / std::sqrt(curvature_)};
  }

  const Vector<T>& direction() const { return direction_; }

 private:
  Vector<T> direction_;
  double curvature_ = 0;
};

}  // namespace terrace
