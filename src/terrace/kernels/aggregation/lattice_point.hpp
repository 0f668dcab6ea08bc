#pragma once

// A Lattice's arithmetic at one point.

#include <terrace/kernels/aggregation/lattice.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>

namespace terrace::detail {

/// The distance in memory between neighbours in direction m.
inline Index step_of(const Layout& layout, int m) { return m == 0 ? 1 : layout.stride[m - 1]; }

template <int Dimension, bool HasShifts>
class LatticePoint {
 public:
  static constexpr int kDimension = Dimension;

  explicit LatticePoint(const Lattice& a) : shifts_(HasShifts ? a.shifts->data() : nullptr) {
    for (int m = 0; m < Dimension; ++m) {
      links_[m] = a.links[m].data();
      step_[m] = step_of(a.layout(), m);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index step(int m) const { return m == 0 ? 1 : step_[m]; }
  KOKKOS_FORCEINLINE_FUNCTION float ahead(int m, Index p) const { return links_[m][p]; }
  KOKKOS_FORCEINLINE_FUNCTION float behind(int m, Index p) const { return ahead(m, p - step(m)); }
  KOKKOS_FORCEINLINE_FUNCTION float shift(Index p) const { return HasShifts ? shifts_[p] : 0; }

  KOKKOS_FORCEINLINE_FUNCTION float diagonal(Index p) const {
    float sum = ahead(0, p) + behind(0, p);
    TERRACE_UNROLL
    for (int m = 1; m < Dimension; ++m) sum += ahead(m, p) + behind(m, p);
    return HasShifts ? sum + shifts_[p] : sum;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T apply(const T* x, const Point& point) const {
    const Index p = point.index;
    T forward = ahead(0, p) * (x[p] - x[p + 1]);
    T backward = behind(0, p) * (x[p] - x[p - 1]);
    TERRACE_UNROLL
    for (int m = 1; m < Dimension; ++m) {
      forward += ahead(m, p) * (x[p] - x[p + step(m)]);
      backward += behind(m, p) * (x[p] - x[p - step(m)]);
    }
    if (HasShifts) forward += shifts_[p] * x[p];
    return forward + backward;
  }

 private:
  const float* links_[Dimension];
  Index step_[Dimension];
  const float* shifts_;
};

/// Calls `visitor` with the point arithmetic that fits the lattice.
template <class Visitor>
auto visit_lattice(const Lattice& a, const Visitor& visitor) {
  const auto with = [&](auto has_shifts) {
    constexpr bool kHasShifts = decltype(has_shifts)::value;
    if (a.dimension() == 1) return visitor(LatticePoint<1, kHasShifts>(a));
    if (a.dimension() == 2) return visitor(LatticePoint<2, kHasShifts>(a));
    return visitor(LatticePoint<3, kHasShifts>(a));
  };
  return a.shifts ? with(std::true_type{}) : with(std::false_type{});
}

}  // namespace terrace::detail
