#include <algorithm>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/kernels/upload.hpp>
#include <utility>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "the columns of a matrix";

void check_sizes(int columns, Offset offsets, Offset indices, Offset values) {
  require(offsets > 0, "a sparse matrix needs one more offset than it has rows");
  require(offsets <= Offset{kMaxExtent} + 1 && columns >= 0 && columns <= kMaxExtent,
          "a sparse matrix may have 0 to ", kMaxExtent, " rows and columns, not ", offsets - 1,
          " and ", columns);
  require(values == indices, "a sparse matrix with ", indices,
          " indices needs as many values, not ", values);
}

void check_offsets(const Context& context, const SparseMatrix::Offsets& all, Offset entries) {
  const Offset* offsets = all.data();
  const auto last = static_cast<Index>(all.extent(0)) - 1;
  const Index disorder = first_where(
      context, "terrace::sparse::check_offsets", last + 1, KOKKOS_LAMBDA(Index i) {
        return (i == 0 && offsets[0] != 0) ||
               (i < last ? offsets[i] > offsets[i + 1] : offsets[i] != entries);
      });
  require(disorder < 0, "the offsets of a sparse matrix must rise from 0 to its ", entries,
          " entries, but offset ", disorder, " does not fit");
}

void check_pattern(const SparseMatrix& a) {
  check_offsets(a.context(), a.offsets(), a.entries());
  const int* indices = a.data().indices;
  const auto columns = static_cast<unsigned>(a.columns());
  const Index stray = first_where(
      a.context(), "terrace::sparse::check_indices", a.entries(),
      KOKKOS_LAMBDA(Index n) { return static_cast<unsigned>(indices[n]) >= columns; });
  require(stray < 0, "entry ", stray, " of a sparse matrix lies outside its ", columns,
          " columns, which are counted from 0");
}

void check_columns(const Context& context, const Ownership& rows, const Ownership& columns,
                   const SparseMatrix::Offsets& offsets, const DeviceArray<const Index>& numbers) {
  const Index* indices = numbers.data();
  const Index base = columns.base();
  const Index end = base + columns.total();
  const Index stray = first_where(
      context, "terrace::sparse::check_indices", static_cast<Index>(numbers.extent(0)),
      KOKKOS_LAMBDA(Index n) { return indices[n] < base || indices[n] >= end; });
  if (stray < 0) return;
  const std::vector<Offset> starts = download(context, offsets);
  const Offset row = last_not_above(starts.data(), starts.size(), static_cast<Offset>(stray));
  throw Error(join_text("row ", rows.first() + static_cast<Index>(row),
                        " of a sparse matrix has an entry in column ",
                        download(context, numbers)[stray], ", outside its ", columns.total(),
                        " columns, which are counted from ", base));
}

// The numbers n below `count` for which `holds(n)`.
template <class Number, class Predicate>
DeviceArray<Number> list_where(const Context& context, Index count, const Predicate& holds) {
  constexpr Index kRun = 64;
  const auto runs = static_cast<int>((count + kRun - 1) / kRun);
  const List<Index> all_starts(context, Index{runs} + 1);
  Index* starts = all_starts.data();
  const Index total = counts_to_starts(
      context, "terrace::sparse::count_where", runs, starts, KOKKOS_LAMBDA(Index run) {
        int found = 0;
        for (Index n = run * kRun; n < (run + 1) * kRun && n < count; ++n)
          found += holds(n) ? 1 : 0;
        return found;
      });
  auto list = allocate<Number>(context, total, kPurpose);
  Number* out = list.data();
  for_each_item(
      context, "terrace::sparse::list_where", {runs, total + runs}, KOKKOS_LAMBDA(int run) {
        for (Index n = run * kRun, at = starts[run]; at < starts[run + 1]; ++n) {
          if (holds(n)) out[at++] = static_cast<Number>(n);
        }
      });
  context.fence();
  return list;
}

std::vector<Index> find_ghosts(const Context& context, const Ownership& columns,
                               const DeviceArray<const Index>& numbers) {
  if (context.ranks().is_alone()) return {};
  const Index* indices = numbers.data();
  const Index first = columns.first();
  const Index end = first + columns.size();
  const auto all_found = list_where<Index>(
      context, static_cast<Index>(numbers.extent(0)),
      KOKKOS_LAMBDA(Index n) { return indices[n] < first || indices[n] >= end; });
  Index* found = all_found.data();
  Kokkos::parallel_for(
      "terrace::sparse::find_ghosts",
      ThreadPolicy(context.space(), 0, static_cast<Index>(all_found.extent(0))),
      KOKKOS_LAMBDA(std::int64_t n) { found[n] = indices[found[n]]; });
  std::vector<Index> ghosts = download(context, all_found);
  std::sort(ghosts.begin(), ghosts.end());
  return {ghosts.begin(), std::unique(ghosts.begin(), ghosts.end())};
}

SparseMatrix::Indices local_numbers(const Halo& halo, const DeviceArray<const Index>& numbers) {
  const auto count = static_cast<Index>(numbers.extent(0));
  const auto indices = allocate<int>(halo.context(), count, kPurpose);
  const GlobalNumbers known = halo.numbers();
  const Offset ghosts = halo.ghost_count();
  const Index* in = numbers.data();
  int* out = indices.data();
  Kokkos::parallel_for(
      "terrace::sparse::local_numbers", ThreadPolicy(halo.context().space(), 0, count),
      KOKKOS_LAMBDA(std::int64_t n) {
        const Index own = in[n] - known.first;
        out[n] = own >= 0 && own < known.own
                     ? static_cast<int>(own)
                     : known.own + static_cast<int>(last_not_above(known.ghosts, ghosts, in[n]));
      });
  halo.context().fence();
  return indices;
}

Seam find_seam(const Halo& halo, const Offset* offsets, int rows, const int* indices,
               Offset entries) {
  constexpr Offset kLongestRun = 8;
  const auto all_flags = allocate<bool>(halo.context(), rows, kPurpose);
  bool* flags = all_flags.data();
  const int own = halo.own();
  const Parts parts = Parts::for_threads(halo.context(), {rows, static_cast<Index>(entries)});
  for_each_item(
      halo.context(), "terrace::sparse::find_seam", {parts.count(), static_cast<Index>(entries)},
      KOKKOS_LAMBDA(int part) {
        const Offset last = offsets[parts.end(part)] + kLongestRun;
        const Offset end = last < entries ? last : entries;
        Offset ghost = 0;
        for (int i = parts.begin(part); i < parts.end(part); ++i) {
          if (ghost <= offsets[i]) {
            ghost = offsets[i];
            while (ghost < end && indices[ghost] < own) ++ghost;
          }
          flags[i] = ghost < end && ghost < offsets[i + 1] + kLongestRun;
        }
      });
  Seam seam;
  seam.holds = all_flags;
  seam.rows = list_where<int>(
      halo.context(), rows, KOKKOS_LAMBDA(Index i) { return flags[i]; });
  return seam;
}

SparseMatrix on_diagonal(const Context& context, int columns, SparseMatrix::Offsets offsets,
                         SparseMatrix::Indices indices, SparseMatrix::Values values) {
  check_sizes(columns, offsets.extent(0), indices.extent(0), values.extent(0));
  const Ownership rows(context.ranks(), static_cast<int>(offsets.extent(0)) - 1);
  return {rows, Halo(context, Ownership(context.ranks(), columns)), std::move(offsets),
          std::move(indices), std::move(values)};
}

}  // namespace

Seam::Seam(const Halo& halo, const DeviceArray<const Offset>& offsets,
           const DeviceArray<const int>& indices) {
  if (halo.ghost_count() == 0) return;
  *this = find_seam(halo, offsets.data(), static_cast<int>(offsets.extent(0)) - 1, indices.data(),
                    indices.extent(0));
}

SparseMatrix::SparseMatrix(Ownership rows, Halo columns, Offsets offsets, Indices indices,
                           Values values)
    : row_ownership_(std::move(rows)),
      halo_(std::move(columns)),
      offsets_(std::move(offsets)),
      indices_(std::move(indices)),
      values_(std::move(values)),
      seam_(halo_, offsets_, indices_) {}

SparseMatrix::SparseMatrix(Unchecked /*unused*/, const Context& context, int columns,
                           Offsets offsets, Indices indices, Values values)
    : SparseMatrix(on_diagonal(context, columns, std::move(offsets), std::move(indices),
                               std::move(values))) {}

SparseMatrix::SparseMatrix(const Context& context, int columns, Offsets offsets, Indices indices,
                           Values values)
    : SparseMatrix(context.ranks().together([&] {
        SparseMatrix a = on_diagonal(context, columns, std::move(offsets), std::move(indices),
                                     std::move(values));
        check_pattern(a);
        return a;
      })) {}

SparseMatrix SparseMatrix::from_global(const Context& context, int columns, Offsets offsets,
                                       const DeviceArray<const Index>& indices, Values values,
                                       Index base) {
  return context.ranks().together([&] {
    check_sizes(columns, offsets.extent(0), indices.extent(0), values.extent(0));
    require(base >= 0, "global numbers cannot begin at ", base);
    check_offsets(context, offsets, indices.extent(0));
    const Ownership rows(context.ranks(), static_cast<int>(offsets.extent(0)) - 1, base);
    const Ownership owners(context.ranks(), columns, base);
    check_columns(context, rows, owners, offsets, indices);
    const Halo halo(context, owners, find_ghosts(context, owners, indices));
    return SparseMatrix(rows, halo, std::move(offsets), local_numbers(halo, indices),
                        std::move(values));
  });
}

SparseMatrix SparseMatrix::from_global_host(const Context& context, int columns,
                                            const std::vector<Offset>& offsets,
                                            const std::vector<Index>& indices,
                                            const std::vector<double>& values, Index base) {
  return context.ranks().together([&] {
    using Numbers = DeviceArray<const Index>;
    const Numbers numbers = kRunsOnHost
                                ? Numbers(indices.data(), indices.size())
                                : Numbers(upload(context, "terrace::sparse::indices", indices));
    return from_global(context, columns, upload(context, "terrace::sparse::offsets", offsets),
                       numbers, upload(context, "terrace::sparse::values", values), base);
  });
}

SparseMatrix SparseMatrix::from_host(const Context& context, int columns,
                                     const std::vector<Offset>& offsets,
                                     const std::vector<int>& indices,
                                     const std::vector<double>& values) {
  return context.ranks().together([&]() -> SparseMatrix {
    return {context, columns, upload(context, "terrace::sparse::offsets", offsets),
            upload(context, "terrace::sparse::indices", indices),
            upload(context, "terrace::sparse::values", values)};
  });
}

SparseMatrix SparseMatrix::with_values(Values values) const {
  check_sizes(columns(), offsets_.extent(0), indices_.extent(0), values.extent(0));
  SparseMatrix other = *this;
  other.values_ = std::move(values);
  return other;
}

SparseMatrix SparseMatrix::local() const {
  if (context().ranks().is_alone()) return *this;
  const Context alone = context().local();
  return {Ownership(alone.ranks(), rows()), Halo(alone, Ownership(alone.ranks(), halo_.size())),
          offsets_, indices_, values_};
}

Index SparseMatrix::global_entries() const {
  return static_cast<Index>(context().ranks().sum(static_cast<double>(entries())));
}

void require_square(const SparseMatrix& a) {
  require(a.global_rows() == a.global_columns(), "the matrix must be square, not ", a.global_rows(),
          " x ", a.global_columns());
  require(a.row_ownership() == a.halo().ownership(),
          "each rank must own as many columns of a square matrix as it has rows");
}

template <class Integer>
SparseMatrix::Offsets SparseMatrix::widened(const Context& context,
                                            const DeviceArray<const Integer>& offsets) {
  const auto wide = allocate<Offset>(context, offsets.extent(0), "the offsets of a matrix");
  Kokkos::deep_copy(context.space(), wide, offsets);
  return wide;
}

template SparseMatrix::Offsets SparseMatrix::widened(const Context&, const DeviceArray<const int>&);
template SparseMatrix::Offsets SparseMatrix::widened(const Context&,
                                                     const DeviceArray<const unsigned>&);
template SparseMatrix::Offsets SparseMatrix::widened(const Context&,
                                                     const DeviceArray<const long>&);
template SparseMatrix::Offsets SparseMatrix::widened(const Context&,
                                                     const DeviceArray<const long long>&);

}  // namespace terrace
