#include <cmath>
#include <numeric>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/dense_inverse.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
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

Halo all_on_one_rank(const SparseMatrix& a) {
  const Ownership& rows = a.row_ownership();
  std::vector<Index> others(rows.holds(rows.base()) ? rows.total() - rows.size() : 0);
  std::iota(others.begin(), others.end(), rows.base() + rows.size());
  return {a.context(), rows, others};
}

}  // namespace

DenseInverse::DenseInverse(const SparseMatrix& a, const Vector<double>& magnitudes)
    : whole_(all_on_one_rank(a)) {
  const Context& context = a.context();
  const Ownership one = a.row_ownership().gathered(std::max<Index>(1, a.global_rows()));
  const SparseMatrix joined = moved(a, one, one);
  const Index n = joined.rows();
  const auto offsets = download(context, joined.offsets());
  const auto indices = download(context, joined.indices());
  const auto values = download(context, joined.values());
  const std::vector<double> sizes =
      download(context, moved(context, magnitudes.view(), 1, a.row_ownership(), one));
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
  whole_.scratch(2 * sizeof(double));
  whole_.to_owners().reserve(sizeof(double));
  entries_ = upload(context, "terrace::sparse::inverse", dense);
}

template <class T>
void DenseInverse::solve(double scale, const Vector<T>& b, Vector<T>& x) const {
  const int own = whole_.own();
  const int n = entries_.extent(0) > 0 ? whole_.size() : 0;
  const double* inverse = entries_.data();
  T* in = static_cast<T*>(whole_.scratch(2 * sizeof(T)));
  T* ghosts = in + whole_.size();
  T* out = x.data();
  detail::collect(b.context(), own, nullptr, 1, detail::ArrayValues<T>{b.data(), 1}, in);
  detail::fill_ghosts(whole_, in);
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
        (i < own ? out[i] : ghosts[i - own]) = static_cast<T>(sum / scale);
      });
  detail::start_returning(whole_, ghosts);
  detail::finish_returning<T>(
      whole_, 1, KOKKOS_LAMBDA(int i, const T* value) { out[i] = *value; });
}

template void DenseInverse::solve(double, const Vector<float>&, Vector<float>&) const;
template void DenseInverse::solve(double, const Vector<double>&, Vector<double>&) const;

}  // namespace terrace
