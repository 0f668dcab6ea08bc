#pragma once

#include <terrace/solvers/nonlinear/step_control.hpp>
#include <vector>

namespace terrace {

/// A quadratic model in a Lanczos basis: a tridiagonal Hessian T, and a gradient along the first
/// basis vector.
class TridiagonalModel {
 public:
  void reset(double gradient_norm);

  /// Adds a basis vector. `off_diagonal` couples it to the next.
  void append(double diagonal, double off_diagonal);

  int size() const { return static_cast<int>(diagonal_.size()); }
  double diagonal(int n) const { return diagonal_[n]; }
  double off_diagonal(int n) const { return n < 0 ? 0 : off_diagonal_[n]; }

  /// Solves (T + shift I) y = gradient for the least shift that makes the matrix positive definite
  /// and y as short as `control` asks. Then -y minimizes the regularized model.
  const std::vector<double>& minimize(StepControl& control);

 private:
  /// Returns |y|, or nothing if the shifted matrix is not positive definite.
  std::optional<double> solve(double shift);

  double gradient_norm_ = 0;
  double norm_bound_ = 0;
  double last_length_ = 0;
  std::vector<double> diagonal_, off_diagonal_, pivots_, solution_;
};

/// A length for a step along a line with no minimum, in the problem's own units where it has any.
double natural_length(const LineModel& line);

}  // namespace terrace
