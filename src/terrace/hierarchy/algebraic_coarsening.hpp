#pragma once

#include <terrace/hierarchy/algebraic_options.hpp>
#include <terrace/kernels/sparse/near_null.hpp>

namespace terrace {

/// Chooses the prolongations of a matrix's levels, one after another from the finest.
class AlgebraicCoarsener {
 public:
  /// The matrix must be sorted and merged. The near-null space has a component for each vector.
  AlgebraicCoarsener(const SparseMatrix& a, const AlgebraicOptions& options,
                     const std::optional<Vector<double>>& near_null_space);

  /// None if this level is better left to its smoother.
  std::optional<Prolongation> next(const SparseMatrix& a, const RowMeasures& measures);

  AlgebraicCoarsening kind() const { return kind_; }

 private:
  std::optional<Prolongation> aggregate_modes(const SparseMatrix& a, const RowMeasures& measures);

  AlgebraicOptions options_;
  AlgebraicCoarsening kind_;
  std::optional<Modes> modes_;
  int level_ = 0;
};

}  // namespace terrace
