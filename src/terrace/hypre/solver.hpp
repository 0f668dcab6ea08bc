#pragma once

#include <memory>
#include <terrace/solvers/linear/sparse_solver.hpp>

namespace terrace {

/// Solves A x = b with hypre alone, as a baseline for SparseSolver: CG or GMRES around BoomerAMG,
/// or around AMS if the hints hold a gradient. Construction is the setup, on a copy of the matrix.
class HypreSolver {
 public:
  explicit HypreSolver(const SparseMatrix& a, const SparseOptions& options = {},
                       const MatrixHints& hints = {});
  HypreSolver(HypreSolver&&) noexcept;
  HypreSolver& operator=(HypreSolver&&) noexcept;
  ~HypreSolver();

  /// `x` holds the start, and then the last iterate. hypre does not show its iterates, so the
  /// history and the monitor see only the start and those that it returns.
  Report solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping = {});

  /// Such as "cg, hypre's BoomerAMG".
  std::string method() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace terrace
