#include <terrace/kernels/smoothing.hpp>
#include <terrace/kernels/sparse/smoother.hpp>
#include <terrace/kernels/sparse/sweeps.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {

template <class T>
SparseSmoother<T>::SparseSmoother(SlicedMatrix<T> a, SmootherKind kind, double weight)
    : a_(std::move(a)), kind_(kind), weight_(weight > 0 ? weight : 1) {
  check_weight(kind, weight);
  require(kind != SmootherKind::richardson, "sparse matrices have no richardson smoother");
  if (kind == SmootherKind::jacobi || kind == SmootherKind::chebyshev) {
    scales_ = l1_scales(a_);
    other_iterate_ = zeros_like<T>(a_);
  }
}

template <class T>
void SparseSmoother<T>::update(const SparseMatrix& a, const double* diagonal, double scale) {
  a_.update(a, diagonal, scale);
  if (scales_) scales_ = l1_scales(a_);
}

template <class T>
void SparseSmoother<T>::smooth(const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order) {
  require_distinct("smoothing", b, x);
  if (is_simultaneous()) return smooth_simultaneously(b, x, sweeps, false);
  const bool symmetric = kind_ == SmootherKind::ssor;
  for (int n = 0; n < sweeps; ++n) {
    sweep(a_, b, x, weight_, symmetric ? SweepOrder::forward : order);
    if (symmetric) sweep(a_, b, x, weight_, SweepOrder::backward);
  }
}

template <class T>
void SparseSmoother<T>::smooth_from_zero(const Vector<T>& b, Vector<T>& x, int sweeps,
                                         Vector<T>* r) {
  require_distinct("smoothing", b, x);
  if (sweeps > 0 && is_simultaneous()) {
    smooth_simultaneously(b, x, sweeps, true);
  } else if (sweeps > 0 && weight_ == 1) {
    sweep_from_zero(a_, b, x);
    if (kind_ == SmootherKind::ssor) {
      sweep_back_after_first(a_, b, x);
    } else if (sweeps == 1 && r != nullptr) {
      return residual_after_first_sweep(a_, b, x, *r);
    }
    smooth(b, x, sweeps - 1, SweepOrder::forward);
  } else {
    fill(x, 0);
    smooth(b, x, sweeps, SweepOrder::forward);
  }
  if (r != nullptr) residual(a_, b, x, *r);
}

template <class T>
void SparseSmoother<T>::precondition(const Vector<T>& b, Vector<T>& x) {
  if (is_simultaneous()) return smooth_from_zero(b, x, 2);
  smooth_from_zero(b, x, 1);
  if (kind_ == SmootherKind::ssor) return;
  weight_ == 1 ? sweep_back_after_first(a_, b, x) : smooth(b, x, 1, SweepOrder::backward);
}

template <class T>
void SparseSmoother<T>::smooth_simultaneously(const Vector<T>& b, Vector<T>& x, int sweeps,
                                              bool from_zero) {
  // The scaled spectrum ends at 1, and coarse levels see its lowest part.
  constexpr double kOscillatory = 0.125;
  ChebyshevSteps chebyshev(kOscillatory, 1);
  Vector<T>* current = &x;
  Vector<T>* next = &*other_iterate_;
  if (from_zero && sweeps % 2 == 1) std::swap(current, next);
  if (from_zero && sweeps > 1 && kind_ == SmootherKind::chebyshev) fill(*current, 0);
  for (int n = 0; n < sweeps; ++n) {
    const auto step =
        kind_ == SmootherKind::chebyshev ? chebyshev.next() : ChebyshevSteps::Step{weight_, 0};
    simultaneous_sweep(a_, *scales_, b, from_zero && n == 0 ? nullptr : current, step.length,
                       step.momentum, *next);
    std::swap(current, next);
  }
  if (current != &x) copy(*current, x);
}

template class SparseSmoother<float>;
template class SparseSmoother<double>;

}  // namespace terrace
