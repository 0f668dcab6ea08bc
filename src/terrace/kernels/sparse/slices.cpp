#include <cmath>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/colouring.hpp>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/slices.hpp>
#include <terrace/kernels/tune.hpp>
#include <terrace/kernels/upload.hpp>
#include <utility>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "the smoother";

// A group is a set of rows of one colour, and a sweep takes the groups in order. Those of the
// threads' windows come first, and then one for each colour.
struct GroupNumbers {
  Parts parts;
  int window_shift, windows_per_part, colours;

  KOKKOS_INLINE_FUNCTION int first_of_part(int part) const {
    return part * windows_per_part * colours;
  }
  KOKKOS_INLINE_FUNCTION int first_shared() const { return first_of_part(parts.count()); }
  int count() const { return first_shared() + colours; }
};

// Turns colours into groups.
GroupNumbers number_groups(const SparseMatrix& a, const Parts& parts, int* groups) {
  const Context& context = a.context();
  const double last_colour = reduce_over_items<1, Reduction::maximum>(
      context, "terrace::sparse::count_colours", {a.rows(), a.rows()},
      KOKKOS_LAMBDA(int i) { return Sums<1>{{static_cast<double>(groups[i])}}; })[0];
  const int shift = static_cast<int>(tune("WINDOW", 13));
  const bool has_windows = context.traversal() == Traversal::rows;
  const GroupNumbers numbers{parts, shift, has_windows ? ((parts.length - 1) >> shift) + 1 : 0,
                             static_cast<int>(std::max(last_colour, 0.0)) + 1};
  if (!has_windows) return numbers;
  const MatrixRows rows = a.data();
  for_each_item(
      context, "terrace::sparse::number_groups", {parts.count(), a.entries()},
      KOKKOS_LAMBDA(int part) {
        const int begin = parts.begin(part);
        const int end = parts.end(part);
        for (int i = begin; i < end; ++i) {
          groups[i] += numbers.first_of_part(part) + ((i - begin) >> shift) * numbers.colours;
        }
        // It is enough to hold back one end of each link between two parts.
        int i = begin;
        int moved = -1;
        for (Offset n = rows.offsets[begin]; begin > 0 && n < rows.offsets[end]; ++n) {
          if (rows.indices[n] >= begin) continue;
          while (rows.offsets[i + 1] <= n) ++i;
          if (moved != i) groups[i] = numbers.first_shared() + groups[i] % numbers.colours;
          moved = i;
        }
      });
  return numbers;
}

// Rows sorted by group, and within one by the lengths of their halves, so that slices need little
// padding. Each group has `classes` buckets.
struct RowOrder {
  Groups buckets;
  int classes;
  List<int> half_lengths;
};

RowOrder order_rows(const SparseMatrix& a, const int* groups, int group_count) {
  const Context& context = a.context();
  const int steps = std::clamp(static_cast<int>(std::sqrt(a.rows() / group_count)), 1, 24);
  const float mean_length = static_cast<float>(a.entries()) / static_cast<float>(std::max(1, a.rows()));
  const float steps_per_entry = std::min(1.0F, static_cast<float>(steps) / (1.3F * mean_length + 1));
  const List<int> all_keys(context, a.rows());
  const List<int> half_lengths(context, 2 * Index{a.rows()});
  const MatrixRows rows = a.data();
  int* keys = all_keys.data();
  int* halves = half_lengths.data();
  for_each_item(
      context, "terrace::sparse::measure_halves", rows_of(a), KOKKOS_LAMBDA(int i) {
        const int own = groups[i];
        int lower = 0;
        int upper = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const int other = groups[rows.indices[n]];
          lower += other < own ? 1 : 0;
          upper += other > own ? 1 : 0;
        }
        halves[2 * Index{i}] = lower;
        halves[2 * Index{i} + 1] = upper;
        const auto step = [&](int length) {
          return math::min(static_cast<int>(static_cast<float>(length) * steps_per_entry), steps - 1);
        };
        // Up and down in turn, so that neighbouring buckets are alike.
        const int major = step(lower);
        keys[i] = (own * steps + major) * steps + (major % 2 == 0 ? step(upper) : steps - 1 - step(upper));
      });
  return {group_by_key(context, {a.rows(), 2 * Index{a.rows()}}, nullptr, keys,
                       group_count * steps * steps, PlaceNothing{}),
          steps * steps, half_lengths};
}

struct Cut {
  DeviceArray<Slice> slices;
  DeviceArray<int> rows;
  std::vector<int> first_slices;       // by group
  std::vector<Offset> first_entries;  // by group
};

Cut cut_into_slices(const SparseMatrix& a, const RowOrder& order, int group_count) {
  const Context& context = a.context();
  const Offset* bucket_starts = order.buckets.starts.data();
  const Index classes = order.classes;
  const auto first_slices = allocate<int>(context, group_count + 1, kPurpose);
  int* firsts = first_slices.data();
  const auto slice_count = static_cast<int>(accumulate(
      context, "terrace::sparse::count_slices", group_count, firsts, KOKKOS_LAMBDA(int group) {
        const Offset size = bucket_starts[(group + 1) * classes] - bucket_starts[group * classes];
        return (size + kSliceRows - 1) / kSliceRows;
      }));
  Cut cut{allocate<Slice>(context, slice_count, kPurpose),
          allocate<int>(context, Index{slice_count} * kSliceRows, kPurpose), {}, {}};
  Slice* slices = cut.slices.data();
  int* lanes = cut.rows.data();
  const int* members = order.buckets.members.data();
  const int* halves = order.half_lengths.data();
  for_each_item(
      context, "terrace::sparse::cut_slices", {slice_count, a.rows()}, KOKKOS_LAMBDA(int slice) {
        int group = 0;
        for (int range = group_count; range > 1; range -= range / 2) {
          group += firsts[group + range / 2] <= slice ? range / 2 : 0;
        }
        const Offset first = bucket_starts[group * classes] + Offset(slice - firsts[group]) * kSliceRows;
        const Offset end = bucket_starts[(group + 1) * classes];
        int lower = 0;
        int upper = 0;
        for (int lane = 0; lane < kSliceRows; ++lane) {
          const bool is_spare = first + lane >= end;
          const int i = members[is_spare ? first : first + lane];
          lanes[Index{slice} * kSliceRows + lane] = is_spare ? ~i : i;
          lower = math::max(lower, halves[2 * Index{i}]);
          upper = math::max(upper, halves[2 * Index{i} + 1]);
        }
        slices[slice] = {0, lower, upper};
      });
  const auto all_starts = allocate<Offset>(context, Index{slice_count} + 1, kPurpose);
  const auto first_entries = allocate<Offset>(context, group_count + 1, kPurpose);
  Offset* starts = all_starts.data();
  accumulate(context, "terrace::sparse::slice_starts", slice_count, starts, KOKKOS_LAMBDA(int slice) {
    return (Index{slices[slice].lower} + slices[slice].upper) * kSliceRows;
  });
  for_each_item(
      context, "terrace::sparse::place_slices", {std::max(slice_count, group_count + 1), slice_count},
      KOKKOS_LAMBDA(int n) {
        if (n < slice_count) slices[n].start = starts[n];
        if (n <= group_count) first_entries(n) = starts[firsts[n]];
      });
  cut.first_slices = download(context, first_slices);
  cut.first_entries = download(context, first_entries);
  return cut;
}

// Splits the slices of a range of groups evenly.
SweepPlan::Phase shared_phase(const GroupNumbers& numbers, const Cut& cut, int begin, int end) {
  const int threads = numbers.windows_per_part > 0 ? std::max(1, numbers.parts.count()) : 1;
  const int first = cut.first_slices[begin];
  const Index count = cut.first_slices[end] - first;
  SweepPlan::Phase phase{{}, static_cast<Index>(cut.first_entries[end] - cut.first_entries[begin])};
  for (int task = 0; task <= threads; ++task) {
    phase.bounds.push_back(first + static_cast<int>(count * task / threads));
  }
  return phase;
}

std::vector<SweepPlan::Phase> plan_phases(const GroupNumbers& numbers, const Cut& cut) {
  std::vector<SweepPlan::Phase> phases;
  if (numbers.first_shared() > 0) {
    phases.push_back(shared_phase(numbers, cut, 0, numbers.first_shared()));
    for (int part = 0; part < numbers.parts.count(); ++part) {
      phases.back().bounds[part] = cut.first_slices[numbers.first_of_part(part)];
    }
  }
  for (int group = numbers.first_shared(); group < numbers.count(); ++group) {
    if (cut.first_slices[group] == cut.first_slices[group + 1]) continue;
    phases.push_back(shared_phase(numbers, cut, group, group + 1));
  }
  return phases;
}

template <class T>
struct FillSlice {
  MatrixRows a;
  const double* diagonal;
  double scale;
  const Slice* slices;
  const int* rows;
  const int* groups;
  int* indices;
  T* values;
  T* inverse_diagonal;

  KOKKOS_INLINE_FUNCTION void operator()(int number) const {
    const Slice slice = slices[number];
    int* to_indices = indices + slice.start;
    T* to_values = values + slice.start;
    const Index middle = Index{slice.lower} * kSliceRows;
    const Index end = middle + Index{slice.upper} * kSliceRows;
    Index lower_ends[kSliceRows];
    Index upper_ends[kSliceRows];
    int longest_lower = 0;
    int longest_upper = 0;
    for (int lane = 0; lane < kSliceRows; ++lane) {
      const int i = rows[Index{number} * kSliceRows + lane];
      Index lower = lane;
      Index upper = middle + lane;
      const double pivot = i < 0 ? 0 : scale * diagonal[i];
      inverse_diagonal[Index{number} * kSliceRows + lane] = pivot != 0 ? static_cast<T>(1 / pivot) : 0;
      if (i >= 0) {
        const int own = groups[i];
        const double factor = pivot != 0 ? scale : 0;
        int spare_index = 0;
        T spare_value = 0;
        for (Offset n = a.offsets[i]; n < a.offsets[i + 1]; ++n) {
          const int j = a.indices[n];
          const int other = groups[j];
          const Index at = other < own ? lower : upper;
          *(other == own ? &spare_index : to_indices + at) = j;
          *(other == own ? &spare_value : to_values + at) = static_cast<T>(factor * a.values[n]);
          lower += other < own ? kSliceRows : 0;
          upper += other > own ? kSliceRows : 0;
        }
      }
      lower_ends[lane] = lower;
      upper_ends[lane] = upper;
      longest_lower = lower >= middle ? lane : longest_lower;
      longest_upper = upper >= end ? lane : longest_upper;
    }
    // Padding reads what the longest lane reads, which is valid at that point of a sweep.
    for (int lane = 0; lane < kSliceRows; ++lane) {
      for (Index at = lower_ends[lane]; at < middle; at += kSliceRows) {
        to_indices[at] = to_indices[at - lane + longest_lower];
        to_values[at] = 0;
      }
      for (Index at = upper_ends[lane]; at < end; at += kSliceRows) {
        to_indices[at] = to_indices[at - lane + longest_upper];
        to_values[at] = 0;
      }
    }
  }
};

}  // namespace

SweepPlan::SweepPlan(const SparseMatrix& a) {
  const Parts parts = Parts::for_threads(a.context(), {a.rows(), a.entries() / 4});
  groups_ = colour_rows(a, parts).array();
  const GroupNumbers numbers = number_groups(a, parts, groups_.data());
  const Cut cut = cut_into_slices(a, order_rows(a, groups_.data(), numbers.count()), numbers.count());
  slices_ = cut.slices;
  rows_ = cut.rows;
  phases_ = plan_phases(numbers, cut);
  whole_ = shared_phase(numbers, cut, 0, numbers.count());
}

template <class T>
SlicedMatrix<T>::SlicedMatrix(SweepPlan plan, const SparseMatrix& a, const double* diagonal,
                              double scale)
    : context_(a.context()),
      layout_(a.layout()),
      plan_(std::move(plan)),
      indices_(allocate<int>(context_, plan_.padded_entries(), kPurpose)),
      values_(allocate<T>(context_, plan_.padded_entries(), kPurpose)),
      inverse_diagonal_(allocate<T>(context_, Index{plan_.slice_count()} * kSliceRows, kPurpose)) {
  update(a, diagonal, scale);
}

template <class T>
void SlicedMatrix<T>::update(const SparseMatrix& a, const double* diagonal, double scale) {
  for_each_item(context_, "terrace::sparse::fill_slices", {plan_.slice_count(), a.entries()},
                FillSlice<T>{a.data(), diagonal, scale, plan_.slices(), plan_.rows(), plan_.groups(),
                             indices_.data(), values_.data(), inverse_diagonal_.data()});
}

template class SlicedMatrix<float>;
template class SlicedMatrix<double>;

}  // namespace terrace
