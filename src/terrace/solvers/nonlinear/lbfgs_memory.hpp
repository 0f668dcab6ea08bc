#pragma once

#include <terrace/kernels/vector.hpp>
#include <vector>

namespace terrace {

/// The last few steps s and changes of gradient y, and the two-loop recursion on them. The caller
/// applies the initial inverse Hessian between `first_loop` and `second_loop`.
class LbfgsMemory {
 public:
  explicit LbfgsMemory(int capacity) : capacity_(capacity) {}

  bool empty() const { return size_ == 0; }
  void clear() { size_ = 0; }

  /// Learns from a move between two points. Curvature that is not positive clears the memory, which
  /// then no longer describes the objective.
  void add(const Vector<double>& from, const Vector<double>& to,
           const Vector<double>& from_gradient, const Vector<double>& to_gradient);

  /// s·y / y·y of the newest pair.
  double inverse_curvature() const { return inverse_curvature_; }

  /// Takes multiples of the y out of `gradient`, and the same multiples of the s out of `guess`, so
  /// that a guess at H^-1 gradient remains one.
  void first_loop(Vector<double>& gradient, Vector<double>* guess = nullptr);
  void second_loop(Vector<double>& direction) const;

 private:
  struct Pair {
    Vector<double> s, y;
    double s_y = 0;
    double multiple = 0;
  };

  int capacity_;
  int size_ = 0;
  double inverse_curvature_ = 0;
  /// Oldest first. Those past `size_` are spare.
  std::vector<Pair> pairs_;
};

}  // namespace terrace
