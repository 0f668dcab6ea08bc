#include <terrace/hierarchy/sparse_hessian.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <utility>

namespace terrace {

void SparseHessian::apply(const Vector<double>& v, Vector<double>& product) const {
  terrace::apply(matrix_, v, product);
}

std::optional<DirectionMeasures> SparseHessian::smooth(const Vector<double>& g, Vector<double>& d,
                                                       int sweeps) const {
  return sweep(nullptr, g, d, sweeps);
}

std::optional<DirectionMeasures> SparseHessian::smooth_within(const Room& room,
                                                              const Vector<double>& g,
                                                              Vector<double>& d, int sweeps) const {
  return sweep(&room, g, d, sweeps);
}

DirectionMeasures SparseHessian::sweep(const Room* room, const Vector<double>& g, Vector<double>& d,
                                       int sweeps) const {
  constexpr double kWeight = 1.3;
  if (!slices_) {
    rows_.emplace(matrix_);
    slices_.emplace(SweepPlan(matrix_), matrix_, rows_->pivots.data(), 1);
  } else if (!is_prepared_) {
    rows_->update(matrix_);
    slices_->update(matrix_, rows_->pivots.data(), 1);
  }
  is_prepared_ = true;
  for (int n = 0; n < sweeps; ++n) model_sweep(*slices_, *rows_, g, kWeight, room, d);
  return measure_direction(matrix_, *rows_, g, d);
}

}  // namespace terrace
