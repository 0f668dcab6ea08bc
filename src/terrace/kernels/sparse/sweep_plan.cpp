#include <cmath>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/colouring.hpp>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/slices.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "the smoother";

// A window has 4096 rows.
constexpr int kWindowShift = 12;

// Groups of the threads' own rows come first, a few for each window, then one for each colour
// of the shared rows, and one for each colour of the stiff ones. On a rank with ghosts, the
// colours of the first border precede them all, and those of the others follow.
struct GroupNumbers {
  Parts parts;
  int windows_per_part, groups_per_window, colours, border_colours;

  KOKKOS_INLINE_FUNCTION int first_of_part(int part) const {
    return border_colours + part * windows_per_part * groups_per_window;
  }
  KOKKOS_INLINE_FUNCTION int first_shared() const { return first_of_part(parts.count()); }
  KOKKOS_INLINE_FUNCTION int first_stiff() const { return first_shared() + colours; }
  KOKKOS_INLINE_FUNCTION int first_late() const { return first_stiff() + colours; }
  KOKKOS_INLINE_FUNCTION int first_of_border(int border) const {
    return border == 0 ? 0 : first_late() + (border - 1) * border_colours;
  }
  KOKKOS_INLINE_FUNCTION int border_of(int group) const {
    return group < first_late() ? 0 : 1 + (group - first_late()) / border_colours;
  }
  int count() const { return first_of_border(SweepPlan::kBorders); }
};

int count_colours(const SparseMatrix& a, const int* colours) {
  const double last = reduce_over_items<1, Reduction::maximum>(
      a.context().local(), "terrace::sparse::count_colours", {a.rows(), a.rows()},
      KOKKOS_LAMBDA(int i) { return Sums<1>{{static_cast<double>(colours[i])}}; })[0];
  return static_cast<int>(std::max(last, 0.0)) + 1;
}

struct StiffRows {
  const unsigned char* kinship;
  int least;

  KOKKOS_INLINE_FUNCTION bool holds(int i) const {
    return kinship != nullptr && kinship[i] >= least;
  }
};

// As many as cost little to sweep again.
StiffRows choose_stiff_rows(const SparseMatrix& a, const unsigned char* kinship) {
  constexpr double kAffordableShare = 0.04;
  for (int least = 30; kinship != nullptr && least < 100; least += 15) {
    const double count = sum_over_items<1>(
        a.context(), "terrace::sparse::count_stiff", {a.rows(), a.rows()},
        KOKKOS_LAMBDA(int i) { return Sums<1>{{kinship[i] >= least ? 1.0 : 0.0}}; })[0];
    if (count <= kAffordableShare * static_cast<double>(a.global_rows())) return {kinship, least};
  }
  return {nullptr, 0};
}

// Turns colours into groups. It is enough to share one end of each link between two parts.
void number_groups(const SparseMatrix& a, const GroupNumbers& numbers, const StiffRows& stiff,
                   int* groups) {
  const MatrixRows rows = a.data();
  for_each_item(
      a.context(), "terrace::sparse::number_groups", {numbers.parts.count(), a.entries()},
      KOKKOS_LAMBDA(int part) {
        const int begin = numbers.parts.begin(part);
        if (numbers.windows_per_part == 0) {
          groups[begin] += stiff.holds(begin) ? numbers.first_stiff() : numbers.first_shared();
          return;
        }
        const auto next_shared = [&](int after) {
          const Offset end = rows.offsets[numbers.parts.end(part)];
          Offset n = begin > 0 ? rows.offsets[after] : end;
          while (n < end && rows.indices[n] >= begin) ++n;
          return n;
        };
        Offset shared_entry = next_shared(begin);
        for (int i = begin, end = numbers.parts.end(part); i < end; ++i) {
          const bool is_shared = shared_entry < rows.offsets[i + 1];
          if (is_shared) shared_entry = next_shared(i + 1);
          if (is_shared || stiff.holds(i)) {
            groups[i] += stiff.holds(i) ? numbers.first_stiff() : numbers.first_shared();
          } else {
            groups[i] = (numbers.groups_per_window > 1 ? groups[i] : 0) +
                        numbers.first_of_part(part) +
                        ((i - begin) >> kWindowShift) * numbers.groups_per_window;
          }
        }
      });
}

// The groups for the rows of the matrix's seam, and -1 for those without ghosts.
List<int> number_border_groups(const SparseMatrix& a, const GroupNumbers& numbers,
                               const StiffRows& stiff, const int* colours) {
  List<int> all_groups(a.context(), a.seam().count());
  const MatrixRows rows = a.data();
  const int own = a.rows();
  // Even ranks go first, so that no two late rows meet however thin a chain of slabs is.
  const Communicator& ranks = a.context().ranks();
  const int turn = ranks.rank() + ranks.rank() % 2 * ranks.size();
  start_sharing_each<int>(
      a.halo(), 1, KOKKOS_LAMBDA(int /*i*/, int /*c*/) { return turn; });
  const int* turns = finish_sharing<int>(a.halo());
  const int* seam = a.seam().rows.data();
  int* groups = all_groups.data();
  for_each_item(
      a.context(), "terrace::sparse::number_borders", seam_of(a), KOKKOS_LAMBDA(int item) {
        const int i = seam[item];
        int side = -1;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const int j = rows.indices[n];
          if (j >= own) side = math::max(side, turns[j - own] < turn ? 1 : 0);
        }
        groups[item] =
            side < 0 ? -1 : numbers.first_of_border(side + (stiff.holds(i) ? 2 : 0)) + colours[i];
      });
  return all_groups;
}

// Returns the border of each ghost.
DeviceArray<int> place_borders(const SparseMatrix& a, const List<int>& border_groups,
                               const GroupNumbers& numbers, int* groups) {
  const int* seam = a.seam().rows.data();
  const int* chosen = border_groups.data();
  for_each_item(
      a.context(), "terrace::sparse::place_borders", seam_of(a), KOKKOS_LAMBDA(int item) {
        if (chosen[item] >= 0) groups[seam[item]] = chosen[item];
      });
  const Halo& halo = a.halo();
  start_sharing_each<int>(
      halo, 1, KOKKOS_LAMBDA(int i, int /*c*/) { return numbers.border_of(groups[i]); });
  auto borders = allocate<int>(a.context(), halo.ghost_count(), kPurpose);
  collect(a.context(), halo.ghost_count(), nullptr, 1,
          ArrayValues<int>{finish_sharing<int>(halo), 1}, borders.data());
  a.context().fence();
  return borders;
}

Index count_ghost_entries(const SparseMatrix& a, const int* places, Index early, Index shift,
                          const DeviceArray<Offset>& starts) {
  const MatrixRows rows = a.data();
  const int own = a.rows();
  return counts_to_starts(
      a.context(), "terrace::sparse::count_ghost_entries", static_cast<Index>(starts.extent(0)) - 1,
      starts.data(), KOKKOS_LAMBDA(Index place) {
        const int i = places[place < early ? place : place + shift];
        int count = 0;
        if (i < 0) return count;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          count += rows.indices[n] >= own ? 1 : 0;
        }
        return count;
      });
}

struct HalfLengths {
  int lower, upper;
};

// Rows sorted by group, and within one by the lengths of their halves, so that slices need little
// padding. Each group has `classes` buckets.
struct RowOrder {
  Groups buckets;
  int classes;
  List<HalfLengths> lengths;
};

RowOrder order_rows(const SparseMatrix& a, const int* groups, int group_count, bool by_length) {
  const Context& context = a.context();
  const int steps =
      by_length
          ? std::clamp(static_cast<int>(std::sqrt(static_cast<double>(a.rows()) / group_count)), 1,
                       32)
          : 1;
  const auto mean_length = static_cast<float>(a.entries()) / static_cast<float>(a.rows() + 1) + 1;
  const float steps_per_entry = std::min(1.0F, static_cast<float>(steps) / (1.2F * mean_length));
  const List<int> all_keys(context, a.rows());
  const List<HalfLengths> all_lengths(context, a.rows());
  const MatrixRows rows = a.data();
  const int count = a.rows();
  int* keys = all_keys.data();
  HalfLengths* lengths = all_lengths.data();
  for_each_item(
      context, "terrace::sparse::measure_halves", rows_of(a), KOKKOS_LAMBDA(int i) {
        const Index own = sweep_rank(groups, i);
        Index lower = 0;
        Index upper = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const Index other = sweep_rank(groups, rows.indices[n] < count ? rows.indices[n] : i);
          lower -= (other - own) >> 63;
          upper -= (own - other) >> 63;
        }
        lengths[i] = {static_cast<int>(lower), static_cast<int>(upper)};
        const auto step = [&](Index length) {
          return math::min(static_cast<int>(static_cast<float>(length) * steps_per_entry),
                           steps - 1);
        };
        // Up and down in turn, so that neighbouring buckets are alike.
        const int major = step(lower);
        const int minor = select(major % 2 == 0, step(upper), steps - 1 - step(upper));
        keys[i] = (groups[i] * steps + major) * steps + minor;
      });
  return {group_by_key(context, {a.rows(), 2 * Index{a.rows()}}, nullptr, keys,
                       group_count * steps * steps, PlaceNothing{}),
          steps * steps, all_lengths};
}

struct Cut {
  DeviceArray<Slice> slices;
  DeviceArray<int> rows;
  std::vector<int> first_slices;       // by group
  std::vector<Offset> entries_before;  // by group
};

Cut cut_into_slices(const Context& context, const RowOrder& order, int group_count, int per_slice) {
  const Offset* bucket_starts = order.buckets.starts.data();
  const Index classes = order.classes;
  const auto first_slices = allocate<int>(context, group_count + 1, kPurpose);
  int* firsts = first_slices.data();
  const auto count = static_cast<int>(counts_to_starts(
      context, "terrace::sparse::count_slices", group_count, firsts, KOKKOS_LAMBDA(int group) {
        const Offset size = bucket_starts[(group + 1) * classes] - bucket_starts[group * classes];
        return (size + per_slice - 1) / per_slice;
      }));
  const auto all_slices = allocate<Slice>(context, Index{count} + 1, kPurpose);
  const auto all_rows = allocate<int>(context, Index{count} * per_slice, kPurpose);
  // The sizes of all lower halves, then of all upper ones, and after that their starts.
  const List<Offset> all_starts(context, 2 * Index{count} + 1);
  Offset* starts = all_starts.data();
  int* rows = all_rows.data();
  const int* members = order.buckets.members.data();
  const HalfLengths* lengths = order.lengths.data();
  for_each_item(
      context, "terrace::sparse::cut_slices", {count, order.lengths.size()},
      KOKKOS_LAMBDA(int slice) {
        int group = 0;
        for (int range = group_count; range > 1; range -= range / 2) {
          group += select(firsts[group + range / 2] <= slice, range / 2, 0);
        }
        const Offset first =
            bucket_starts[group * classes] + Offset(slice - firsts[group]) * per_slice;
        const Offset end = bucket_starts[(group + 1) * classes];
        Index lower = 0;
        Index upper = 0;
        for (int lane = 0; lane < per_slice; ++lane) {
          const bool is_spare = first + lane >= end;
          const int i = members[is_spare ? first : first + lane];
          rows[Index{slice} * per_slice + lane] = is_spare ? -1 : i;
          lower = math::max<Index>(lower, lengths[i].lower);
          upper = math::max<Index>(upper, lengths[i].upper);
        }
        const auto padded = [&](Index length) {
          return (length * per_slice + kLanesPerSlice - 1) / kLanesPerSlice * kLanesPerSlice;
        };
        starts[slice] = padded(lower);
        starts[Index{count} + slice] = padded(upper);
      });
  counts_to_starts(
      context, "terrace::sparse::slice_starts", 2 * Index{count}, starts,
      KOKKOS_LAMBDA(Index half) { return starts[half]; });
  const auto entries_before = allocate<Offset>(context, group_count + 1, kPurpose);
  Slice* slices = all_slices.data();
  Offset* before = entries_before.data();
  for_each_item(
      context, "terrace::sparse::place_slices", {std::max(count, group_count) + 1, count},
      KOKKOS_LAMBDA(int n) {
        const Offset* upper_starts = starts + count;
        if (n <= count) slices[n] = {starts[n], upper_starts[n]};
        if (n <= group_count)
          before[n] = starts[firsts[n]] + upper_starts[firsts[n]] - upper_starts[0];
      });
  return {all_slices, all_rows, download(context, first_slices), download(context, entries_before)};
}

// Splits the slices of a range of groups evenly.
SweepPlan::Phase shared_phase(const GroupNumbers& numbers, const Cut& cut, int begin, int end) {
  const int threads = numbers.windows_per_part > 0 ? std::max(1, numbers.parts.count()) : 1;
  const int first = cut.first_slices[begin];
  const Index count = cut.first_slices[end] - first;
  SweepPlan::Phase phase{{},
                         static_cast<Index>(cut.entries_before[end] - cut.entries_before[begin])};
  for (int task = 0; task <= threads; ++task) {
    phase.bounds.push_back(first + static_cast<int>(count * task / threads));
  }
  return phase;
}

// One for each group that has rows.
std::vector<SweepPlan::Phase> colour_phases(const GroupNumbers& numbers, const Cut& cut, int first,
                                            int end) {
  std::vector<SweepPlan::Phase> phases;
  for (int group = first; group < end; ++group) {
    if (cut.first_slices[group] == cut.first_slices[group + 1]) continue;
    phases.push_back(shared_phase(numbers, cut, group, group + 1));
  }
  return phases;
}

SweepPlan::Phase own_rows_phase(const GroupNumbers& numbers, const Cut& cut) {
  SweepPlan::Phase phase =
      shared_phase(numbers, cut, numbers.first_of_part(0), numbers.first_shared());
  for (int part = 0; part < numbers.parts.count(); ++part) {
    phase.bounds[part] = cut.first_slices[numbers.first_of_part(part)];
  }
  return phase;
}

}  // namespace

SweepPlan::SweepPlan(const SparseMatrix& a, const unsigned char* kinship) {
  const Context& context = a.context();
  const Parts parts = Parts::for_threads(context, {a.rows(), a.entries() / 4});
  groups_ = colour_rows(a, parts).array();
  const int colours = count_colours(a, groups_.data());
  const bool has_threads = context.traversal() == Traversal::rows;
  // Long rows come with many colours, which would leave too few rows of each to fill slices.
  const bool has_long_rows = has_threads && (a.entries() >= Index{64} * a.rows() ||
                                             parts.length < Index{4} * kLanesPerSlice * colours);
  rows_per_slice_ = has_long_rows ? 1 : kLanesPerSlice;
  const GroupNumbers numbers{parts, has_threads ? ((parts.length - 1) >> kWindowShift) + 1 : 0,
                             has_long_rows ? 1 : colours, colours,
                             a.halo().is_empty() ? 0 : colours};
  const StiffRows stiff = choose_stiff_rows(a, kinship);
  const List<int> border_groups = number_border_groups(a, numbers, stiff, groups_.data());
  number_groups(a, numbers, stiff, groups_.data());
  ghost_borders_ = place_borders(a, border_groups, numbers, groups_.data());
  const Cut cut =
      cut_into_slices(context, order_rows(a, groups_.data(), numbers.count(), !has_long_rows),
                      numbers.count(), rows_per_slice_);
  slices_ = cut.slices;
  rows_ = cut.rows;
  const int first_own = numbers.first_of_part(0);
  phases_ = colour_phases(numbers, cut, numbers.first_shared(), numbers.first_stiff());
  if (numbers.first_shared() > first_own)
    phases_.insert(phases_.begin(), own_rows_phase(numbers, cut));
  stiff_phases_ = colour_phases(numbers, cut, numbers.first_stiff(), numbers.first_late());
  stiff_ = shared_phase(numbers, cut, numbers.first_stiff(), numbers.first_late());
  inner_ = shared_phase(numbers, cut, first_own, numbers.first_late());
  shared_ = shared_phase(numbers, cut, numbers.first_shared(), numbers.first_stiff());
  const Index early_places = Index{inner_.bounds.front()} * rows_per_slice_;
  const Index inner_places = Index{inner_.bounds.back()} * rows_per_slice_ - early_places;
  for (int border = 0; border < kBorders; ++border) {
    const int first = numbers.first_of_border(border);
    const int end = first + numbers.border_colours;
    borders_[border] = {colour_phases(numbers, cut, first, end),
                        shared_phase(numbers, cut, first, end), border == 0 ? 0 : inner_places};
  }
  has_stiff_borders_ =
      context.ranks().any(!borders_[2].phases.empty() || !borders_[3].phases.empty());
  padded_entries_ = static_cast<Index>(cut.entries_before.back());
  ghost_starts_ = allocate<Offset>(
      context, Index{slice_count()} * rows_per_slice_ - inner_places + 1, kPurpose);
  ghost_entries_ = count_ghost_entries(a, rows_.data(), early_places, inner_places, ghost_starts_);
  windows_ = {{}, numbers.windows_per_part, numbers.groups_per_window, first_own};
  for (int group = first_own; group <= numbers.first_shared(); group += numbers.groups_per_window) {
    windows_.bounds.push_back(cut.first_slices[group]);
  }
}

}  // namespace terrace
