#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/strength.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "the strength of links";

Sums<4> measure_rows(const SparseMatrix& a, const double* magnitudes, double* diagonals,
                     double* strongest, unsigned char* kinship) {
  constexpr double kSmoothable = 0.2;
  const MatrixRows rows = a.data();
  return reduce_over_items<4, Reduction::maximum>(
      a.context(), "terrace::sparse::measure_rows", rows_of(a), KOKKOS_LAMBDA(int i) {
        double diagonal = 0;
        double lowest = 0;
        double highest = 0;
        double others = 0;
        prefetch_rows_after(rows, rows.offsets[i]);
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const double on_diagonal = kept_if(rows.indices[n] == i, rows.values[n]);
          const double value = rows.values[n] - on_diagonal;
          diagonal += on_diagonal;
          lowest = math::min(lowest, value);
          highest = math::max(highest, value);
          others += math::abs(value);
        }
        const double size = math::abs(diagonal);
        const bool is_live = size > (magnitudes ? kNoiseShare * magnitudes[i] : 0);
        diagonals[i] = is_live ? diagonal : 0;
        const bool has_links = is_live && others > kSmoothable * size;
        strongest[i] = !has_links ? 0 : diagonal > 0 ? lowest : highest;
        const double over_size = is_live ? 1 / size : 0;
        kinship[i] = static_cast<unsigned char>(
            math::min(100.0, 100 * over_size * (diagonal > 0 ? highest : -lowest)));
        const double magnitude = magnitudes ? magnitudes[i] : size;
        return Sums<4>{{is_live ? -size : -1e308, is_live ? size : 0, others * over_size,
                        magnitude * over_size}};
      });
}

Prolongation node_indicators(const Context& context, int rows, int size) {
  const auto offsets = allocate<Offset>(context, Index{rows} + 1, kPurpose);
  const auto indices = allocate<int>(context, rows, kPurpose);
  const auto weights = allocate<float>(context, rows, kPurpose);
  for_each_item(
      context, "terrace::sparse::node_indicators", {rows + 1, rows}, KOKKOS_LAMBDA(int i) {
        offsets(i) = i;
        if (i == rows) return;
        indices(i) = i / size;
        weights(i) = 1;
      });
  return {context, rows / size, 1, {offsets, indices, weights}};
}

}  // namespace

RowMeasures::RowMeasures(const SparseMatrix& a, const std::optional<Vector<double>>& magnitudes) {
  const auto diagonals = allocate<double>(a.context(), a.rows(), kPurpose);
  const auto links = allocate<double>(a.context(), a.halo().size(), kPurpose);
  const auto percentages = allocate<unsigned char>(a.context(), a.rows(), kPurpose);
  const Sums<4> extremes = measure_rows(a, magnitudes ? magnitudes->data() : nullptr,
                                        diagonals.data(), links.data(), percentages.data());
  fill_ghosts(a.halo(), links.data());
  kinship = percentages;
  diagonal = diagonals;
  strongest = links;
  const bool has_diagonal = extremes[1] > 0;
  smallest_diagonal = has_diagonal ? -extremes[0] : 1;
  largest_diagonal = has_diagonal ? extremes[1] : 1;
  coupling = has_diagonal ? extremes[2] : 0;
  least_energy = has_diagonal ? 1 / extremes[3] : 1;
}

double RowMeasures::centring_scale() const {
  return 1 / std::clamp(std::sqrt(smallest_diagonal) * std::sqrt(largest_diagonal), 1e-300, 1e300);
}

double rough_share(const RowMeasures& measures, const Vector<double>& magnitudes) {
  // Those of a Laplacian's first coarse level have about 0.25.
  constexpr double kRoughEnergy = 0.6;
  const double* diagonal = measures.diagonal.data();
  const double* sizes = magnitudes.data();
  const auto rows = static_cast<int>(magnitudes.size());
  return sum_over_items<1>(
             magnitudes.context(), "terrace::sparse::count_rough", {rows, rows},
             KOKKOS_LAMBDA(int i) {
               return Sums<1>{{math::abs(diagonal[i]) > kRoughEnergy * sizes[i] ? 1.0 : 0.0}};
             })[0] /
         static_cast<double>(global_size(magnitudes));
}

SparseMatrix node_matrix(const SparseMatrix& a, const RowMeasures& measures, int size) {
  const Context& context = a.context();
  const auto all_scales = allocate<double>(context, a.halo().size(), kPurpose);
  const auto all_squares = allocate<double>(context, a.entries(), kPurpose);
  const MatrixRows rows = a.data();
  const double* diagonal = measures.diagonal.data();
  const FixedRows fixed(measures);
  double* scales = all_scales.data();
  double* squares = all_squares.data();
  for_each_item(
      context, "terrace::sparse::inverse_diagonal", {a.rows(), a.rows()}, KOKKOS_LAMBDA(int i) {
        scales[i] = diagonal[i] != 0 && !fixed.holds(i) ? 1 / math::abs(diagonal[i]) : 0;
      });
  fill_ghosts(a.halo(), scales);
  for_each_item(
      context, "terrace::sparse::square_entries", rows_of(a), KOKKOS_LAMBDA(int i) {
        const double own = scales[i];
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          squares[n] = rows.values[n] * own * (rows.values[n] * scales[rows.indices[n]]);
        }
      });
  const SparseMatrix sums =
      SparseGalerkin(a.with_values(all_squares), node_indicators(context, a.rows(), size)).coarse();
  const auto all_norms = allocate<double>(context, sums.entries(), kPurpose);
  const MatrixRows nodes = sums.data();
  double* norms = all_norms.data();
  for_each_item(
      context, "terrace::sparse::block_norms", rows_of(sums), KOKKOS_LAMBDA(int i) {
        double largest = 0;
        for (Offset n = nodes.offsets[i]; n < nodes.offsets[i + 1]; ++n) {
          norms[n] = nodes.indices[n] == i ? 0 : -math::sqrt(nodes.values[n]);
          largest = math::max(largest, -norms[n]);
        }
        for (Offset n = nodes.offsets[i]; n < nodes.offsets[i + 1]; ++n) {
          if (nodes.indices[n] == i) norms[n] = largest;
        }
      });
  context.fence();
  return sums.with_values(all_norms);
}

}  // namespace terrace
