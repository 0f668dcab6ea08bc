#pragma once

// KokkosKernels' sparse products, which GPUs use. Its headers are slow to compile and differ
// between versions, so one source file holds them.

#include <memory>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace::detail {

/// y = A x + keep y
void library_apply(const SparseMatrix& a, const double* x, double keep, double* y);

/// The product A B, whose symbolic work is kept. Vendors' libraries need sorted rows.
class LibraryProduct {
 public:
  LibraryProduct(const SparseMatrix& a, const SparseMatrix& b);

  /// For new values on the same patterns. Entries may change places within their rows.
  void update(const SparseMatrix& a, const SparseMatrix& b);

  const SparseMatrix& result() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace terrace::detail
