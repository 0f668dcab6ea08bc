#include <algorithm>
#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/lbfgs_memory.hpp>

namespace terrace {

void LbfgsMemory::add(const Vector<double>& from, const Vector<double>& to,
                      const Vector<double>& from_gradient, const Vector<double>& to_gradient) {
  if (size_ == static_cast<int>(pairs_.size())) pairs_.push_back({zeros_like(to), zeros_like(to)});
  Pair& pair = pairs_[size_];
  terrace::add(1.0, to, -1.0, from, pair.s);
  const double length = norm(pair.s);
  if (length == 0) return;
  terrace::add(1.0, to_gradient, -1.0, from_gradient, pair.y);
  const auto [s_y, y_y] = dots(pair.s, pair.y, pair.y);
  if (!(s_y > 1e-10 * length * std::sqrt(y_y) && std::isnormal(s_y / y_y))) return clear();
  pair.s_y = s_y;
  inverse_curvature_ = s_y / y_y;
  if (size_ < capacity_) {
    ++size_;
  } else {
    std::rotate(pairs_.begin(), pairs_.begin() + 1, pairs_.end());
  }
}

void LbfgsMemory::first_loop(Vector<double>& gradient, Vector<double>* guess) {
  for (int n = size_ - 1; n >= 0; --n) {
    Pair& pair = pairs_[n];
    pair.multiple = dot(pair.s, gradient) / pair.s_y;
    terrace::add(-pair.multiple, pair.y, 1.0, gradient, gradient);
    if (guess != nullptr) terrace::add(-pair.multiple, pair.s, 1.0, *guess, *guess);
  }
}

void LbfgsMemory::second_loop(Vector<double>& direction) const {
  for (int n = 0; n < size_; ++n) {
    const Pair& pair = pairs_[n];
    terrace::add(pair.multiple - dot(pair.y, direction) / pair.s_y, pair.s, 1.0, direction,
                 direction);
  }
}

}  // namespace terrace
