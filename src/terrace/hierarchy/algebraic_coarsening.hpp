#pragma once

#include <terrace/hierarchy/algebraic_options.hpp>
#include <terrace/hierarchy/clean_matrix.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/near_null.hpp>

namespace terrace {

/// Chooses the levels of a matrix, one after another from the finest.
class AlgebraicCoarsener {
 public:
  /// The near-null space has a component for each vector.
  AlgebraicCoarsener(const CleanMatrix& clean, const AlgebraicOptions& options,
                     const std::optional<Vector<double>>& near_null_space);

  /// None if this level is better left to its smoother. The finest matrix must be sorted.
  std::optional<SparseGalerkin> next(const SparseMatrix& a, const RowMeasures& measures);

  AlgebraicCoarsening kind() const { return kind_; }

  /// Whether nothing was asked for or found, so that the constants stand in for smooth functions.
  bool has_guessed() const {
    return is_symmetric_ && !modes_ && !options_.coarsening && !options_.aggressive_levels;
  }

 private:
  void guess_blocks(const SparseMatrix& finest);
  std::optional<SparseGalerkin> split(const SparseMatrix& a, const RowMeasures& measures) const;
  std::optional<SparseGalerkin> aggregate_points(const SparseMatrix& a, const RowMeasures& measures,
                                                 AlgebraicCoarsening kind) const;
  std::optional<SparseGalerkin> aggregate_modes(const SparseMatrix& a, const RowMeasures& measures);

  AlgebraicOptions options_;
  AlgebraicCoarsening kind_;
  bool is_symmetric_;
  double share_;
  std::optional<Modes> modes_;
  int level_ = -1;
};

}  // namespace terrace
