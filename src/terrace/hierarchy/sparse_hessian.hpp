#pragma once

#include <terrace/hierarchy/hessian.hpp>
#include <terrace/kernels/sparse/model_sweeps.hpp>

namespace terrace {

/// A Hessian in compressed rows, with a symmetric pattern, smoothed by SOR. It shares the matrix's
/// values, and prepares for sweeps only when asked for one.
class SparseHessian final : public Hessian {
 public:
  explicit SparseHessian(SparseMatrix matrix) : matrix_(std::move(matrix)) {}

  const SparseMatrix& matrix() const { return matrix_; }

  /// Must follow each change of the matrix's values.
  void values_changed() { is_prepared_ = false; }

  void apply(const Vector<double>& v, Vector<double>& product) const override;
  std::optional<DirectionMeasures> smooth(const Vector<double>& g, Vector<double>& d,
                                          int sweeps) const override;
  std::optional<DirectionMeasures> smooth_within(const Room& room, const Vector<double>& g,
                                                 Vector<double>& d, int sweeps) const override;

 private:
  DirectionMeasures sweep(const Room* room, const Vector<double>& g, Vector<double>& d,
                          int sweeps) const;

  SparseMatrix matrix_;
  mutable std::optional<Pivots> rows_;
  mutable std::optional<SlicedMatrix<double>> slices_;
  mutable bool is_prepared_ = false;
};

}  // namespace terrace
