#pragma once

#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/solvers/linear/cycle_preconditioner.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>

namespace terrace {

/// A cycle of algebraic multigrid, with its levels. Galerkin levels of a matrix that is not
/// symmetric may be unstable; if the coarsening was left open, a slow iteration then gets plain
/// aggregation, whose levels keep the signs of the entries.
class AlgebraicPreconditioner final : public Preconditioner {
 public:
  /// Neither the option `krylov` nor the hint `gradient` is read.
  explicit AlgebraicPreconditioner(const CleanMatrix& a, const SparseOptions& options = {},
                                   const MatrixHints& hints = {});

  /// Takes new values on the same pattern.
  void update(const CleanMatrix& a, UpdateDepth depth = UpdateDepth::all_levels);

  void apply(const Vector<double>& r, Vector<double>& z) override { cycle_->apply(r, z); }
  double apply_and_dot(const Vector<double>& r, Vector<double>& z) override {
    return cycle_->apply_and_dot(r, z);
  }
  bool strengthen(const Difficulty& difficulty) override;

  const AlgebraicHierarchy& hierarchy() const { return *hierarchy_; }

  /// As CyclePreconditioner::report_to, until the levels change.
  void report_to(Progress* progress) { cycle_->report_to(progress); }

 private:
  CleanMatrix a_;
  SparseOptions options_;
  std::shared_ptr<AlgebraicHierarchy> hierarchy_;
  std::optional<CyclePreconditioner> cycle_;
  bool may_choose_again_;
};

}  // namespace terrace
