#pragma once

#include <optional>
#include <terrace/kernels/grid/relaxation.hpp>
#include <terrace/kernels/grid/stencil_measures.hpp>

namespace terrace {

/// Damps the oscillatory error of A x = b.
template <class T>
class Smoother {
 public:
  /// A weight of 0 picks the one that suits the kind and the stencil.
  Smoother(Stencil<T> a, SmootherKind kind, double weight = 0);

  void smooth(const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order = SweepOrder::forward);

  const Stencil<T>& stencil() const { return a_; }

 private:
  void smooth_simultaneously(const Vector<T>& b, Vector<T>& x, int sweeps);

  Stencil<T> a_;
  SmootherKind kind_;
  double weight_;
  StencilBounds bounds_{};
  std::optional<Vector<T>> other_iterate_;
};

/// The over-relaxation that smooths a stencil best.
template <class T>
double sor_weight(const Stencil<T>& a);

}  // namespace terrace
