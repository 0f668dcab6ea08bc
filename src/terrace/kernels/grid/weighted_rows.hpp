#pragma once

#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

/// What one point of a transfer takes along one axis: weights of consecutive points from `first`.
template <class T, int Taps>
struct Window {
  int first;
  T weight[Taps];
};

/// A weighted sum of rows of a field: the tensor product of the windows of axes 0 and 1, of which
/// `Outer` have `Taps` points and the rest one.
template <class T, int Taps, int Outer>
class WeightedRows {
 public:
  /// With Outer = 1, `axis` is the one with the full window.
  KOKKOS_FORCEINLINE_FUNCTION WeightedRows(const T* field, const Layout& layout,
                                           const Window<T, Taps>& planes,
                                           const Window<T, Taps>& rows, int axis) {
    TERRACE_UNROLL
    for (int n = 0; n < kCount; ++n) {
      const int tap = n % Taps;
      const int plane = Outer == 2 ? n / Taps : (axis == 0 ? tap : 0);
      const int row = Outer == 2 || axis == 1 ? tap : 0;
      const T plane_weight = Outer == 2 ? planes.weight[n / Taps] : T(1);
      const T tap_weight = Outer == 2 || axis == 1 ? rows.weight[tap] : planes.weight[tap];
      // A tap without weight must not read its own row: that may lie beyond a short axis, or not be
      // written yet in a Batch.
      const int i = planes.first + (planes.weight[plane] == 0 ? 0 : plane);
      const int j = rows.first + (rows.weight[row] == 0 ? 0 : row);
      row_[n] = field + i * layout.stride[0] + j * layout.stride[1];
      weight_[n] = Outer == 0 ? T(1) : plane_weight * tap_weight;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index column) const {
    T sum = weight_[0] * row_[0][column];
    TERRACE_UNROLL
    for (int n = 1; n < kCount; ++n) sum += weight_[n] * row_[n][column];
    return sum;
  }

  /// The rows summed.
  const auto& rows() const { return row_; }

 private:
  static constexpr int kCount = Outer == 0 ? 1 : (Outer == 1 ? Taps : Taps * Taps);
  const T* row_[kCount];
  T weight_[kCount];
};

}  // namespace terrace::detail
