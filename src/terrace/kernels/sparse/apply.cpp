#include <array>
#include <limits>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/library_kernels.hpp>
#include <terrace/kernels/sparse/quad.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using namespace detail;

template <class T>
void require_fit(const char* operation, const SparseMatrix& a, const Vector<double>& x,
                 const Vector<T>& y) {
  try {
    require(x.layout() == a.column_layout() && y.layout() == a.layout(), operation, ": a ",
            a.rows(), " x ", a.columns(), " matrix cannot map ", x.layout(), " to ", y.layout());
    require_alike(operation, a, y);
    require(x.context() == a.context(), operation, ": the operands belong to different Contexts");
    require_distinct(operation, x, y);
  } catch (const Error&) {
    // Only a failure pays for telling the other ranks.
    a.context().ranks().together([] { throw; });
  }
}

// GPU threads that take a row each would not read neighbouring entries.
bool uses_library(const SparseMatrix& a) { return a.context().traversal() == Traversal::points; }

struct RowProducts {
  MatrixRows a;
  Offset entries;
  const double* x;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(int i) const {
    return row_times<8>(a.offsets, a.indices, a.values, entries, i, x);
  }
};

// A null x stands for zero.
struct SeamProducts {
  MatrixRows a;
  int own;
  const double* x;
  const double* ghosts;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(int i) const {
    double sum = 0;
    for (Offset n = a.offsets[i]; n < a.offsets[i + 1]; ++n) {
      const int j = a.indices[n];
      if (x != nullptr || j >= own) sum += a.values[n] * *(j < own ? x + j : ghosts + (j - own));
    }
    return sum;
  }
};

template <bool IsSummed, class Kernel>
double visit_rows(const Context& context, const char* label, const Items& items,
                  const Kernel& kernel) {
  if constexpr (IsSummed) {
    return sum_over_items<1>(context, label, items, kernel)[0];
  } else {
    for_each_item(context, label, items, kernel);
    return 0;
  }
}

// Calls `finish(i, row i times x)`, last for the rows that wait for ghosts.
template <bool IsSummed, class Finish>
double visit_products(const char* label, const SparseMatrix& a, const double* x,
                      const Finish& finish) {
  const RowProducts row_times{a.data(), static_cast<Offset>(a.entries()), x};
  const bool* waits = a.seam().count() > 0 ? a.seam().holds.data() : nullptr;
  start_sharing(a.halo(), x);
  const double inner = visit_rows<IsSummed>(
      a.context(), label, rows_of(a), KOKKOS_LAMBDA(int i) {
        return Sums<1>{{waits != nullptr && waits[i] ? 0 : finish(i, row_times(i))}};
      });
  const SeamProducts seam_times{a.data(), a.columns(), x, finish_sharing<double>(a.halo())};
  if (waits == nullptr) return inner;
  const int* seam = a.seam().rows.data();
  return inner + visit_rows<IsSummed>(
                     a.context(), label, seam_of(a), KOKKOS_LAMBDA(int n) {
                       return Sums<1>{{finish(seam[n], seam_times(seam[n]))}};
                     });
}

template <class Finish>
double sum_over_products(const char* label, const SparseMatrix& a, const double* x,
                         const Finish& finish) {
  return a.context().in_one_reduction(
      [&] { return std::array{visit_products<true>(label, a, x, finish)}; })[0];
}

// y = A x + keep y
void apply_by_library(const SparseMatrix& a, const double* x, double keep, double* y) {
  start_sharing(a.halo(), x);
  library_apply(a, with_zero_ghosts(a.halo(), x), keep, y);
  const SeamProducts ghosts_times{a.data(), a.columns(), nullptr, finish_sharing<double>(a.halo())};
  const int* seam = a.seam().rows.data();
  if (a.seam().count() == 0) return;
  for_each_item(
      a.context(), "terrace::sparse::add_ghosts", seam_of(a),
      KOKKOS_LAMBDA(int n) { y[seam[n]] += ghosts_times(seam[n]); });
}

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
  if (uses_library(a)) return apply_by_library(a, x.data(), 0, y.data());
  double* out = y.data();
  visit_products<false>(
      "terrace::sparse::apply", a, x.data(), KOKKOS_LAMBDA(int i, double product) {
        out[i] = product;
        return 0.0;
      });
}

void apply_and_add(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y) {
  require_fit("apply_and_add", a, x, y);
  if (uses_library(a)) return apply_by_library(a, x.data(), 1, y.data());
  double* out = y.data();
  visit_products<false>(
      "terrace::sparse::apply_and_add", a, x.data(), KOKKOS_LAMBDA(int i, double product) {
        out[i] += product;
        return 0.0;
      });
}

double apply_and_dot(const SparseMatrix& a, const Vector<double>& x, Vector<double>& y) {
  require_fit("apply_and_dot", a, x, y);
  require_alike("apply_and_dot", x, y);
  if (uses_library(a)) {
    apply(a, x, y);
    return dot(x, y);
  }
  const double* in = x.data();
  double* out = y.data();
  return sum_over_products(
      "terrace::sparse::apply_and_dot", a, in, KOKKOS_LAMBDA(int i, double product) {
        out[i] = product;
        return product * in[i];
      });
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
  const double* right = b.data();
  T* out = r.data();
  return sum_over_products(
      "terrace::sparse::residual", a, x.data(), KOKKOS_LAMBDA(int i, double product) {
        const double entry = factor * (right[i] - product);
        out[i] = static_cast<T>(entry);
        return entry * entry;
      });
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
  const double* ghosts = ghost_values(a.halo(), in);
  const int own = a.columns();
  double* out = magnitudes.data();
  for_each_item(
      a.context(), "terrace::sparse::rounding_error", rows_of(a), KOKKOS_LAMBDA(int i) {
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const int j = rows.indices[n];
          out[i] += math::abs(rows.values[n] * (j < own ? in[j] : ghosts[j - own]));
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
