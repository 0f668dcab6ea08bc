#pragma once

#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/solvers/linear/cycle_preconditioner.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>

namespace terrace {

/// A cycle of algebraic multigrid, with its levels. A slow iteration may get new ones: if updates
/// have left them far worse than fresh ones, or if those of a matrix that is not symmetric are
/// unstable. The latter get plain aggregation, which keeps the signs of the entries.
class AlgebraicPreconditioner final : public Preconditioner {
 public:
  /// Neither the option `krylov` nor the hint `gradient` is read.
  explicit AlgebraicPreconditioner(const CleanMatrix& a, const SparseOptions& options = {},
                                   MatrixHints hints = {});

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
  void choose_levels();

  CleanMatrix a_;
  SparseOptions options_;
  MatrixHints hints_;
  std::shared_ptr<AlgebraicHierarchy> hierarchy_;
  std::unique_ptr<CyclePreconditioner> cycle_;
  bool is_updated_ = false;
  /// The most iterations that fresh levels were expected to need still, when they were slow.
  double usual_iterations_ = 0;
};

}  // namespace terrace
