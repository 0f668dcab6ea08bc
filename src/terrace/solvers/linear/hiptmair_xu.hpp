#pragma once

#include <memory>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>
#include <terrace/solvers/linear/sparse_options.hpp>

namespace terrace {

/// The auxiliary-space preconditioner of Hiptmair and Xu (2007), for curl (alpha curl u) + beta u
/// with lowest-order edge elements in two or three dimensions. Between a forward and a backward
/// Gauss-Seidel sweep on the edges it adds two corrections, each by algebraic multigrid: a
/// gradient, and a vector field on the nodes. Beta may be zero, in part or everywhere. Rows with
/// only a diagonal entry count as edges on a Dirichlet boundary.
class HiptmairXu final : public Preconditioner {
 public:
  /// `gradient` has a row for each edge, with -1 and 1 at its two nodes. `coordinates` has a
  /// component for each axis. The options apply to the nodal cycles; `krylov` is not read.
  HiptmairXu(const CleanMatrix& a, const SparseMatrix& gradient, const Vector<double>& coordinates,
             const SparseOptions& options = {});
  HiptmairXu(HiptmairXu&&) noexcept;
  HiptmairXu& operator=(HiptmairXu&&) noexcept;
  ~HiptmairXu() override;

  /// Takes new values on the same pattern. It keeps the symbolic work and the nodal transfers,
  /// unless the Dirichlet edges or the nodes at which beta is zero have changed.
  void update(const CleanMatrix& a);

  void apply(const Vector<double>& r, Vector<double>& z) override { apply_and_dot(r, z); }
  double apply_and_dot(const Vector<double>& r, Vector<double>& z) override;
  bool strengthen(const Difficulty& difficulty) override;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace terrace
