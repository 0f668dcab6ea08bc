#include <algorithm>
#include <terrace/kernels/sparse/ghost_rows.hpp>
#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/library_kernels.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <utility>

namespace terrace {

using detail::Labels;

std::vector<MatrixEntry> entries_with_rows(const SparseMatrix& a,
                                           const std::vector<Index>& others) {
  const Communicator& ranks = a.context().ranks();
  std::vector<MatrixEntry> entries = entries_of(a);
  Parcels<Index> wanted;
  for (const Index row : others) wanted[a.row_ownership().owner(row)].push_back(row);
  Parcels<MatrixEntry> replies;
  for (const auto& [rank, rows] : ranks.deliver(wanted)) {
    for (const Index row : rows) {
      const auto [begin, end] = std::equal_range(
          entries.begin(), entries.end(), MatrixEntry{row, 0, 0},
          [](const MatrixEntry& m, const MatrixEntry& n) { return m.row < n.row; });
      replies[rank].insert(replies[rank].end(), begin, end);
    }
  }
  for (const auto& [rank, reply] : ranks.deliver(replies)) {
    entries.insert(entries.end(), reply.begin(), reply.end());
  }
  return entries;
}

SparseMatrix labelled_matrix(std::vector<MatrixEntry> entries, Labels& rows, Labels& columns) {
  for (MatrixEntry& entry : entries) {
    entry.row = rows.of(entry.row);
    entry.column = columns.of(entry.column);
  }
  const Context alone = rows.context().local();
  return from_entries(alone, Ownership(alone.ranks(), rows.size()),
                      Ownership(alone.ranks(), columns.size()), std::move(entries));
}

SparseMatrix product(const SparseMatrix& a, const SparseMatrix& b) {
  const auto local_product = [&](const SparseMatrix& right) {
    return detail::LibraryProduct(sorted_and_merged(a.local()), sorted_and_merged(right)).result();
  };
  if (a.context().ranks().is_alone()) return sorted_and_merged(local_product(b));
  // The two may count from different bases.
  const Index shift = b.row_ownership().base() - a.halo().ownership().base();
  std::vector<Index> ghosts = a.halo().ghosts();
  for (Index& ghost : ghosts) ghost += shift;
  std::vector<MatrixEntry> entries = entries_with_rows(b, ghosts);
  for (MatrixEntry& entry : entries) entry.row -= shift;
  Labels inner(a.halo());
  Labels columns(b.halo());
  const SparseMatrix own = local_product(labelled_matrix(std::move(entries), inner, columns));
  const Halo halo = columns.settle(const_cast<int*>(own.data().indices), own.entries());
  return sorted_and_merged({a.row_ownership(), halo, own.offsets(), own.indices(), own.values()});
}

}  // namespace terrace
