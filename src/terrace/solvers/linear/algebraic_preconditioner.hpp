#pragma once

#include <terrace/solvers/linear/algebraic_cycle.hpp>

namespace terrace {

/// A cycle of algebraic multigrid that chooses its levels, and chooses again when an iteration is
/// slow: if updates have left them far worse than fresh ones, or if another kind of coarsening that
/// the options leave open does far better in a short trial.
class AlgebraicPreconditioner final : public Preconditioner {
 public:
  /// Neither the option `krylov` nor the hint `gradient` is read. If the diagonal has both signs,
  /// the cycle is not symmetric.
  explicit AlgebraicPreconditioner(const CleanMatrix& a, const SparseOptions& options = {},
                                   MatrixHints hints = {});

  /// Takes new values on the same pattern.
  void update(const CleanMatrix& a, UpdateDepth depth = UpdateDepth::all_levels);

  void apply(const Vector<double>& r, Vector<double>& z) override { cycle_->apply(r, z); }
  double apply_and_dot(const Vector<double>& r, Vector<double>& z) override {
    return cycle_->apply_and_dot(r, z);
  }
  void expect_norm(double norm) override { cycle_->expect_norm(norm); }
  bool strengthen(const Difficulty& difficulty) override;

  const AlgebraicHierarchy& hierarchy() const { return cycle_->hierarchy(); }

  /// As CyclePreconditioner::report_to, until the levels change.
  void report_to(Progress* progress) { cycle_->report_to(progress); }
  bool is_reporting() const { return cycle_->is_reporting(); }

 private:
  void choose_levels();
  bool try_alternatives();

  CleanMatrix a_;
  SparseOptions options_;
  MatrixHints hints_;
  std::unique_ptr<AlgebraicCycle> cycle_;
  bool is_updated_ = false;
  bool has_alternatives_ = false;
  /// The most iterations that fresh levels were expected to need still, when they were slow.
  double usual_iterations_ = 0;
};

}  // namespace terrace
