#pragma once

#include <terrace/hierarchy/clean_matrix.hpp>
#include <terrace/solvers/linear/matrix_hints.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>

namespace terrace {

/// Lets a preconditioner that lives on one rank serve a matrix on many. Levels on a few hundred
/// rows per rank would be both slower and weaker.
class GatheredPreconditioner final : public Preconditioner {
 public:
  /// Whether a matrix on several ranks is small enough.
  static bool suits(const SparseMatrix& a);

  explicit GatheredPreconditioner(const SparseMatrix& a);

  /// What to build the preconditioner from. Hints must hold no prolongations.
  static CleanMatrix gather(const CleanMatrix& a);
  static MatrixHints gather(const MatrixHints& hints);

  /// It must outlive the calls that follow.
  void use(Preconditioner& inner) { inner_ = &inner; }

  void apply(const Vector<double>& r, Vector<double>& z) override;
  void expect_norm(double norm) override { inner_->expect_norm(norm); }
  bool strengthen(const Difficulty& difficulty) override { return inner_->strengthen(difficulty); }

 private:
  SparseMatrix inwards_, outwards_;
  Vector<double> r_, z_;
  Preconditioner* inner_ = nullptr;
};

}  // namespace terrace
