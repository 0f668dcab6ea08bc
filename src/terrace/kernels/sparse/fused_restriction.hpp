#pragma once

#include <terrace/kernels/sparse/prolongation.hpp>
#include <terrace/kernels/sparse/slices.hpp>

namespace terrace {

/// The residual and its restriction in one pass. A CPU thread restricts to each coarse node right
/// after the last of its windows that the node reads, while the residual is in cache.
class FusedRestriction {
 public:
  FusedRestriction(const SweepPlan& plan, Prolongation p);

  /// r = b - A x and coarse = P^T r, right after `sweep_from_zero`.
  template <class T>
  void after_first_sweep(const SlicedMatrix<T>& a, const Vector<T>& b, const Vector<T>& x,
                         Vector<T>& r, Vector<T>& coarse) const;

 private:
  Prolongation p_;
  /// By window, and last the nodes that read rows of no window, or those of two threads.
  DeviceArray<const Offset> starts_;
  DeviceArray<const int> nodes_;
  Offset first_late_;
};

}  // namespace terrace
