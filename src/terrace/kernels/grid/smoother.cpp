#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/kernels/smoothing.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

bool is_multicolour(SmootherKind kind) {
  return kind == SmootherKind::gauss_seidel || kind == SmootherKind::sor ||
         kind == SmootherKind::ssor;
}

// The modes of a Laplacian that a coarser grid cannot see fill [1 / (2 d), 1] of its spectrum.
double oscillatory_fraction(const Grid& grid) { return 0.5 / grid.dimension(); }

}  // namespace

template <class T>
double sor_weight(const Stencil<T>& a) {
  constexpr double kByDimension[] = {1.0, 1.2, 1.28};
  return a.shape() == StencilShape::star ? kByDimension[a.grid.dimension() - 1] : 1.25;
}

template <class T>
Smoother<T>::Smoother(Stencil<T> a, SmootherKind kind, double weight)
    : a_(std::move(a)), kind_(kind), weight_(weight) {
  check_weight(kind, weight);
  if (is_multicolour(kind)) {
    if (weight == 0) weight_ = kind == SmootherKind::sor ? sor_weight(a_) : 1.0;
    return;
  }
  bounds_ = bounds(a_);
  other_iterate_ = zeros_like<T>(a_);
  if (weight == 0) {
    weight_ = 2 / (1 + oscillatory_fraction(a_.grid));
    if (kind == SmootherKind::jacobi) weight_ /= bounds_.scaled_norm;
  }
}

template <class T>
void Smoother<T>::smooth(const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order) {
  require_distinct("smoothing", b, x);
  const Batch batch(a_.context());
  if (!is_multicolour(kind_)) return smooth_simultaneously(b, x, sweeps);
  const bool symmetric = kind_ == SmootherKind::ssor;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    colour_sweep(a_, b, x, weight_, symmetric ? SweepOrder::forward : order);
    if (symmetric) colour_sweep(a_, b, x, weight_, SweepOrder::backward);
  }
}

template <class T>
void Smoother<T>::smooth_simultaneously(const Vector<T>& b, Vector<T>& x, int sweeps) {
  ChebyshevSteps chebyshev(oscillatory_fraction(a_.grid) * bounds_.scaled_norm,
                           bounds_.scaled_norm);
  Vector<T>* current = &x;
  Vector<T>* next = &*other_iterate_;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    SimultaneousStep step{0, weight_, 0};
    if (kind_ == SmootherKind::richardson) step = {weight_ / bounds_.norm, 0, 0};
    if (kind_ == SmootherKind::chebyshev) {
      const auto [length, momentum] = chebyshev.next();
      step = {0, length, momentum};
    }
    simultaneous_sweep(a_, b, *current, step, *next);
    std::swap(current, next);
  }
  if (current != &x) copy(*current, x);
}

template class Smoother<float>;
template class Smoother<double>;
template double sor_weight(const Stencil<float>&);
template double sor_weight(const Stencil<double>&);

}  // namespace terrace
