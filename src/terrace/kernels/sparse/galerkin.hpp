#pragma once

#include <optional>
#include <terrace/kernels/sparse/library_kernels.hpp>
#include <terrace/kernels/sparse/prolongation.hpp>

namespace terrace {

/// The coarse matrix P^T A P, in double. Construction finds its pattern and its first values. Its
/// rows have no repeated entries, and need not be sorted.
class SparseGalerkin {
 public:
  SparseGalerkin(const SparseMatrix& a, Prolongation p);

  /// None if the result would have more than `most_entries`, which CPUs find out before they have
  /// stored many more.
  static std::optional<SparseGalerkin> within(Index most_entries, const SparseMatrix& a,
                                              Prolongation p);

  /// The numeric phase alone, for a matrix with the pattern of the first. It overwrites `coarse`.
  void update(const SparseMatrix& a);

  /// Frees the values on CPUs. There is no `coarse` until the next update, which allocates anew.
  void forget_values();

  const Prolongation& prolongation() const { return p_; }
  const SparseMatrix& coarse() const { return *coarse_; }

 private:
  SparseGalerkin(Index most_entries, const SparseMatrix& a, Prolongation p);

  struct ByLibrary {
    SparseMatrix p, p_transposed;
    detail::LibraryProduct a_p, whole;
  };

  Prolongation p_;
  std::optional<SparseMatrix> coarse_;
  SparseMatrix::Offsets offsets_;
  SparseMatrix::Indices indices_;
  std::optional<ByLibrary> by_library_;
};

}  // namespace terrace
