#pragma once

#include <memory>
#include <terrace/hierarchy/linear_hierarchy.hpp>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>
#include <vector>

namespace terrace {

/// Parallel correction over the basis functions of all levels (Bramble, Pasciak and Xu, 1990):
/// B_l = S_l + P_l B_(l+1) P_l^T with a diagonal S_l. With GradientDescent it is gradient descent
/// on the multilevel frame. Prolongations are listed finest first.
class Bpx final : public Preconditioner {
 public:
  /// S_l is a sweep of the hierarchy's Jacobi smoother, and on the coarsest level its solver.
  explicit Bpx(std::shared_ptr<const LinearHierarchy> hierarchy);

  /// S_l is the inverse of the diagonal of the level's Galerkin matrix.
  Bpx(const SparseMatrix& a, const std::vector<SparseMatrix>& prolongations);

  /// S_l = I, which suits second-order problems in two dimensions.
  explicit Bpx(const std::vector<SparseMatrix>& prolongations);

  void apply(const Vector<double>& r, Vector<double>& z) override;

  class Levels;

 private:
  explicit Bpx(std::shared_ptr<Levels> levels);

  std::shared_ptr<Levels> levels_;
  std::vector<Vector<double>> r_, z_;  ///< from level 1 down
};

}  // namespace terrace
