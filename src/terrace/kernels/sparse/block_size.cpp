#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/block_size.hpp>
#include <terrace/kernels/sparse/launch.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr int kLargestSize = 6;

// Rows whose columns are counted through all ranks, from 0.
struct CountedRows : MatrixRows {
  GlobalNumbers numbers;
  Index base;

  KOKKOS_INLINE_FUNCTION Index column(Offset n) const { return numbers(indices[n]) - base; }
};

// Whether the first and last rows of a node share most of the nodes that they reach.
KOKKOS_INLINE_FUNCTION bool rows_agree(const CountedRows& a, int node, int size) {
  Offset m = a.offsets[Index{node} * size];
  Offset n = a.offsets[node * size + size - 1];
  const Offset m_end = a.offsets[node * size + 1];
  const Offset n_end = a.offsets[node * size + size];
  int either = 0;
  int both = 0;
  for (; m < m_end || n < n_end; ++either) {
    const bool from_first = n == n_end || (m < m_end && a.column(m) < a.column(n));
    const Index reached = (from_first ? a.column(m) : a.column(n)) / size;
    const Offset m_start = m;
    const Offset n_start = n;
    while (m < m_end && a.column(m) / size == reached) ++m;
    while (n < n_end && a.column(n) / size == reached) ++n;
    both += m > m_start && n > n_start ? 1 : 0;
  }
  return 5 * both >= 4 * either;
}

// Whether a row annihilates a constant in each component, as forces do a translation, and links
// different components of different nodes. Fields that meet only within nodes are better coarsened
// each in its own way.
KOKKOS_INLINE_FUNCTION bool is_of_a_vector_field(const CountedRows& a, int i, int size) {
  double sums[kLargestSize] = {};
  const Index row = a.numbers(i) - a.base;
  double all = 0;
  double across = 0;
  for (Offset n = a.offsets[i]; n < a.offsets[i + 1]; ++n) {
    const Index j = a.column(n);
    sums[j % size] += a.values[n];
    all += math::abs(a.values[n]);
    across += j / size != row / size && j % size != row % size ? math::abs(a.values[n]) : 0;
  }
  double imbalance = 0;
  for (const double sum : sums) imbalance += math::abs(sum);
  return imbalance < 0.05 * all && across > 0.02 * all;
}

}  // namespace

int likely_block_size(const SparseMatrix& a) {
  constexpr int kSamples = 256;
  const Index base = a.row_ownership().base();
  const CountedRows rows{a.data(), a.halo().numbers(), base};
  const Index count = a.global_rows();
  const Index entries = a.global_entries();
  for (int size = kLargestSize; size > 1; --size) {
    // Rows that stay within their node agree whatever the size.
    if (entries <= count * 2 * size || a.context().ranks().any(a.rows() % size != 0)) continue;
    const Sums<2> votes = sum_over_items<2>(
        a.context(), "terrace::sparse::sample_blocks", {kSamples, 0}, KOKKOS_LAMBDA(int sample) {
          const Index row =
              base + scrambled(sample) * ((count >> 32) + 1) % count - rows.numbers.first;
          if (row < 0 || row >= rows.numbers.own) return Sums<2>{};
          const auto i = static_cast<int>(row);
          return Sums<2>{{rows_agree(rows, i / size, size) ? 1.0 : 0.0,
                          is_of_a_vector_field(rows, i, size) ? 1.0 : 0.0}};
        });
    // Rows near a boundary, and those of a shell's angles, are not balanced.
    if (votes[0] >= 0.8 * kSamples && votes[1] >= 0.25 * kSamples) return size;
  }
  return 1;
}

}  // namespace terrace
