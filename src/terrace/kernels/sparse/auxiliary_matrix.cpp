#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/auxiliary_matrix.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {

using namespace detail;

Vector<double> surviving_shares(const SparseMatrix& a, const Vector<double>& magnitudes,
                                const Vector<double>& fixed) {
  Vector<double> shares = diagonal(a);
  require_alike("surviving_shares", shares, magnitudes, fixed);
  const double* sizes = magnitudes.data();
  const double* is_fixed = fixed.data();
  double* out = shares.data();
  const Sums<2> small = reduce<2, Tail::masked, Reduction::maximum>(
      a.context(), "terrace::auxiliary::shares", a.layout(), KOKKOS_LAMBDA(Point p) {
        const bool counts = is_fixed[p.index] == 0 && sizes[p.index] > 0;
        const double share = counts ? out[p.index] / sizes[p.index] : 0;
        out[p.index] = math::abs(share);
        const double if_small = math::abs(share) < 1e-6 ? share : 0;
        return Sums<2>{{if_small, -if_small}};
      });
  // Small shares of both signs show the noise of entries that were stored with fewer digits.
  const double noise = std::max(1e-14, 10 * std::min(small[0], small[1]));
  for_each_point<Tail::masked>(
      a.context(), "terrace::auxiliary::drop_noise", a.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = out[p.index] > noise ? out[p.index] : 0; });
  return shares;
}

SparseMatrix regularized(const SparseMatrix& a, const Vector<double>& magnitudes,
                         const Vector<double>& shares) {
  require_alike("regularized", a, magnitudes, shares);
  // The first bounds how far a null vector magnifies the rounding of a cycle in float.
  constexpr double kOfDiagonal = 1e-8;
  constexpr double kOfTerms = 1e-15;
  const auto values = allocate<double>(a.context(), a.entries(), "an auxiliary matrix");
  const MatrixRows rows = a.data();
  const double* share = with_ghosts_in_scratch(a.halo(), shares.data());
  const double* sizes = magnitudes.data();
  double* out = values.data();
  for_each_item(
      a.context(), "terrace::auxiliary::regularize", rows_of(a), KOKKOS_LAMBDA(int i) {
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          double value = rows.values[n];
          if (rows.indices[n] == i) {
            value += kOfDiagonal * value + (value < 0 ? -sizes[i] : sizes[i]) * kOfTerms;
          }
          out[n] = share[i] > 0 && share[rows.indices[n]] > 0 ? value : 0;
        }
      });
  return a.with_values(values);
}

double least_positive(const Vector<double>& x) {
  const double* in = x.data();
  const auto reciprocal = reduce<1, Tail::masked, Reduction::maximum>(
      x.context(), "terrace::auxiliary::least_positive", x.layout(),
      KOKKOS_LAMBDA(Point p) { return Sums<1>{{in[p.index] > 0 ? 1 / in[p.index] : 0}}; });
  return 1 / std::max(reciprocal[0], 0.0);
}

bool have_same_zeros(const Vector<double>& x, const Vector<double>& y) {
  require_alike("have_same_zeros", x, y);
  const double* first = x.data();
  const double* second = y.data();
  return reduce<1, Tail::masked>(
             x.context(), "terrace::auxiliary::compare_zeros", x.layout(), KOKKOS_LAMBDA(Point p) {
               return Sums<1>{{(first[p.index] == 0) != (second[p.index] == 0) ? 1.0 : 0.0}};
             })[0] == 0;
}

}  // namespace terrace
