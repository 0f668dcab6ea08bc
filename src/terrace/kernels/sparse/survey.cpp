#include <cmath>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/survey.hpp>

namespace terrace {
namespace {

using namespace detail;

// A whole number below 2^23 in size that changes its sign when i and j swap.
KOKKOS_FORCEINLINE_FUNCTION int skew_weight(Index i, Index j) {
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

}  // namespace

MatrixSurvey survey(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const GlobalNumbers global = a.halo().numbers();
  const Sums<10> sums = sum_over_items<10>(
      a.context(), "terrace::sparse::survey", rows_of(a), KOKKOS_LAMBDA(int i) {
        double skew = 0;
        double magnitude = 0;
        double diagonal = 0;
        Index pattern = 0;
        int falls = 0;
        Index previous = -1;
        prefetch_rows_after(rows, rows.offsets[i]);
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const Index j = global(rows.indices[n]);
          const double value = rows.values[n];
          const int weight = skew_weight(global.first + i, j);
          const double on_diagonal = value * static_cast<double>(rows.indices[n] == i);
          skew += weight / kLargestWeight * value;
          magnitude += math::abs(value - on_diagonal);
          diagonal += on_diagonal;
          pattern += weight;
          falls += j <= previous ? 1 : 0;
          previous = j;
        }
        const double is_coupled = magnitude > 0 ? 1 : 0;
        // Zero times NaN or infinity has made the diagonal NaN.
        return Sums<10>{{0 * diagonal, static_cast<double>(falls), static_cast<double>(pattern),
                         skew, magnitude, diagonal > 0 ? is_coupled : 0,
                         diagonal < 0 ? is_coupled : 0, diagonal == 0 ? is_coupled : 0,
                         diagonal != 0 ? 1 - is_coupled : 0, magnitude > 0 ? 1 / magnitude : 0}};
      });
  const double coupled = sums[5] + sums[6] + sums[7];
  return {sums[0] == 0,
          sums[1] == 0,
          sums[2] == 0,
          cancels(sums[3], sums[4], a.global_entries()),
          static_cast<Index>(sums[5]),
          static_cast<Index>(sums[6]),
          static_cast<Index>(sums[7]),
          static_cast<Index>(sums[8]),
          !(sums[4] * sums[9] <= 30 * coupled * coupled)};
}

Index first_non_finite_row(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const Index own = first_where(
      a.context(), "terrace::sparse::find_non_finite", a.rows(), KOKKOS_LAMBDA(Index i) {
        double zero = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) zero += 0 * rows.values[n];
        return zero != 0;
      });
  const Ownership& owners = a.row_ownership();
  const Index end = owners.base() + owners.total();
  const auto rows_left = static_cast<Index>(
      a.context().ranks().maximum(own < 0 ? 0 : static_cast<double>(end - owners.first() - own)));
  return rows_left > 0 ? end - rows_left : -1;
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

bool is_symmetric_in_detail(const SparseMatrix& a) {
  const MatrixRows rows = a.data();
  const List<double> all_scales(a.context(), a.halo().size());
  double* scales = all_scales.data();
  for_each_item(
      a.context(), "terrace::sparse::row_scales", rows_of(a), KOKKOS_LAMBDA(int i) {
        double all = 0;
        double others = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          all += math::abs(rows.values[n]);
          others += kept_if(rows.indices[n] != i, math::abs(rows.values[n]));
        }
        scales[i] = others > 0 ? 1 / math::sqrt(all) : all > 0 ? 0 : -1;
      });
  fill_ghosts(a.halo(), scales);
  const GlobalNumbers global = a.halo().numbers();
  const Sums<2> sums = sum_over_items<2>(
      a.context(), "terrace::sparse::survey_symmetry", rows_of(a), KOKKOS_LAMBDA(int i) {
        Sums<2> row{};
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const int j = rows.indices[n];
          // A column whose row is empty has no scale of its own.
          const double value =
              kept_if(j != i, scales[i] * rows.values[n] * (scales[j] < 0 ? scales[i] : scales[j]));
          row.values[0] += skew_weight(global(i), global(j)) / kLargestWeight * value;
          row.values[1] += math::abs(value);
        }
        return row;
      });
  return cancels(sums[0], sums[1], a.global_entries());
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

}  // namespace terrace
