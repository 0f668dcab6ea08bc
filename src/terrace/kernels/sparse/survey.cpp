#include <cmath>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/survey.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using namespace detail;

// A whole number below 2^23 in size that changes its sign when i and j swap.
KOKKOS_FORCEINLINE_FUNCTION int skew_weight(int i, int j) {
  const auto low = static_cast<unsigned>(math::min(i, j));
  const auto high = static_cast<unsigned>(math::max(i, j));
  const unsigned mixed = low * 0x9E3779B1U + high * 0x45D9F3B5U;
  const auto size = static_cast<int>(((mixed ^ (mixed >> 15)) * 0x2C1B3C6DU) >> 9);
  return size * (static_cast<int>(i < j) - static_cast<int>(j < i));
}

constexpr double kLargestWeight = 1 << 23;

// Independent errors in `entries` terms add up to a sum's magnitude over the root of their number.
bool cancels(double skew_sum, double magnitude, Index entries) {
  return std::abs(skew_sum) * std::sqrt(static_cast<double>(entries)) <= 1e-8 * magnitude;
}

// Whether the first and last rows of a node share most of the nodes that they reach.
KOKKOS_INLINE_FUNCTION bool rows_agree(const MatrixRows& a, int node, int size) {
  Offset m = a.offsets[node * size];
  Offset n = a.offsets[node * size + size - 1];
  const Offset m_end = a.offsets[node * size + 1];
  const Offset n_end = a.offsets[node * size + size];
  int either = 0;
  int both = 0;
  for (; m < m_end || n < n_end; ++either) {
    const bool from_first = n == n_end || (m < m_end && a.indices[m] < a.indices[n]);
    const int reached = (from_first ? a.indices[m] : a.indices[n]) / size;
    const Offset m_start = m;
    const Offset n_start = n;
    while (m < m_end && a.indices[m] / size == reached) ++m;
    while (n < n_end && a.indices[n] / size == reached) ++n;
    both += m > m_start && n > n_start ? 1 : 0;
  }
  return 5 * both >= 4 * either;
}

}  // namespace

MatrixSurvey survey(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const Sums<9> sums = sum_over_items<9>(
      a.context(), "terrace::sparse::survey", rows_of(a), KOKKOS_LAMBDA(int i) {
        double skew = 0;
        double magnitude = 0;
        double diagonal = 0;
        Index pattern = 0;
        int falls = 0;
        int previous = -1;
        prefetch_rows_after(rows, rows.offsets[i]);
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const int j = rows.indices[n];
          const double value = rows.values[n];
          const int weight = skew_weight(i, j);
          const double on_diagonal = value * static_cast<double>(j == i);
          skew += weight / kLargestWeight * value;
          magnitude += math::abs(value - on_diagonal);
          diagonal += on_diagonal;
          pattern += weight;
          falls += j <= previous ? 1 : 0;
          previous = j;
        }
        const double is_coupled = magnitude > 0 ? 1 : 0;
        // Zero times NaN or infinity has made the diagonal NaN.
        return Sums<9>{{0 * diagonal, static_cast<double>(falls), static_cast<double>(pattern),
                        skew, magnitude, diagonal > 0 ? is_coupled : 0,
                        diagonal < 0 ? is_coupled : 0, diagonal == 0 ? is_coupled : 0,
                        diagonal != 0 ? 1 - is_coupled : 0}};
      });
  return {sums[0] == 0,
          sums[1] == 0,
          sums[2] == 0,
          cancels(sums[3], sums[4], a.entries()),
          static_cast<Index>(sums[5]),
          static_cast<Index>(sums[6]),
          static_cast<Index>(sums[7]),
          static_cast<Index>(sums[8])};
}

Index first_non_finite_row(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  return first_where(
      a.context(), "terrace::sparse::find_non_finite", a.rows(), KOKKOS_LAMBDA(Index i) {
        double zero = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) zero += 0 * rows.values[n];
        return zero != 0;
      });
}

Vector<double> lone_diagonal(const SparseMatrix& a) {
  Vector<double> result = zeros_like(a);
  const MatrixRows rows = a.data();
  double* out = result.data();
  for_each_item(
      a.context(), "terrace::sparse::lone_diagonal", rows_of(a), KOKKOS_LAMBDA(int i) {
        double diagonal = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          if (rows.indices[n] == i) {
            diagonal += rows.values[n];
          } else if (rows.values[n] != 0) {
            return;
          }
        }
        out[i] = diagonal;
      });
  return result;
}

bool is_symmetric_without(const SparseMatrix& a, const Vector<double>& lone_diagonal) {
  const MatrixRows rows = a.data();
  const double* lone = lone_diagonal.data();
  const Sums<2> sums = sum_over_items<2>(
      a.context(), "terrace::sparse::survey_symmetry", rows_of(a), KOKKOS_LAMBDA(int i) {
        Sums<2> row{};
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const int j = rows.indices[n];
          const double value = lone[j] != 0 || j == i ? 0 : rows.values[n];
          row.values[0] += skew_weight(i, j) / kLargestWeight * value;
          row.values[1] += math::abs(value);
        }
        return row;
      });
  return cancels(sums[0], sums[1], a.entries());
}

void solve_lone_rows(const Vector<double>& lone_diagonal, const Vector<double>& b,
                     Vector<double>& x) {
  require_alike("solve_lone_rows", lone_diagonal, b, x);
  const double* lone = lone_diagonal.data();
  const double* right = b.data();
  double* out = x.data();
  for_each_item(
      x.context(), "terrace::sparse::solve_lone_rows", {static_cast<int>(x.size()), x.size()},
      KOKKOS_LAMBDA(int i) {
        if (lone[i] != 0) out[i] = right[i] / lone[i];
      });
}

Vector<double> equilibrating_diagonal(const SparseMatrix& a) {
  constexpr int kPasses = 10;
  Vector<double> roots = zeros_like(a);
  Vector<double> next = zeros_like(a);
  fill(roots, 1);
  const MatrixRows rows = a.data();
  for (int pass = 1; pass <= kPasses; ++pass) {
    const double* in = roots.data();
    double* out = next.data();
    for_each_item(
        a.context(), "terrace::sparse::equilibrate", rows_of(a), KOKKOS_LAMBDA(int i) {
          // Relative to the largest, so that no square overflows.
          double largest = 0;
          double squares = 0;
          for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
            const double size = math::abs(rows.values[n]) / in[rows.indices[n]];
            const double ratio = size > 0 ? math::min(size, largest) / math::max(size, largest) : 0;
            squares = size > largest ? 1 + squares * ratio * ratio : squares + ratio * ratio;
            largest = math::max(size, largest);
          }
          const double square = largest > 0 ? in[i] * largest * math::sqrt(squares) : 1;
          out[i] = pass == kPasses ? square : math::sqrt(square);
        });
    std::swap(roots, next);
  }
  a.context().fence();
  return roots;
}

int likely_block_size(const SparseMatrix& a) {
  constexpr int kSamples = 256;
  const MatrixRows rows = a.data();
  for (const int size : {6, 5, 4, 3, 2}) {
    const int nodes = a.rows() / size;
    // Rows that stay within their node agree whatever the size.
    if (a.rows() % size != 0 || a.entries() <= Index{a.rows()} * 2 * size) continue;
    const double agreeing = sum_over_items<1>(
        a.context(), "terrace::sparse::sample_blocks", {kSamples, 0}, KOKKOS_LAMBDA(int sample) {
          const auto node = static_cast<int>(scrambled(sample) % nodes);
          return Sums<1>{{rows_agree(rows, node, size) ? 1.0 : 0.0}};
        })[0];
    if (agreeing >= 0.8 * kSamples) return size;
  }
  return 1;
}

}  // namespace terrace
