#pragma once

#include <terrace/hierarchy/hessian.hpp>
#include <vector>

namespace terrace {

/// The latest steps of a slow solve. A few modes that the cycle misses, such as those of stiff
/// inclusions, are then removed once and for all, as in conjugate gradients.
class PastSteps {
 public:
  bool empty() const { return count_ == 0; }
  void clear() { count_ = 0; }

  /// The oldest step makes room if need be.
  void add(const Vector<double>& from, const Vector<double>& to);

  /// Minimizes the model over the span of the steps and of d, which `direction` measures. Older
  /// steps keep the Hessian products that they had, so the result must be measured again. Returns
  /// null if the model does not curve upwards there. `free` may be null.
  Vector<double>* combine(const Hessian& hessian, const Vector<double>& g,
                          const Vector<double>* free, const Vector<double>& d,
                          const DirectionMeasures& direction);

 private:
  struct Step {
    Vector<double> step, product;
    double curvature = 0;
  };

  /// The newest comes first.
  std::vector<Step> steps_;
  std::size_t count_ = 0;
  std::optional<Vector<double>> combination_;
};

}  // namespace terrace
