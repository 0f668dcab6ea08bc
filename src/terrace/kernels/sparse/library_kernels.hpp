#pragma once

// KokkosKernels' sparse products, which GPUs use. Its headers are slow to compile and differ
// between versions, so one source file holds them.

#include <memory>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace::detail {

/// y = A x + keep y. If `keep` is 0, y is not read. x covers the ghosts too.
void library_apply(const SparseMatrix& a, const double* x, double keep, double* y);

/// The product A B, whose symbolic work is kept. Its rows are sorted, and so must be those of
/// the operands, for vendors' libraries.
class LibraryProduct {
 public:
  LibraryProduct(const SparseMatrix& a, const SparseMatrix& b);

  /// For new values on the same patterns.
  void update(const SparseMatrix& a, const SparseMatrix& b);

  const SparseMatrix& result() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace terrace::detail
