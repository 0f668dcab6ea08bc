#pragma once

#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/solvers/linear/cycle_preconditioner.hpp>
#include <terrace/solvers/linear/matrix_hints.hpp>
#include <terrace/solvers/linear/sparse_options.hpp>

namespace terrace {

/// What the rows of a matrix are divided by before its levels are made.
enum class RowDivisor { none, diagonal_sign, diagonal };

/// One choice of levels for a matrix, with their cycle.
class AlgebraicCycle final : public Preconditioner {
 public:
  AlgebraicCycle(const CleanMatrix& a, const SparseOptions& options, const MatrixHints& hints,
                 RowDivisor divisor);

  void update(const CleanMatrix& a, UpdateDepth depth);

  void apply(const Vector<double>& r, Vector<double>& z) override;
  double apply_and_dot(const Vector<double>& r, Vector<double>& z) override;
  void expect_norm(double norm) override {
    if (!divisors_) cycle_.expect_norm(norm);
  }
  bool strengthen(const Difficulty& difficulty) override { return cycle_.strengthen(difficulty); }

  const AlgebraicHierarchy& hierarchy() const { return *hierarchy_; }
  void report_to(Progress* progress) { cycle_.report_to(progress); }
  bool is_reporting() const { return cycle_.is_reporting(); }

 private:
  CleanMatrix divided(const CleanMatrix& a);

  RowDivisor divisor_;
  std::optional<Vector<double>> divisors_, divided_residual_;
  std::shared_ptr<AlgebraicHierarchy> hierarchy_;
  CyclePreconditioner cycle_;
};

}  // namespace terrace
