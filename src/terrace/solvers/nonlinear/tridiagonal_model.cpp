#include <algorithm>
#include <cmath>
#include <terrace/solvers/nonlinear/tridiagonal_model.hpp>

namespace terrace {

double natural_length(const LineModel& line) {
  const double length = line.slope / std::abs(line.curvature);
  return std::isnormal(length) ? length : 1;
}

void TridiagonalModel::reset(double gradient_norm) {
  gradient_norm_ = gradient_norm;
  norm_bound_ = last_length_ = 0;
  diagonal_.clear();
  off_diagonal_.clear();
}

void TridiagonalModel::append(double diagonal, double off_diagonal) {
  norm_bound_ = std::max(norm_bound_, std::abs(diagonal) + 2 * off_diagonal);
  diagonal_.push_back(diagonal);
  off_diagonal_.push_back(off_diagonal);
  pivots_.resize(diagonal_.size());
  solution_.resize(diagonal_.size());
}

std::optional<double> TridiagonalModel::solve(double shift) {
  for (int n = 0; n < size(); ++n) {
    const double multiplier = n == 0 ? 0 : off_diagonal_[n - 1] / pivots_[n - 1];
    pivots_[n] = diagonal_[n] + shift - multiplier * off_diagonal(n - 1);
    if (!(pivots_[n] > 0)) return std::nullopt;
    solution_[n] = n == 0 ? gradient_norm_ : -multiplier * solution_[n - 1];
  }
  double square = 0;
  double next = 0;
  for (int n = size() - 1; n >= 0; --n) {
    next = solution_[n] = (solution_[n] - off_diagonal_[n] * next) / pivots_[n];
    square += next * next;
  }
  return std::sqrt(square);
}

const std::vector<double>& TridiagonalModel::minimize(StepControl& control) {
  const auto suffices = [&](double shift) {
    const auto length = solve(shift);
    if (!length || !(*length <= control.allowed_length(shift))) return false;
    last_length_ = *length;
    return true;
  };
  if (suffices(0)) return solution_;
  if (!control.has_limit()) {
    const LineModel steepest{gradient_norm_, diagonal_[0]};
    control.limit_to(steepest, std::max(last_length_, natural_length(steepest)));
  }

  // Bisection: each trial costs far less than one Hessian product, and no case is hard for it.
  constexpr int kMaxTrials = 2200;
  double low = 0;
  double high = norm_bound_ > 0 ? norm_bound_ : 1;
  int trials = 0;
  for (; trials < kMaxTrials && !suffices(high); ++trials) {
    low = high;
    high *= 2;
  }
  for (; trials < kMaxTrials && high - low > 1e-9 * high; ++trials) {
    const double middle = (low + high) / 2;
    (suffices(middle) ? high : low) = middle;
  }
  solve(high);
  return solution_;
}

}  // namespace terrace
