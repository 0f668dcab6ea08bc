#include <cmath>
#include <terrace/hierarchy/algebraic_coarsening.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/interpolation.hpp>
#include <terrace/kernels/sparse/survey.hpp>
#include <terrace/kernels/tune.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

// A few steps of the power method on D^-1 A, which fall short by a known margin.
double jacobi_spectral_radius(const SparseMatrix& a) {
  Vector<double> scales = diagonal(a);
  Vector<double> x = zeros_like(a);
  Vector<double> y = zeros_like(a);
  fill(x, 0);
  raise_to_magnitude(scales, x);
  copy(x, scales);
  replace_below(scales, 1e-300, 1e300);
  fill_signs(x, 1);
  double radius = 1;
  for (int step = 0; step < tune("POWER", 6); ++step) {
    const double energy = apply_and_dot(a, x, y);
    divide(y, scales, x);
    if (energy == 0) break;
    radius = std::abs(dot(x, y) / energy);
  }
  return std::max(radius, 1.0);
}

bool shrinks(int coarse_rows, const SparseMatrix& a) {
  return coarse_rows > 0 && coarse_rows < 0.85 * a.rows();
}

}  // namespace

AlgebraicCoarsener::AlgebraicCoarsener(const SparseMatrix& a, const AlgebraicOptions& options,
                                       const std::optional<Vector<double>>& near_null_space)
    : options_(options), kind_(options.coarsening.value_or(AlgebraicCoarsening::aggregation)) {
  if (options.aggressive_levels && !options.coarsening) kind_ = AlgebraicCoarsening::classical;
  const bool is_classical = kind_ == AlgebraicCoarsening::classical;
  require(!is_classical || (!near_null_space && options.block_size.value_or(1) == 1),
          "classical coarsening takes neither a near-null space nor blocks; use aggregation");
  if (is_classical) return;
  const int block = options.block_size ? *options.block_size : likely_block_size(a);
  require(block >= 1 && block <= kMaxWidth && a.rows() % block == 0, "the block size must be from 1 to ",
          kMaxWidth, " and divide the ", a.rows(), " rows, not ", block);
  if (near_null_space) {
    const int count = near_null_space->layout().components;
    require(near_null_space->layout() == a.layout().with_components(count),
            "the near-null vectors need ", a.rows(), " entries each, not ", near_null_space->size() / count);
    require(count <= kMaxWidth, "there may be ", kMaxWidth, " near-null vectors at most, not ", count);
    modes_ = modes_from(*near_null_space, block);
  } else if (block > 1) {
    modes_ = constant_modes(a.context(), a.rows(), block);
  }
}

std::optional<Prolongation> AlgebraicCoarsener::next(const SparseMatrix& a,
                                                     const RowMeasures& measures) {
  // Rows this dominant bound the condition number, and smoothing alone is then the faster.
  const double smoothable = level_ == 0 ? 0.9 : 0.7;
  const int level = level_++;
  if (measures.coupling <= smoothable) return std::nullopt;
  if (modes_) return aggregate_modes(a, measures);

  const Strength strength(a, measures, options_.strength.value_or(level == 0 ? tune("THETA", 0.25) : tune("THETA1", tune("THETA", 0.25))));
  if (kind_ == AlgebraicCoarsening::classical && level >= options_.aggressive_levels.value_or(0)) {
    const Splitting splitting = split_points(a, strength);
    if (!shrinks(splitting.coarse_count, a)) return std::nullopt;
    return classical_interpolation(a, strength, splitting);
  }
  const Aggregates aggregates = aggregate(a, strength);
  if (!shrinks(aggregates.count, a)) return std::nullopt;
  if (kind_ == AlgebraicCoarsening::classical && tune("ROOT", 1)) return root_interpolation(a, strength, aggregates);
  return smoothed_indicators(a, Strength(a, measures, strength.share * tune("FILTER", 1)), aggregates, static_cast<int>(tune("KEEP", 4))).prolongation(aggregates.count);
}

std::optional<Prolongation> AlgebraicCoarsener::aggregate_modes(const SparseMatrix& a,
                                                                const RowMeasures& measures) {
  const SparseMatrix nodes = node_matrix(a, measures, modes_->block);
  const RowMeasures node_measures(nodes);
  for (const double share : {options_.strength.value_or(tune("WTHETA", 0.25)), 0.0}) {
    const Aggregates aggregates = aggregate(nodes, Strength(nodes, node_measures, share));
    if (!shrinks(aggregates.count * modes_->count, a)) continue;
    const double weight = tune("WOMEGA", 1.25) / jacobi_spectral_radius(a);
    const ModalLevel made = smooth_modes(a, measures, weight, nodes, Strength(nodes, node_measures, share * tune("WFILTER", 0.2)), aggregates, *modes_);
    modes_ = made.coarse_modes;
    return made.prolongation;
  }
  return std::nullopt;
}

}  // namespace terrace
