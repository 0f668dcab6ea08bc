#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/scaling.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

using namespace detail;

Vector<double> equilibrating_diagonal(const SparseMatrix& a) {
  constexpr int kPasses = 10;
  Vector<double> roots = zeros_like(a);
  Vector<double> next = zeros_like(a);
  fill(roots, 1);
  const MatrixRows rows = a.data();
  for (int pass = 1; pass <= kPasses; ++pass) {
    const double* in = roots.data();
    const double* ghosts = ghost_values(a.halo(), in);
    const int own = a.columns();
    double* out = next.data();
    for_each_item(
        a.context(), "terrace::sparse::equilibrate", rows_of(a), KOKKOS_LAMBDA(int i) {
          // Relative to the largest, so that no square overflows.
          double largest = 0;
          double squares = 0;
          for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
            const int j = rows.indices[n];
            const double size = math::abs(rows.values[n]) / (j < own ? in[j] : ghosts[j - own]);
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

Vector<double> diagonal_divisors(const SparseMatrix& a, bool signs_only) {
  Vector<double> divisors = diagonal(a);
  double* out = divisors.data();
  for_each_item(
      a.context(), "terrace::sparse::diagonal_divisors", {a.rows(), a.rows()},
      KOKKOS_LAMBDA(int i) {
        if (signs_only || out[i] == 0) out[i] = out[i] < 0 ? -1 : 1;
      });
  return divisors;
}

SparseMatrix divide_rows(const SparseMatrix& a, const Vector<double>& divisors) {
  require_alike("divide_rows", a, divisors);
  const auto values = allocate<double>(a.context(), a.entries(), "a scaled matrix");
  const MatrixRows rows = a.data();
  const double* divisor = divisors.data();
  double* out = values.data();
  for_each_item(
      a.context(), "terrace::sparse::divide_rows", rows_of(a), KOKKOS_LAMBDA(int i) {
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n)
          out[n] = rows.values[n] / divisor[i];
      });
  return a.with_values(values);
}

}  // namespace terrace
