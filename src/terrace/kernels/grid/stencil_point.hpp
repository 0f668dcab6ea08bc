#pragma once

// A stencil's arithmetic at one point, for each way of holding its coefficients.

#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/traversal/sites.hpp>

namespace terrace::detail {

/// The storage axis of link m, for the first `dimension` links.
KOKKOS_INLINE_FUNCTION constexpr int axis_of_link(int m) { return (m + 2) % 3; }

inline Index distance(const Layout& layout, const Displacement& offset) {
  return offset[0] * layout.stride[0] + offset[1] * layout.stride[1] + offset[2];
}

/// One row of the matrix.
template <class T>
struct RowSummary {
  T diagonal;
  T link_magnitude;

  /// What smoothers divide by. It is the diagonal wherever that is safely positive; elsewhere it
  /// keeps a coordinate step finite and downhill, so smoothing also serves indefinite Hessians.
  KOKKOS_FORCEINLINE_FUNCTION T pivot() const {
    return math::max(math::abs(diagonal), link_magnitude / 4);
  }
  KOKKOS_FORCEINLINE_FUNCTION T magnitude() const { return math::abs(diagonal) + link_magnitude; }
};

template <class T>
struct ConstantCoefficients {
  T weight[3];
  T common_shift;
  T last_shift[3];
  int last[3];

  explicit ConstantCoefficients(const Stencil<T>& stencil)
      : common_shift(static_cast<T>(stencil.shift)) {
    for (int axis = 0; axis < 3; ++axis) {
      weight[axis] = static_cast<T>(stencil.weights[axis]);
      last_shift[axis] =
          static_cast<T>(stencil.weights[axis] * (1 / stencil.grid.last_gap(axis) - 1));
      last[axis] = stencil.grid.extent(axis) - 1 - stencil.layout().start[axis];
    }
  }

  /// The shift of a row's inner points, or of its last.
  KOKKOS_FORCEINLINE_FUNCTION T row_shift(const Point& p, bool at_last) const {
    return common_shift + T(p.i == last[0]) * last_shift[0] + T(p.j == last[1]) * last_shift[1] +
           T(at_last) * last_shift[2];
  }
  KOKKOS_FORCEINLINE_FUNCTION T shift(const Point& p) const {
    const T inner = row_shift(p, false);
    const T end = row_shift(p, true);
    return p.is_at(last[2]) ? end : inner;
  }
};

template <class T, int Dimension, bool HasShifts>
class ConstantStencilPoint {
 public:
  explicit ConstantStencilPoint(const Stencil<T>& stencil)
      : constant_(stencil),
        plane_(stencil.layout().stride[0]),
        row_(stencil.layout().stride[1]),
        link_sum_(2 * (constant_.weight[0] + constant_.weight[1] + constant_.weight[2])),
        shifts_(stencil.shifts ? stencil.shifts->data() : nullptr) {}

  KOKKOS_FORCEINLINE_FUNCTION T apply(const T* field, const Point& p) const {
    const T* u = field + p.index;
    T sum = shift(p) * u[0] + constant_.weight[2] * ((u[0] - u[-1]) + (u[0] - u[1]));
    if (Dimension >= 2) sum += constant_.weight[0] * ((u[0] - u[-plane_]) + (u[0] - u[plane_]));
    if (Dimension == 3) sum += constant_.weight[1] * ((u[0] - u[-row_]) + (u[0] - u[row_]));
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION RowSummary<T> summary(const Point& p) const {
    return {link_sum_ + shift(p), link_sum_};
  }

  /// `numerator / pivot`. Without stored shifts, the divisions leave the loop over a row.
  KOKKOS_FORCEINLINE_FUNCTION T over_pivot(T numerator, const Point& p) const {
    if (HasShifts) return numerator / summary(p).pivot();
    const T inner =
        numerator / RowSummary<T>{link_sum_ + constant_.row_shift(p, false), link_sum_}.pivot();
    const T end =
        numerator / RowSummary<T>{link_sum_ + constant_.row_shift(p, true), link_sum_}.pivot();
    return p.is_at(constant_.last[2]) ? end : inner;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION T shift(const Point& p) const {
    return HasShifts ? constant_.shift(p) + shifts_[p.index] : constant_.shift(p);
  }

  ConstantCoefficients<T> constant_;
  Index plane_, row_;
  T link_sum_;
  const T* shifts_;
};

template <class T, int Links>
class StoredStencilPoint {
 public:
  /// The links behind a point are the forward links of the transpose.
  StoredStencilPoint(const Stencil<T>& stencil, const Stencil<T>& transpose,
                     const std::vector<Displacement>& offsets)
      : shifts_(stencil.shifts->data()) {
    for (int m = 0; m < Links; ++m) {
      require_alike("a stencil's links", stencil, stencil.links[m]);
      links_[m] = stencil.links[m].data();
      distance_[m] = distance(stencil.layout(), offsets[m]);
      behind_[m] = transpose.links[m].data() - distance_[m];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T apply(const T* field, const Point& p) const {
    const T* u = field + p.index;
    T ahead = shifts_[p.index] * u[0];
    T behind = 0;
    TERRACE_UNROLL
    for (int m = 0; m < Links; ++m) {
      ahead += links_[m][p.index] * (u[0] - u[distance_[m]]);
      behind += behind_[m][p.index] * (u[0] - u[-distance_[m]]);
    }
    return ahead + behind;
  }

  KOKKOS_FORCEINLINE_FUNCTION RowSummary<T> summary(const Point& p) const {
    RowSummary<T> row{shifts_[p.index], 0};
    TERRACE_UNROLL
    for (int m = 0; m < Links; ++m) {
      const T ahead = links_[m][p.index];
      const T behind = behind_[m][p.index];
      row.diagonal += ahead + behind;
      row.link_magnitude += math::abs(ahead) + math::abs(behind);
    }
    return row;
  }

  KOKKOS_FORCEINLINE_FUNCTION T over_pivot(T numerator, const Point& p) const {
    // A truncated coarse basis leaves empty rows.
    const T pivot = summary(p).pivot();
    return pivot == 0 ? T(0) : numerator / pivot;
  }

 private:
  const T* links_[Links];
  const T* behind_[Links];
  Index distance_[Links];
  const T* shifts_;
};

template <bool HasShifts, class T, class Visitor>
auto visit_constant_stencil(const Stencil<T>& stencil, const Visitor& visitor) {
  const int dimension = stencil.grid.dimension();
  if (dimension == 1) return visitor(ConstantStencilPoint<T, 1, HasShifts>(stencil));
  if (dimension == 2) return visitor(ConstantStencilPoint<T, 2, HasShifts>(stencil));
  return visitor(ConstantStencilPoint<T, 3, HasShifts>(stencil));
}

/// For a block of a larger operator, which need not be symmetric.
template <class T, class Visitor>
auto visit_stored_stencil(const Stencil<T>& stencil, const Stencil<T>& transpose,
                          const Visitor& visitor) {
  const auto& offsets = forward_offsets(stencil.grid.dimension(), stencil.shape());
  require(stencil.shifts && stencil.links.size() == offsets.size(),
          "a stored stencil of this shape needs shifts and ", offsets.size(), " links");
  if (offsets.size() == 1) return visitor(StoredStencilPoint<T, 1>(stencil, transpose, offsets));
  if (offsets.size() == 2) return visitor(StoredStencilPoint<T, 2>(stencil, transpose, offsets));
  if (offsets.size() == 3) return visitor(StoredStencilPoint<T, 3>(stencil, transpose, offsets));
  if (offsets.size() == 4) return visitor(StoredStencilPoint<T, 4>(stencil, transpose, offsets));
  if (offsets.size() == 9) return visitor(StoredStencilPoint<T, 9>(stencil, transpose, offsets));
  return visitor(StoredStencilPoint<T, 13>(stencil, transpose, offsets));
}

/// Calls `visitor` with the point arithmetic that fits the stencil.
template <class T, class Visitor>
auto visit_stencil(const Stencil<T>& stencil, const Visitor& visitor) {
  if (stencil.shifts) require_alike("a stencil's shifts", stencil, *stencil.shifts);
  if (stencil.is_stored()) return visit_stored_stencil(stencil, stencil, visitor);
  return stencil.shifts ? visit_constant_stencil<true>(stencil, visitor)
                        : visit_constant_stencil<false>(stencil, visitor);
}

}  // namespace terrace::detail
