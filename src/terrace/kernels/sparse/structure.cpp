#include <algorithm>
#include <iterator>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/labels.hpp>
#include <terrace/kernels/sparse/structure.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "a rearranged matrix";

bool rises_in_every_row(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const GlobalNumbers order = a.halo().numbers();
  return sum_over_items<1>(
             a.context().local(), "terrace::sparse::check_order", rows_of(a), KOKKOS_LAMBDA(int i) {
               int falls = 0;
               for (Offset n = rows.offsets[i] + 1; n < rows.offsets[i + 1]; ++n) {
                 falls += order.place(rows.indices[n]) <= order.place(rows.indices[n - 1]) ? 1 : 0;
               }
               return Sums<1>{{static_cast<double>(falls)}};
             })[0] == 0;
}

// Merges two matrices whose rows are sorted, though perhaps with repeats. The second, which may be
// the first again, adds only its pattern.
struct RowMerger {
  MatrixRows first, second;
  GlobalNumbers order;

  // Only counts if there is nowhere to write.
  KOKKOS_INLINE_FUNCTION int operator()(int i, int* indices, double* values) const {
    Offset m = first.offsets[i];
    Offset n = second.offsets[i];
    const Offset m_end = first.offsets[i + 1];
    const Offset n_end = second.offsets[i + 1];
    int count = 0;
    for (; m < m_end || n < n_end; ++count) {
      const bool from_first = n == n_end || (m < m_end && order.place(first.indices[m]) <
                                                              order.place(second.indices[n]));
      const int column = from_first ? first.indices[m] : second.indices[n];
      double sum = 0;
      for (; m < m_end && first.indices[m] == column; ++m) sum += first.values[m];
      while (n < n_end && second.indices[n] == column) ++n;
      if (indices == nullptr) continue;
      indices[count] = column;
      values[count] = sum;
    }
    return count;
  }
};

struct WithoutGhosts {
  MatrixRows a;
  int own;

  KOKKOS_INLINE_FUNCTION int operator()(int i, int* indices, double* values) const {
    int count = 0;
    for (Offset n = a.offsets[i]; n < a.offsets[i + 1]; ++n) {
      if (a.indices[n] >= own) continue;
      if (indices != nullptr) {
        indices[count] = a.indices[n];
        values[count] = a.values[n];
      }
      ++count;
    }
    return count;
  }
};

template <class MakeRow>
SparseMatrix remade(const SparseMatrix& a, const Halo& columns, const MakeRow& make_row) {
  const Context& context = a.context();
  const auto offsets = allocate<Offset>(context, Index{a.rows()} + 1, kPurpose);
  Offset* starts = offsets.data();
  for_each_item(
      context, "terrace::sparse::count_merged", rows_of(a),
      KOKKOS_LAMBDA(int i) { starts[i] = make_row(i, nullptr, nullptr); });
  // nvcc 12.8 fails if this is const.
  Index entries = counts_to_starts(
      context, "terrace::sparse::merged_starts", a.rows(), starts,
      KOKKOS_LAMBDA(int i) { return starts[i]; });
  const auto indices = allocate<int>(context, entries, kPurpose);
  const auto values = allocate<double>(context, entries, kPurpose);
  int* numbers = indices.data();
  double* sums = values.data();
  for_each_item(
      context, "terrace::sparse::merge", rows_of(a),
      KOKKOS_LAMBDA(int i) { make_row(i, numbers + starts[i], sums + starts[i]); });
  context.fence();
  return {a.row_ownership(), columns, offsets, indices, values};
}

SparseMatrix merged(const SparseMatrix& a, const SparseMatrix& pattern) {
  return remade(a, a.halo(), RowMerger{a.data(), pattern.data(), a.halo().numbers()});
}

// The Halo has all the matrix's ghosts.
SparseMatrix with_halo(const SparseMatrix& a, const Halo& halo) {
  if (a.halo().ghosts() == halo.ghosts()) {
    return {a.row_ownership(), halo, a.offsets(), a.indices(), a.values()};
  }
  return {a.row_ownership(), halo, a.offsets(), Labels(halo).translate(a.halo(), a.indices()),
          a.values()};
}

SparseMatrix sorted(const SparseMatrix& a) {
  const auto indices = allocate<int>(a.context(), a.entries(), kPurpose);
  const auto values = allocate<double>(a.context(), a.entries(), kPurpose);
  const MatrixRows rows = a.data();
  int* columns = indices.data();
  double* entries = values.data();
  const GlobalNumbers order = a.halo().numbers();
  for_each_item(
      a.context(), "terrace::sparse::sort_rows", rows_of(a), KOKKOS_LAMBDA(int i) {
        const Offset first = rows.offsets[i];
        for (Offset n = first; n < rows.offsets[i + 1]; ++n) {
          columns[n] = order.place(rows.indices[n]);
          entries[n] = rows.values[n];
        }
        sort_pairs(columns + first, entries + first, rows.offsets[i + 1] - first);
        for (Offset n = first; order.below > 0 && n < rows.offsets[i + 1]; ++n) {
          columns[n] = order.at_place(columns[n]);
        }
      });
  return {a.row_ownership(), a.halo(), a.offsets(), indices, values};
}

}  // namespace

SparseMatrix transposed(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const auto values = allocate<double>(a.context(), a.entries(), kPurpose);
  double* out = values.data();
  const Groups columns = group_by_key(
      a.context(), rows_of(a), rows.offsets, rows.indices, a.halo().size(),
      KOKKOS_LAMBDA(Offset entry, Offset position) { out[position] = rows.values[entry]; });
  const Halo own_rows(a.context(), a.row_ownership());
  if (a.context().ranks().is_alone()) {
    return {a.halo().ownership(), own_rows, columns.starts, columns.members, values};
  }
  const SparseMatrix part(SparseMatrix::Unchecked{}, a.context().local(), a.rows(), columns.starts,
                          columns.members, values);
  return sorted(sum_of_parts(part, Labels(a.halo()), Labels(own_rows)));
}

SparseMatrix sorted_and_merged(const SparseMatrix& a) {
  if (rises_in_every_row(a)) return a;
  const SparseMatrix in_order = sorted(a);
  return rises_in_every_row(in_order) ? in_order : merged(in_order, in_order);
}

SparseMatrix with_symmetric_pattern(const SparseMatrix& a) {
  require_square(a);
  const SparseMatrix mirror = transposed(a);
  std::vector<Index> ghosts;
  std::set_union(a.halo().ghosts().begin(), a.halo().ghosts().end(), mirror.halo().ghosts().begin(),
                 mirror.halo().ghosts().end(), std::back_inserter(ghosts));
  const Halo halo(a.context(), a.row_ownership(), std::move(ghosts));
  return merged(with_halo(sorted_and_merged(a), halo), with_halo(mirror, halo));
}

SparseMatrix own_block(const SparseMatrix& a) {
  SparseMatrix all = a.local();
  if (a.halo().ghost_count() == 0) return all;
  return remade(all, Halo(all.context(), Ownership(all.context().ranks(), a.columns())),
                WithoutGhosts{a.data(), a.columns()});
}

bool have_same_pattern(const SparseMatrix& a, const SparseMatrix& b) {
  const Communicator& ranks = a.context().ranks();
  if (ranks.any(a.rows() != b.rows() || a.columns() != b.columns() || a.entries() != b.entries() ||
                a.halo().ghosts() != b.halo().ghosts())) {
    return false;
  }
  const MatrixRows first = a.data();
  const MatrixRows second = b.data();
  const char* label = "terrace::sparse::compare_patterns";
  const Index offset = first_where(
      a.context(), label, first.offsets == second.offsets ? 0 : a.rows(),
      KOKKOS_LAMBDA(Index i) { return first.offsets[i] != second.offsets[i]; });
  const Index entry = first_where(
      a.context(), label, first.indices == second.indices ? 0 : a.entries(),
      KOKKOS_LAMBDA(Index n) { return first.indices[n] != second.indices[n]; });
  return !ranks.any(offset >= 0 || entry >= 0);
}

}  // namespace terrace
