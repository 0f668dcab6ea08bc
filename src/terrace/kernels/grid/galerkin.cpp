#include <terrace/kernels/grid/galerkin.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/grid/stencil_measures.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using detail::Point;

// A matrix entry as a function of its row: constant + factor * field[row].
template <class T>
struct Entry {
  const T* field;
  double factor;
  double constant;
};

template <class T>
Entry<T> entry_at(const Stencil<T>& a, const Vector<T>& diagonal, const Offset& offset) {
  if (offset == Offset{}) return {diagonal.data(), 1, 0};
  const auto& offsets = forward_offsets(a.grid.dimension(), a.shape());
  for (int m = 0; m < static_cast<int>(offsets.size()); ++m) {
    const bool ahead = offsets[m] == offset;
    if (!ahead && offsets[m] != Offset{-offset[0], -offset[1], -offset[2]}) continue;
    if (!a.is_stored()) return {nullptr, 0, -a.weights[detail::axis_of_link(m)]};
    return {a.links[m].data() + (ahead ? 0 : detail::distance(a.layout(), offset)), -1, 0};
  }
  return {nullptr, 0, 0};
}

// One coarse entry as a weighted sum of fine ones. The weights differ at the axis's last point.
template <class T>
struct EntrySum {
  static constexpr int kMaxTerms = 7;
  int terms = 0;
  const T* field[kMaxTerms] = {};
  T inner[kMaxTerms] = {};
  T end[kMaxTerms] = {};
  T inner_constant = 0;
  T end_constant = 0;
};

// (P^T A P)(c, c + offset) is the sum over fine points f near c, and their neighbours f + d, of
// P(f, c) A(f, f + d) P(f + d, c + offset).
template <class T>
EntrySum<T> entry_sum(const GridPair& grids, int axis, const Stencil<T>& a,
                      const Vector<T>& diagonal, const Offset& offset, double sign) {
  const auto hat = [](int from_centre, double weight_after) {
    return from_centre == 0 ? 1 : (from_centre == -1 ? 0.5 : (from_centre == 1 ? weight_after : 0));
  };
  const double last_weight = grids.last_weight(axis);
  EntrySum<T> sum;
  for (int row = -1; row <= 1; ++row) {
    for (int step = -1; step <= 1; ++step) {
      const int column = row + step - 2 * offset[axis];
      const double inner = sign * hat(row, 0.5) * hat(column, 0.5);
      if (inner == 0) continue;
      const double end =
          sign * hat(row, last_weight) * hat(column, offset[axis] == 0 ? last_weight : 0.5);
      Offset to_row{};
      Offset to_column = offset;
      to_row[axis] = row;
      to_column[axis] = step;
      const Entry<T> entry = entry_at(a, diagonal, to_column);
      sum.inner_constant += static_cast<T>(inner * entry.constant);
      sum.end_constant += static_cast<T>(end * entry.constant);
      if (entry.field == nullptr) continue;
      sum.field[sum.terms] = entry.field + detail::distance(a.layout(), to_row);
      sum.inner[sum.terms] = static_cast<T>(inner * entry.factor);
      sum.end[sum.terms++] = static_cast<T>(end * entry.factor);
    }
  }
  for (int n = sum.terms; n < EntrySum<T>::kMaxTerms; ++n) sum.field[n] = diagonal.data();
  return sum;
}

// Launched on the coarse grid. Links that leave it are zero: the shifts account for the boundary.
template <class T, int Terms, bool AlongRows>
struct EntryKernel {
  EntrySum<T> sum;
  Index fine_stride[2];
  Index fine_centre;
  int axis_last;
  int on_axis[3];
  int low[3], high[3];
  T* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Point& p) const {
    const Index fine = fine_centre + p.i * fine_stride[0] + p.j * fine_stride[1] +
                       Index{p.k} * (AlongRows ? 2 : 1);
    const bool at_end = (AlongRows ? p.k : p.i * on_axis[0] + p.j * on_axis[1]) == axis_last;
    T inner = sum.inner_constant;
    T end = sum.end_constant;
    TERRACE_UNROLL
    for (int n = 0; n < Terms; ++n) {
      inner += sum.inner[n] * sum.field[n][fine];
      end += sum.end[n] * sum.field[n][fine];
    }
    const bool row_linked = (p.i >= low[0]) & (p.i < high[0]) & (p.j >= low[1]) & (p.j < high[1]);
    const int linked_end = high[2] * static_cast<int>(row_linked);
    const T value = at_end ? end : inner;
    out[p.index] = ((p.k >= low[2]) & (p.k < linked_end)) ? value : T(0);
  }
};

template <int Terms, bool AlongRows, class T>
void launch_entry(const GridPair& grids, int axis, const EntrySum<T>& sum, const Offset& offset,
                  Vector<T>& out) {
  const Layout& fine = grids.fine.layout();
  Offset along{};
  along[axis] = 1;
  EntryKernel<T, Terms, AlongRows> kernel{sum,
                                          {fine.stride[0] << along[0], fine.stride[1] << along[1]},
                                          detail::distance(fine, along),
                                          grids.coarse.extent(axis) - 1,
                                          {along[0], along[1], along[2]},
                                          {},
                                          {},
                                          out.data()};
  for (int d = 0; d < 3; ++d) {
    kernel.low[d] = offset[d] < 0 ? 1 : 0;
    kernel.high[d] = grids.coarse.extent(d) - (offset[d] > 0 ? 1 : 0);
  }
  detail::for_each_point<detail::Tail::padded>(out.context(), "terrace::galerkin::entry",
                                               out.layout(), kernel);
}

template <class T>
void coarsen_entry(const GridPair& grids, const Stencil<T>& a, const Vector<T>& diagonal,
                   const Offset& offset, Vector<T>& out) {
  const int axis = grids.coarsens[0] ? 0 : (grids.coarsens[1] ? 1 : 2);
  const auto sum = entry_sum(grids, axis, a, diagonal, offset, offset == Offset{} ? 1 : -1);
  if (sum.terms <= 3) {
    axis == 2 ? launch_entry<3, true>(grids, axis, sum, offset, out)
              : launch_entry<3, false>(grids, axis, sum, offset, out);
  } else {
    axis == 2 ? launch_entry<7, true>(grids, axis, sum, offset, out)
              : launch_entry<7, false>(grids, axis, sum, offset, out);
  }
}

}  // namespace

template <class T>
GalerkinProduct<T>::GalerkinProduct(const GridPair& grids)
    : grids_(grids),
      fine_work_(zeros_like<T>(grids.fine)),
      other_fine_work_(zeros_like<T>(grids.fine)) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!grids.coarsens[axis]) continue;
    const Grid from = factors_.empty() ? grids.fine : factors_.back().coarse;
    if (!factors_.empty()) partial_.push_back(Stencil<T>::stored(from, StencilShape::box));
    factors_.emplace_back(from, AxisFlags{axis == 0, axis == 1, axis == 2});
  }
}

template <class T>
void GalerkinProduct<T>::compute(const Stencil<T>& fine, Stencil<T>& coarse) {
  const auto& offsets = forward_offsets(grids_.fine.dimension(), StencilShape::box);
  require_alike("Galerkin product", grids_.fine, fine);
  require_alike("Galerkin product", grids_.coarse, coarse);
  require(coarse.shifts && coarse.links.size() == offsets.size(),
          "a Galerkin product needs a stored box stencil");
  const Batch batch(fine.context());

  // The shifts are the row sums, P^T A P 1. Taken from the diagonal they would cancel to noise.
  fill(*coarse.shifts, 1);
  prolong(grids_, *coarse.shifts, other_fine_work_, Update::overwrite);
  apply(fine, other_fine_work_, fine_work_);
  restrict_sum(grids_, fine_work_, *coarse.shifts);

  diagonal(fine, fine_work_);
  for (std::size_t n = 0; n < factors_.size(); ++n) {
    const Stencil<T>& from = n == 0 ? fine : partial_[n - 1];
    const Vector<T>& from_diagonal = n == 0 ? fine_work_ : *from.shifts;
    const bool is_last = n == partial_.size();
    Stencil<T>& to = is_last ? coarse : partial_[n];
    for (std::size_t m = 0; m < offsets.size(); ++m) {
      coarsen_entry(factors_[n], from, from_diagonal, offsets[m], to.links[m]);
    }
    if (!is_last) coarsen_entry(factors_[n], from, from_diagonal, Offset{}, *to.shifts);
  }
}

template class GalerkinProduct<float>;
template class GalerkinProduct<double>;

}  // namespace terrace
