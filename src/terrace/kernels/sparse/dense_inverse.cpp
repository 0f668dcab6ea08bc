#include <cmath>
#include <numeric>
#include <terrace/kernels/sparse/dense_inverse.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/strength.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace {
namespace {

// Gauss-Jordan elimination in place, always on the largest diagonal entry left. A column that is
// still to come holds the combination of the earlier unknowns that its own would bring along, which
// tells how much rounding error its pivot carries. The matrix is scaled to magnitudes of 1.
void invert(std::vector<double>& a, Index n) {
  enum State : char { waiting, eliminated, dropped };
  std::vector<State> states(n, waiting);
  for (Index step = 0; step < n; ++step) {
    Index k = -1;
    for (Index i = 0; i < n; ++i) {
      if (states[i] == waiting && (k < 0 || std::abs(a[i * n + i]) > std::abs(a[k * n + k]))) k = i;
    }
    double noise = 1;
    for (Index i = 0; i < n; ++i) {
      if (states[i] == eliminated) noise += std::abs(a[i * n + k] * a[k * n + i]);
    }
    double* pivot_row = &a[k * n];
    const double pivot = pivot_row[k];
    states[k] = std::abs(pivot) > kNoiseShare * noise ? eliminated : dropped;
    if (states[k] == dropped) {
      for (Index i = 0; i < n; ++i) a[i * n + k] = pivot_row[i] = 0;
      continue;
    }
    pivot_row[k] = 1;
    for (Index j = 0; j < n; ++j) pivot_row[j] /= pivot;
    for (Index i = 0; i < n; ++i) {
      double* row = &a[i * n];
      const double factor = row[k];
      if (i == k || factor == 0) continue;
      row[k] = 0;
      TERRACE_SIMD
      for (Index j = 0; j < n; ++j) row[j] -= factor * pivot_row[j];
    }
  }
}

}  // namespace

DenseInverse::DenseInverse(const SparseMatrix& a, const Vector<double>& magnitudes) {
  const Context& context = a.context();
  const Index n = a.rows();
  const auto offsets = download(context, a.offsets());
  const auto indices = download(context, a.indices());
  const auto values = download(context, a.values());
  const std::vector<double> sizes = download(context, magnitudes.view());
  std::vector<double> scales(n);
  for (Index i = 0; i < n; ++i) {
    scales[i] = sizes[i] != 0 ? 1 / std::sqrt(std::abs(sizes[i])) : 0;
  }
  std::vector<double> dense(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Offset at = offsets[i]; at < offsets[i + 1]; ++at) {
      dense[i * n + indices[at]] += scales[i] * values[at] * scales[indices[at]];
    }
  }
  invert(dense, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) dense[i * n + j] = scales[i] * dense[i * n + j] * scales[j];
  }
  entries_ = upload(context, "terrace::sparse::inverse", dense);
}

template <class T>
void DenseInverse::solve(double scale, const Vector<T>& b, Vector<T>& x) const {
  const auto n = static_cast<int>(b.size());
  const double* inverse = entries_.data();
  const T* in = b.data();
  T* out = x.data();
  detail::for_each_item(
      b.context(), "terrace::sparse::coarsest_solve", {n, n * n / 8}, KOKKOS_LAMBDA(int i) {
        constexpr int kRun = 8;
        const double* row = inverse + Index{i} * n;
        double sums[kRun] = {};
        int j = 0;
        for (; j + kRun <= n; j += kRun) {
          TERRACE_SIMD
          for (int lane = 0; lane < kRun; ++lane) sums[lane] += row[j + lane] * in[j + lane];
        }
        double sum = 0;
        for (; j < n; ++j) sum += row[j] * in[j];
        for (const double part : sums) sum += part;
        out[i] = static_cast<T>(sum / scale);
      });
}

template void DenseInverse::solve(double, const Vector<float>&, Vector<float>&) const;
template void DenseInverse::solve(double, const Vector<double>&, Vector<double>&) const;

}  // namespace terrace
