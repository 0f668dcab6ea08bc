#pragma once

#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// The inverse of a small matrix, made on the host of one rank. Where the matrix is singular to
/// rounding, it solves consistent systems, and is symmetric if the matrix is.
class DenseInverse {
 public:
  static constexpr int kMaxRows = 600;

  /// `magnitudes` tells how large the terms were that gave each diagonal entry.
  DenseInverse(const SparseMatrix& a, const Vector<double>& magnitudes);

  /// x = (scale A)^-1 b
  template <class T>
  void solve(double scale, const Vector<T>& b, Vector<T>& x) const;

 private:
  /// The first rank with any rows has all the others as ghosts.
  Halo whole_;
  DeviceArray<double> entries_;  ///< by rows
};

}  // namespace terrace
