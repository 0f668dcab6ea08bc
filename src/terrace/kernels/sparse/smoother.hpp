#pragma once

#include <optional>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/sparse/slices.hpp>

namespace terrace {

/// Sweeps on a sparse matrix. `jacobi` and `chebyshev` divide by the l1 norms of the rows, so like
/// Gauss-Seidel they converge on any definite matrix. There is no `richardson`.
template <class T>
class SparseSmoother {
 public:
  /// A weight of 0 stands for 1.
  SparseSmoother(SlicedMatrix<T> a, SmootherKind kind, double weight = 0);

  const SlicedMatrix<T>& matrix() const { return a_; }

  /// As SlicedMatrix::update.
  void update(const SparseMatrix& a, const double* diagonal, double scale);

  void smooth(const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order);

  /// Forward sweeps that take x as zero, whatever it holds, and then r = b - A x unless it is null.
  void smooth_from_zero(const Vector<T>& b, Vector<T>& x, int sweeps, Vector<T>* r = nullptr);

  /// Whether one sweep from zero is `sweep_from_zero`.
  bool is_gauss_seidel() const {
    return !is_simultaneous() && kind_ != SmootherKind::ssor && weight_ == 1;
  }

  /// x = a symmetric approximation of the solution: one sweep each way from zero.
  void precondition(const Vector<T>& b, Vector<T>& x);

 private:
  bool is_simultaneous() const { return scales_.has_value(); }
  void smooth_simultaneously(const Vector<T>& b, Vector<T>& x, int sweeps, bool from_zero);

  SlicedMatrix<T> a_;
  SmootherKind kind_;
  double weight_;
  std::optional<Vector<T>> scales_, other_iterate_;
};

}  // namespace terrace
