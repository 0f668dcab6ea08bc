#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/slices.hpp>
#include <utility>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "the smoother";

template <int Rows, class T>
struct FillSlice {
  MatrixRows a;
  const double* diagonal;
  double scale;
  int row_count, slice_count;
  const Slice* slices;
  const int* rows;
  const int* groups;
  int* indices;
  T* values;
  T* inverse_diagonal;

  KOKKOS_INLINE_FUNCTION void operator()(int number) const {
    const Slice end = slices[number + 1];
    for (const Offset start : {end.lower, end.upper}) {
      for (int line = 0; line < 3; ++line) {
        prefetch(indices + start, 1024 + 64 * line);
        prefetch(values + start, 1024 + 64 * line);
      }
    }
    Slice ends[Rows];
    Slice longest{0, 0};
    for (int lane = 0; lane < Rows; ++lane) {
      const Index place = Index{number} * Rows + lane;
      if (Rows > 1 && number + 4 < slice_count)
        fetch_row(rows[place + Index{2} * Rows], rows[place + Index{4} * Rows]);
      ends[lane] = fill_row(place, {slices[number].lower + lane, slices[number].upper + lane});
      longest.lower = select<Offset>(ends[lane].lower >= end.lower, lane, longest.lower);
      longest.upper = select<Offset>(ends[lane].upper >= end.upper, lane, longest.upper);
    }
    // Padding reads what another entry of its half does, which is valid at that point of a sweep.
    for (int lane = 0; lane < Rows; ++lane) {
      pad(ends[lane].lower, end.lower, Rows > 1 ? longest.lower - lane : Offset(-1));
      pad(ends[lane].upper, end.upper, Rows > 1 ? longest.upper - lane : Offset(-1));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void fetch_row(int soon, int later) const {
    prefetch(a.offsets + later);
    prefetch(diagonal + later);
    const Offset start = a.offsets[select(soon >= 0, soon, 0)];
    prefetch(a.indices + start);
    prefetch(a.indices + start, 48);
    for (int line = 0; line < 3; ++line) prefetch(a.values + start, Index{64} * line);
  }

  KOKKOS_FORCEINLINE_FUNCTION Slice fill_row(Index place, Slice at) const {
    const int i = rows[place];
    const double pivot = i < 0 ? 0 : scale * diagonal[i];
    inverse_diagonal[place] = pivot != 0 ? static_cast<T>(1 / pivot) : 0;
    if (i < 0) return at;
    const Index own = sweep_rank(groups, i);
    const double factor = pivot != 0 ? scale : 0;
    // The diagonal and the ghosts go to a spare place.
    int spare_index = 0;
    T spare_value = 0;
    int* const index_targets[] = {indices, &spare_index};
    T* const value_targets[] = {values, &spare_value};
    for (Offset n = a.offsets[i], end = a.offsets[i + 1]; n < end; ++n) {
      const int j = a.indices[n] < row_count ? a.indices[n] : i;
      const Index other = sweep_rank(groups, j);
      const auto is_lower = static_cast<Offset>((other - own) >> 63);
      const auto is_upper = static_cast<Offset>((own - other) >> 63);
      const Offset target = (at.lower & is_lower) | (at.upper & is_upper);
      const Offset is_diagonal = 1 + is_lower + is_upper;
      index_targets[is_diagonal][target] = j;
      value_targets[is_diagonal][target] = static_cast<T>(factor * a.values[n]);
      at.lower += Rows & is_lower;
      at.upper += Rows & is_upper;
    }
    return at;
  }

  KOKKOS_FORCEINLINE_FUNCTION void pad(Offset at, Offset end, Offset to_model) const {
    for (; at < end; at += Rows) {
      indices[at] = indices[at + to_model];
      values[at] = 0;
    }
  }
};

template <class T>
struct FillGhostEntries {
  MatrixRows a;
  int own;
  const double* diagonal;
  const double* ghost_diagonal;
  const int* ghost_borders;
  int border;
  double scale;
  const int* rows;
  const Offset* starts;
  int* ghosts;
  T* values;
  T* longest_steps;

  KOKKOS_INLINE_FUNCTION void operator()(int place) const {
    const int i = rows[place];
    if (i < 0) return;
    const double root = math::sqrt(math::abs(diagonal[i]));
    double coupling = 0;
    Offset at = starts[place];
    for (Offset n = a.offsets[i]; n < a.offsets[i + 1]; ++n) {
      const int ghost = a.indices[n] - own;
      if (ghost < 0) continue;
      ghosts[at] = ghost;
      values[at++] = root > 0 ? static_cast<T>(scale * a.values[n]) : 0;
      if (ghost_borders[ghost] != border) continue;
      const double unit = root * math::sqrt(math::abs(ghost_diagonal[ghost]));
      coupling += unit > 0 ? math::min(1.0, math::abs(a.values[n]) / unit) : 0;
    }
    // A sweep lowers the energy if 2 / weight exceeds 1 + coupling.
    longest_steps[place] = static_cast<T>(1 / math::min(0.5 + coupling, 1 + 0.5 * coupling));
  }
};

}  // namespace

template <class T>
SlicedMatrix<T>::SlicedMatrix(SweepPlan plan, const SparseMatrix& a, const double* diagonal,
                              double scale)
    : halo_(a.halo()),
      layout_(a.layout()),
      plan_(std::move(plan)),
      indices_(allocate<int>(context(), plan_.padded_entries(), kPurpose)),
      values_(allocate<T>(context(), plan_.padded_entries(), kPurpose)),
      inverse_diagonal_(
          allocate<T>(context(), Index{plan_.slice_count()} * plan_.rows_per_slice(), kPurpose)),
      ghosts_(allocate<int>(context(), plan_.ghost_entries(), kPurpose)),
      ghost_values_(allocate<T>(context(), plan_.ghost_entries(), kPurpose)),
      longest_steps_(
          allocate<T>(context(), static_cast<Index>(plan_.ghost_starts().extent(0)), kPurpose)) {
  update(a, diagonal, scale);
}

template <class T>
void SlicedMatrix<T>::update(const SparseMatrix& a, const double* diagonal, double scale) {
  const auto fill = [&](auto rows) {
    for_each_item(context(), "terrace::sparse::fill_slices", {plan_.slice_count(), a.entries()},
                  FillSlice<decltype(rows)::value, T>{a.data(), diagonal, scale, a.rows(),
                                                      plan_.slice_count(), plan_.slices(),
                                                      plan_.rows(), plan_.groups(), indices_.data(),
                                                      values_.data(), inverse_diagonal_.data()});
  };
  plan_.rows_per_slice() == 1 ? fill(std::integral_constant<int, 1>{})
                              : fill(std::integral_constant<int, kLanesPerSlice>{});
  if (halo_.is_empty()) return;
  const double* ghost_diagonal = ghost_values(halo_, diagonal);
  const int per_slice = plan_.rows_per_slice();
  for (int number = 0; number < SweepPlan::kBorders; ++number) {
    const SweepPlan::Border& border = plan_.borders()[number];
    const Index first = Index{border.all.bounds.front()} * per_slice;
    const Index at = first - border.shift;
    for_each_item(
        context(), "terrace::sparse::fill_ghost_entries",
        {(border.all.bounds.back() - border.all.bounds.front()) * per_slice, border.all.entries},
        FillGhostEntries<T>{a.data(), a.rows(), diagonal, ghost_diagonal, plan_.ghost_borders(),
                            number, scale, plan_.rows() + first, plan_.ghost_starts().data() + at,
                            ghosts_.data(), ghost_values_.data(), longest_steps_.data() + at});
  }
}

template class SlicedMatrix<float>;
template class SlicedMatrix<double>;

}  // namespace terrace
