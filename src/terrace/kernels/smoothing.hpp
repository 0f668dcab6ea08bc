#pragma once

// What the smoothers of grids and of sparse matrices share.

#include <terrace/kernels/error.hpp>
#include <terrace/kernels/modes.hpp>

namespace terrace {

/// Throws unless the smoother can take the weight. Zero asks for its usual one.
inline void check_weight(SmootherKind kind, double weight) {
  require(weight >= 0 && weight < 2, "a smoother's weight must lie in [0, 2), not ", weight);
  require(weight == 0 || (kind != SmootherKind::gauss_seidel && kind != SmootherKind::chebyshev),
          "the gauss-seidel and chebyshev smoothers take no weight");
}

/// The three-term recurrence of the polynomial that is smallest on [lowest, highest].
class ChebyshevSteps {
 public:
  /// The next iterate is x + length * residual + momentum * (x - the previous one).
  struct Step {
    double length, momentum;
  };

  ChebyshevSteps(double lowest, double highest)
      : centre_((highest + lowest) / 2), radius_((highest - lowest) / 2) {}

  Step next() {
    const double previous = ratio_;
    if (previous == 0) {
      ratio_ = radius_ / centre_;
      return {1 / centre_, 0};
    }
    ratio_ = 1 / (2 * centre_ / radius_ - previous);
    return {2 * ratio_ / radius_, ratio_ * previous};
  }

 private:
  double centre_, radius_, ratio_ = 0;
};

}  // namespace terrace
