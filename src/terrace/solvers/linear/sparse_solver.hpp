#pragma once

#include <memory>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/solvers/linear/sparse_options.hpp>
#include <terrace/solvers/stopping.hpp>

namespace terrace {

/// What an application may know of its matrix beyond the entries. All of it is optional.
struct MatrixHints {
  /// Vectors that the matrix nearly annihilates, such as rigid-body modes, one per component.
  std::optional<Vector<double>> near_null_space{};
  /// Of the nodes, one component per axis. With `gradient` the nodes are its columns. Otherwise
  /// each has one unknown or one per axis, and the latter gives rigid-body modes.
  std::optional<Vector<double>> coordinates{};
  /// The discrete gradient, edges by nodes, of an H(curl) problem. It needs `coordinates`, and
  /// selects the Hiptmair-Xu preconditioner.
  std::optional<SparseMatrix> gradient{};
  /// Levels made elsewhere, finest first, to use in place of Terrace's own.
  std::optional<std::vector<SparseMatrix>> prolongations{};
};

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
