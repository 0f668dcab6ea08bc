#include <algorithm>
#include <numeric>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <utility>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "a matrix from several ranks";

template <class View>
auto download_from(const Context& context, const View& view, Offset first) {
  return download(context, Kokkos::subview(view, std::make_pair(first, Offset{view.extent(0)})));
}

template <class Rows, class Columns>
std::vector<MatrixEntry> entries_from(const SparseMatrix& a, int first_row, const Rows& rows,
                                      const Columns& columns) {
  const auto offsets = download_from(a.context(), a.offsets(), first_row);
  const auto indices = download_from(a.context(), a.indices(), offsets[0]);
  const auto values = download_from(a.context(), a.values(), offsets[0]);
  std::vector<MatrixEntry> entries;
  entries.reserve(indices.size());
  for (int i = first_row; i < a.rows(); ++i) {
    while (offsets[0] + entries.size() < offsets[i - first_row + 1]) {
      entries.push_back(
          {rows.global(i), columns.global(indices[entries.size()]), values[entries.size()]});
    }
  }
  return entries;
}

// This rank's rows of all that the ranks give, as a local matrix whose columns are rising labels.
SparseMatrix deliver_rows(std::vector<MatrixEntry> entries, const Ownership& rows,
                          Labels& columns) {
  Parcels<MatrixEntry> parcels;
  for (const MatrixEntry& entry : entries) parcels[rows.owner(entry.row)].push_back(entry);
  entries = std::vector<MatrixEntry>();
  parcels = columns.context().ranks().deliver(parcels);
  std::vector<Offset> offsets(Offset{2} + rows.size());
  for (const auto& [rank, parcel] : parcels) {
    for (const MatrixEntry& entry : parcel) ++offsets[entry.row - rows.first() + 2];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<int> indices(offsets.back());
  std::vector<double> values(offsets.back());
  for (const auto& [rank, parcel] : std::exchange(parcels, {})) {
    for (const MatrixEntry& entry : parcel) {
      const Offset at = offsets[entry.row - rows.first() + 1]++;
      indices[at] = columns.of(entry.column);
      values[at] = entry.value;
    }
  }
  offsets.pop_back();
  return sorted_and_merged(
      SparseMatrix::from_host(columns.context().local(), columns.size(), offsets, indices, values));
}

// Adds any row to a sorted one, whose entries come first.
struct RowAdder {
  MatrixRows any, sorted;

  // Only counts if there is nowhere to write.
  KOKKOS_INLINE_FUNCTION Offset operator()(int i, int* indices, double* values) const {
    const int* columns = sorted.indices + sorted.offsets[i];
    const Offset length = sorted.offsets[i + 1] - sorted.offsets[i];
    if (indices == nullptr && length == 0) return any.offsets[i + 1] - any.offsets[i];
    for (Offset n = 0; indices != nullptr && n < length; ++n) {
      indices[n] = columns[n];
      values[n] = sorted.values[sorted.offsets[i] + n];
    }
    Offset count = length;
    for (Offset n = any.offsets[i]; n < any.offsets[i + 1]; ++n) {
      const Offset found = last_not_above(columns, length, any.indices[n]);
      const bool is_new = length == 0 || columns[found] != any.indices[n];
      const Offset at = is_new ? count++ : found;
      if (indices == nullptr) continue;
      indices[at] = any.indices[n];
      values[at] = any.values[n] + (is_new ? 0 : values[at]);
    }
    return count;
  }
};

}  // namespace

std::vector<MatrixEntry> entries_of(const SparseMatrix& a) {
  return entries_from(a, 0, Labels(a.context(), a.row_ownership()), a.halo());
}

SparseMatrix from_entries(const Context& context, const Ownership& rows, const Ownership& columns,
                          std::vector<MatrixEntry> entries) {
  return context.ranks().together([&] {
    for (const MatrixEntry& entry : entries) {
      require(entry.row >= rows.base() && entry.row - rows.base() < rows.total() &&
                  entry.column >= columns.base() && entry.column - columns.base() < columns.total(),
              "the entry in row ", entry.row, " and column ", entry.column, " lies outside a ",
              rows.total(), " x ", columns.total(), " matrix");
    }
    Labels labels(context, columns);
    const SparseMatrix own = deliver_rows(std::move(entries), rows, labels);
    const Halo halo = labels.settle(const_cast<int*>(own.data().indices), own.entries());
    return sorted_and_merged({rows, halo, own.offsets(), own.indices(), own.values()});
  });
}

SparseMatrix moved(const SparseMatrix& a, const Ownership& rows, const Ownership& columns) {
  const Ownership& old_rows = a.row_ownership();
  const Ownership& old_columns = a.halo().ownership();
  if (rows == old_rows && columns == old_columns) return a;
  return a.context().ranks().together([&] {
    std::vector<MatrixEntry> entries = entries_of(a);
    for (MatrixEntry& entry : entries) {
      entry.row += rows.base() - old_rows.base();
      entry.column += columns.base() - old_columns.base();
    }
    return from_entries(a.context(), rows, columns, std::move(entries));
  });
}

DeviceArray<const double> moved(const Context& context, const DeviceArray<const double>& values,
                                int width, const Ownership& from, const Ownership& to) {
  if (from == to) return values;
  const std::vector<double> own = download(context, values);
  Parcels<double> parcels;
  for (Index n = 0; n < from.size(); ++n) {
    std::vector<double>& parcel = parcels[to.owner(from.first() + n - from.base() + to.base())];
    parcel.insert(parcel.end(), own.begin() + n * width, own.begin() + (n + 1) * width);
  }
  std::vector<double> joined;
  for (const auto& [rank, parcel] : context.ranks().deliver(parcels)) {
    joined.insert(joined.end(), parcel.begin(), parcel.end());
  }
  return upload(context, "terrace::sparse::moved", joined);
}

SparseMatrix detail::sum_of_parts(const SparseMatrix& part, const Labels& rows, Labels columns) {
  const Context& context = rows.context();
  const SparseMatrix others =
      deliver_rows(entries_from(part, rows.own(), rows, columns), rows.ownership(), columns);
  const RowAdder add_row{part.data(), others.data()};
  const Items items{rows.own(), part.entries() + others.entries()};
  const auto offsets = allocate<Offset>(context, Index{rows.own()} + 1, kPurpose);
  Offset* starts = offsets.data();
  const Index entries = counts_to_starts(
      context, "terrace::sparse::count_sum", rows.own(), starts,
      KOKKOS_LAMBDA(int i) { return add_row(i, nullptr, nullptr); });
  const auto indices = allocate<int>(context, entries, kPurpose);
  const auto values = allocate<double>(context, entries, kPurpose);
  int* labels = indices.data();
  double* sums = values.data();
  for_each_item(
      context, "terrace::sparse::add_parts", items,
      KOKKOS_LAMBDA(int i) { add_row(i, labels + starts[i], sums + starts[i]); });
  context.fence();
  return {rows.ownership(), columns.settle(labels, entries), offsets, indices, values};
}

}  // namespace terrace
