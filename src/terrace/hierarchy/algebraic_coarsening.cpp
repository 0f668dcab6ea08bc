#include <cmath>
#include <terrace/hierarchy/algebraic_coarsening.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/block_size.hpp>
#include <terrace/kernels/sparse/interpolation.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

// A few steps of the power method on D^-1 A, which fall short by a fifth or so.
double jacobi_spectral_radius(const SparseMatrix& a, const RowMeasures& measures) {
  constexpr int kSteps = 4;
  Vector<double> scales = zeros_like(a);
  Vector<double> x = zeros_like(a);
  Vector<double> y = zeros_like(a);
  raise_to_magnitude({a.context(), measures.diagonal}, scales);
  replace_below(scales, 1e-300, 1e300);
  fill_signs(x, 1);
  double radius = 1;
  for (int step = 0; step < kSteps; ++step) {
    const double energy = apply_and_dot(a, x, y);
    divide(y, scales, x);
    if (energy == 0) break;
    radius = std::abs(dot(x, y) / energy);
  }
  return std::max(radius, 1.0);
}

bool shrinks(Index coarse_rows, const SparseMatrix& a) {
  return coarse_rows > 0 &&
         static_cast<double>(coarse_rows) < 0.85 * static_cast<double>(a.global_rows());
}

// On graphs in which everything is near everything else, smooth prolongations fill the levels.
std::optional<SparseGalerkin> if_affordable(const SparseMatrix& a, const Prolongation& p) {
  const Index allowance = 100'000 * Index{a.rows()} / a.global_rows();
  return SparseGalerkin::within(2 * a.entries() + allowance, a, p.gathered());
}

}  // namespace

AlgebraicCoarsener::AlgebraicCoarsener(const CleanMatrix& clean, const AlgebraicOptions& options,
                                       const std::optional<Vector<double>>& near_null_space)
    : options_(options),
      is_symmetric_(clean.is_symmetric),
      share_(options.strength.value_or(0.25)) {
  const SparseMatrix& a = clean.matrix;
  const bool has_modes = near_null_space || options.block_size.value_or(1) > 1;
  if (options.coarsening == AlgebraicCoarsening::classical ||
      (!options.coarsening && options.aggressive_levels)) {
    require(!has_modes,
            "classical coarsening takes neither a near-null space nor blocks; use aggregation");
    kind_ = AlgebraicCoarsening::classical;
    return;
  }
  require(options.aggressive_levels.value_or(0) == 0,
          "aggressive-levels is for classical coarsening; aggregation is always aggressive");
  const int block = options.block_size.value_or(1);
  require(block >= 1 && block <= kMaxWidth && a.global_rows() % block == 0,
          "the block size must be from 1 to ", kMaxWidth, " and divide the ", a.global_rows(),
          " rows, not ", block);
  require(a.rows() % block == 0, "each rank must own whole nodes of ", block, " unknowns, not ",
          a.rows(), " rows");
  kind_ = options.coarsening.value_or(is_symmetric_ || has_modes ? AlgebraicCoarsening::aggregation
                                                                 : AlgebraicCoarsening::classical);
  if (near_null_space) {
    const int count = near_null_space->layout().components;
    require(near_null_space->layout() == a.layout().with_components(count),
            "the near-null vectors need ", a.rows(), " entries each, not ",
            near_null_space->size() / count);
    require(count <= kMaxWidth, "there may be ", kMaxWidth, " near-null vectors at most, not ",
            count);
    modes_ = modes_from(*near_null_space, block);
  } else if (block > 1) {
    modes_ = constant_modes(a.context(), a.rows(), block);
  }
}

std::optional<SparseGalerkin> AlgebraicCoarsener::next(const SparseMatrix& a,
                                                       const RowMeasures& measures) {
  if (++level_ == 0 && kind_ != AlgebraicCoarsening::classical && !options_.block_size)
    guess_blocks(a);
  // Rows this dominant bound the condition number, and smoothing alone is then the faster.
  if (measures.coupling <= (level_ == 0 ? 0.97 : 0.7)) return std::nullopt;
  if (modes_) return aggregate_modes(a, measures);
  const bool splits =
      kind_ == AlgebraicCoarsening::classical && level_ >= options_.aggressive_levels.value_or(0);
  if (!splits) return aggregate_points(a, measures, kind_);
  auto level = split(a, measures);
  return level ? level : aggregate_points(a, measures, AlgebraicCoarsening::plain_aggregation);
}

void AlgebraicCoarsener::guess_blocks(const SparseMatrix& finest) {
  const int block = likely_block_size(finest);
  if (modes_) {
    modes_->block = block;
  } else if (block > 1) {
    modes_ = constant_modes(finest.context(), finest.rows(), block);
  }
}

std::optional<SparseGalerkin> AlgebraicCoarsener::split(const SparseMatrix& a,
                                                        const RowMeasures& measures) const {
  // With symmetric patterns, the entries of a sorted matrix and of its transpose line up.
  const SparseMatrix mirror = is_symmetric_ ? a : transposed(a);
  const SparseMatrix sorted = is_symmetric_ || level_ == 0 ? a : transposed(mirror);
  const Strength strength(sorted, measures, share_, mirror.values().data());
  const Splitting splitting = split_points(sorted, strength);
  if (!shrinks(splitting.labels.ownership().total(), a)) return std::nullopt;
  return if_affordable(a, classical_interpolation(sorted, strength, splitting));
}

std::optional<SparseGalerkin> AlgebraicCoarsener::aggregate_points(const SparseMatrix& a,
                                                                   const RowMeasures& measures,
                                                                   AlgebraicCoarsening kind) const {
  const Strength strength(a, measures, share_);
  const Aggregates aggregates = aggregate(a, strength);
  if (!shrinks(aggregates.halo.ownership().total(), a)) return std::nullopt;
  if (kind != AlgebraicCoarsening::plain_aggregation) {
    auto level =
        if_affordable(a, kind == AlgebraicCoarsening::classical
                             ? root_interpolation(a, strength, aggregates)
                             : smoothed_indicators(a, strength, aggregates).prolongation());
    if (level) return level;
  }
  return SparseGalerkin(a, indicators(a, aggregates).prolongation().gathered());
}

std::optional<SparseGalerkin> AlgebraicCoarsener::aggregate_modes(const SparseMatrix& a,
                                                                  const RowMeasures& measures) {
  const SparseMatrix nodes = node_matrix(a, measures, modes_->block);
  const RowMeasures node_measures(nodes);
  // Aggregates of a few nodes may have as many modes as unknowns; then all links count.
  for (const double share : {share_, 0.0}) {
    const Strength links(nodes, node_measures, share);
    const Aggregates aggregates = aggregate(nodes, links);
    if (!shrinks(aggregates.halo.ownership().total() * modes_->count, a)) continue;
    const auto coarsened = [&](const detail::ShortRows& pattern, double weight) {
      const ModalLevel made = smooth_modes(a, measures, weight, pattern, aggregates, *modes_);
      auto level = if_affordable(a, made.prolongation);
      if (!level) return level;
      modes_ = made.coarse_modes;
      modes_->values = moved(a.context(), modes_->values, modes_->count * modes_->count,
                             aggregates.halo.ownership(), level->prolongation().halo().ownership());
      return level;
    };
    if (kind_ == AlgebraicCoarsening::aggregation) {
      auto level = coarsened(smoothed_indicators(nodes, links, aggregates),
                             1.25 / jacobi_spectral_radius(a, measures));
      if (level) return level;
    }
    if (auto level = coarsened(indicators(nodes, aggregates), 0)) return level;
  }
  return std::nullopt;
}

}  // namespace terrace
