#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/structure.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "a rearranged matrix";

bool rises_in_every_row(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  return sum_over_items<1>(
             a.context(), "terrace::sparse::check_order", rows_of(a), KOKKOS_LAMBDA(int i) {
               int falls = 0;
               for (Offset n = rows.offsets[i] + 1; n < rows.offsets[i + 1]; ++n) {
                 falls += rows.indices[n] <= rows.indices[n - 1] ? 1 : 0;
               }
               return Sums<1>{{static_cast<double>(falls)}};
             })[0] == 0;
}

// Merges two matrices whose rows are sorted, though perhaps with repeats. The second, which may be
// the first again, adds only its pattern.
struct RowMerger {
  MatrixRows first, second;

  // Only counts if there is nowhere to write.
  KOKKOS_INLINE_FUNCTION int operator()(int i, int* indices, double* values) const {
    Offset m = first.offsets[i];
    Offset n = second.offsets[i];
    const Offset m_end = first.offsets[i + 1];
    const Offset n_end = second.offsets[i + 1];
    int count = 0;
    for (; m < m_end || n < n_end; ++count) {
      const bool from_first = n == n_end || (m < m_end && first.indices[m] < second.indices[n]);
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

SparseMatrix merged(const SparseMatrix& a, const SparseMatrix& pattern) {
  const Context& context = a.context();
  const RowMerger merge_row{a.data(), pattern.data()};
  const auto offsets = allocate<Offset>(context, Index{a.rows()} + 1, kPurpose);
  Offset* starts = offsets.data();
  for_each_item(
      context, "terrace::sparse::count_merged", rows_of(a),
      KOKKOS_LAMBDA(int i) { starts[i] = merge_row(i, nullptr, nullptr); });
  const Index entries = accumulate(
      context, "terrace::sparse::merged_starts", a.rows(), starts,
      KOKKOS_LAMBDA(int i) { return starts[i]; });
  const auto indices = allocate<int>(context, entries, kPurpose);
  const auto values = allocate<double>(context, entries, kPurpose);
  int* columns = indices.data();
  double* sums = values.data();
  for_each_item(
      context, "terrace::sparse::merge", rows_of(a),
      KOKKOS_LAMBDA(int i) { merge_row(i, columns + starts[i], sums + starts[i]); });
  context.fence();
  return {SparseMatrix::Unchecked{}, context, a.columns(), offsets, indices, values};
}

SparseMatrix sorted(const SparseMatrix& a) {
  const auto indices = allocate<int>(a.context(), a.entries(), kPurpose);
  const auto values = allocate<double>(a.context(), a.entries(), kPurpose);
  const MatrixRows rows = a.data();
  int* columns = indices.data();
  double* entries = values.data();
  for_each_item(
      a.context(), "terrace::sparse::sort_rows", rows_of(a), KOKKOS_LAMBDA(int i) {
        const Offset first = rows.offsets[i];
        for (Offset n = first; n < rows.offsets[i + 1]; ++n) {
          columns[n] = rows.indices[n];
          entries[n] = rows.values[n];
        }
        sort_pairs(columns + first, entries + first, rows.offsets[i + 1] - first);
      });
  return {SparseMatrix::Unchecked{}, a.context(), a.columns(), a.offsets(), indices, values};
}

}  // namespace

SparseMatrix transposed(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const auto values = allocate<double>(a.context(), a.entries(), kPurpose);
  double* out = values.data();
  const Groups columns = group_by_key(
      a.context(), rows_of(a), rows.offsets, rows.indices, a.columns(),
      KOKKOS_LAMBDA(Offset entry, Offset position) { out[position] = rows.values[entry]; });
  return {SparseMatrix::Unchecked{}, a.context(), a.rows(), columns.starts,
          columns.members,           values};
}

SparseMatrix sorted_and_merged(const SparseMatrix& a) {
  if (rises_in_every_row(a)) return a;
  const SparseMatrix in_order = sorted(a);
  return rises_in_every_row(in_order) ? in_order : merged(in_order, in_order);
}

SparseMatrix with_symmetric_pattern(const SparseMatrix& a) {
  require(a.rows() == a.columns(), "a ", a.rows(), " x ", a.columns(), " matrix is not square");
  return merged(sorted_and_merged(a), transposed(a));
}

bool have_same_pattern(const SparseMatrix& a, const SparseMatrix& b) {
  if (a.rows() != b.rows() || a.columns() != b.columns() || a.entries() != b.entries())
    return false;
  const MatrixRows first = a.data();
  const MatrixRows second = b.data();
  const char* label = "terrace::sparse::compare_patterns";
  const Index offset = first_where(
      a.context(), label, first.offsets == second.offsets ? 0 : a.rows(),
      KOKKOS_LAMBDA(Index i) { return first.offsets[i] != second.offsets[i]; });
  const Index entry = first_where(
      a.context(), label, first.indices == second.indices ? 0 : a.entries(),
      KOKKOS_LAMBDA(Index n) { return first.indices[n] != second.indices[n]; });
  return offset < 0 && entry < 0;
}

}  // namespace terrace
