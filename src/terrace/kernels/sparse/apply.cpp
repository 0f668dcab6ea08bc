#include <limits>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/library_kernels.hpp>
#include <terrace/kernels/sparse/quad.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using detail::for_each_item;
using detail::rows_of;
using detail::sum_over_items;
using detail::Sums;

template <class T>
void require_fit(const char* operation, const SparseMatrix& a, const Vector<double>& x,
                 const Vector<T>& y) {
  require(x.layout() == a.column_layout() && y.layout() == a.layout(), operation, ": a ", a.rows(),
          " x ", a.columns(), " matrix cannot map ", x.layout(), " to ", y.layout());
  require_alike(operation, a, y);
  require(x.context() == a.context(), operation, ": the operands belong to different Contexts");
  if (x.size() > 0) require_distinct(operation, x, y);
}

// GPU threads that take a row each would not read neighbouring entries.
bool uses_library(const SparseMatrix& a) { return a.context().traversal() == Traversal::points; }

struct RowProducts {
  MatrixRows a;
  Offset entries;

  explicit RowProducts(const SparseMatrix& a) : a(a.data()), entries(a.entries()) {}

  KOKKOS_FORCEINLINE_FUNCTION double operator()(int i, const double* x) const {
    return detail::row_times<8>(a.offsets, a.indices, a.values, entries, i, x);
  }
};

// r = factor (b - r); returns r·r.
double subtract_from(const Vector<double>& b, double factor, Vector<double>& r) {
  const double* right = b.data();
  double* out = r.data();
  return sum_over_items<1>(
      r.context(), "terrace::sparse::finish_residual", {static_cast<int>(r.size()), r.size()},
      KOKKOS_LAMBDA(int i) {
        out[i] = factor * (right[i] - out[i]);
        return Sums<1>{{out[i] * out[i]}};
      })[0];
}

}  // namespace

void apply(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y) {
  require_fit("apply", a, x, y);
  if (uses_library(a)) return detail::library_apply(a, x.data(), 0, y.data());
  const RowProducts row_times(a);
  const double* in = x.data();
  double* out = y.data();
  for_each_item(
      a.context(), "terrace::sparse::apply", rows_of(a),
      KOKKOS_LAMBDA(int i) { out[i] = row_times(i, in); });
}

void apply_and_add(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y) {
  require_fit("apply_and_add", a, x, y);
  if (uses_library(a)) return detail::library_apply(a, x.data(), 1, y.data());
  const RowProducts row_times(a);
  const double* in = x.data();
  double* out = y.data();
  for_each_item(
      a.context(), "terrace::sparse::apply_and_add", rows_of(a),
      KOKKOS_LAMBDA(int i) { out[i] += row_times(i, in); });
}

double apply_and_dot(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y) {
  require_fit("apply_and_dot", a, x, y);
  require_alike("apply_and_dot", x, y);
  if (uses_library(a)) {
    apply(a, x, y);
    return dot(x, y);
  }
  const RowProducts row_times(a);
  const double* in = x.data();
  double* out = y.data();
  return sum_over_items<1>(
      a.context(), "terrace::sparse::apply_and_dot", rows_of(a), KOKKOS_LAMBDA(int i) {
        const double product = row_times(i, in);
        out[i] = product;
        return Sums<1>{{product * in[i]}};
      })[0];
}

template <class T>
double residual(const SparseMatrix& a, const Vector<double>& b, const Vector<double>& x,
                double factor, Vector<T>& r) {
  require_fit("residual", a, x, r);
  require_alike("residual", r, b);
  if (b.size() > 0) require_distinct("residual", b, r);
  // A float r has no room for the product.
  if constexpr (std::is_same_v<T, double>) {
    if (uses_library(a)) {
      apply(a, x, r);
      return subtract_from(b, factor, r);
    }
  }
  const RowProducts row_times(a);
  const double* right = b.data();
  const double* in = x.data();
  T* out = r.data();
  return sum_over_items<1>(
      a.context(), "terrace::sparse::residual", rows_of(a), KOKKOS_LAMBDA(int i) {
        const double entry = factor * (right[i] - row_times(i, in));
        out[i] = static_cast<T>(entry);
        return Sums<1>{{entry * entry}};
      })[0];
}

template double residual(const SparseMatrix&, const Vector<double>&, const Vector<double>&, double,
                         Vector<float>&);
template double residual(const SparseMatrix&, const Vector<double>&, const Vector<double>&, double,
                         Vector<double>&);

double rounding_error(const SparseMatrix& a, const Vector<double>& x) {
  Vector<double> magnitudes = zeros_like(a);
  require_fit("rounding_error", a, x, magnitudes);
  const MatrixRows rows = a.data();
  const double* in = x.data();
  double* out = magnitudes.data();
  for_each_item(
      a.context(), "terrace::sparse::rounding_error", rows_of(a), KOKKOS_LAMBDA(int i) {
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          out[i] += math::abs(rows.values[n] * in[rows.indices[n]]);
        }
      });
  return std::numeric_limits<double>::epsilon() * norm(magnitudes);
}

Vector<double> diagonal(const SparseMatrix& a) {
  Vector<double> result = zeros_like(a);
  const MatrixRows rows = a.data();
  double* out = result.data();
  for_each_item(
      a.context(), "terrace::sparse::diagonal", rows_of(a), KOKKOS_LAMBDA(int i) {
        double sum = 0;
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          sum += rows.indices[n] == i ? rows.values[n] : 0;
        }
        out[i] = sum;
      });
  return result;
}

}  // namespace terrace
