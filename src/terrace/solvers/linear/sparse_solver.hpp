#pragma once

#include <memory>
#include <terrace/solvers/linear/matrix_hints.hpp>
#include <terrace/solvers/linear/sparse_options.hpp>
#include <terrace/solvers/stopping.hpp>

namespace terrace {

/// Solves A x = b for a sparse matrix, by a Krylov method around algebraic multigrid. Construction
/// is the setup, which any number of solves share. The matrix's values must not change, except
/// just before `update`.
class SparseSolver {
 public:
  explicit SparseSolver(const SparseMatrix& a, const SparseOptions& options = {},
                        const MatrixHints& hints = {});
  SparseSolver(SparseSolver&&) noexcept;
  SparseSolver& operator=(SparseSolver&&) noexcept;
  ~SparseSolver();

  /// Takes new values on the same pattern, and keeps the transfers and all symbolic work.
  /// Hiptmair-Xu always updates all its levels.
  void update(const SparseMatrix& a, UpdateDepth depth = UpdateDepth::all_levels);

  /// `x` holds the start, and then the last iterate.
  Report solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping = {});

  /// The method that ended the last solve, or that the first will begin with, such as "cg, smoothed
  /// aggregation".
  std::string method() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace terrace
