#pragma once

#include <memory>
#include <optional>
#include <terrace/kernels/sparse/galerkin_rows.hpp>
#include <terrace/kernels/sparse/library_kernels.hpp>
#include <terrace/kernels/sparse/prolongation.hpp>

namespace terrace {

namespace detail {
class Labels;
}

/// The coarse matrix P^T A P, in double. Construction finds its pattern and its first values. Its
/// rows have no repeated entries, and need not be sorted. They belong to the ranks that own the
/// columns of P.
class SparseGalerkin {
 public:
  SparseGalerkin(const SparseMatrix& a, Prolongation p);

  /// None if the result would have more entries than the ranks' `most_entries` together, which CPUs
  /// find out before they have stored many more.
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

  /// Turns this rank's terms of the product into `coarse`.
  void sum_over_ranks();

  struct ByLibrary {
    SparseMatrix p, p_transposed;
    detail::LibraryProduct a_p, whole;
  };

  Prolongation p_;
  detail::GalerkinFactors factors_;
  /// Of the columns of `part_`, on several ranks.
  std::shared_ptr<const detail::Labels> labels_;
  /// The terms from this rank's fine rows, and their sum over the ranks.
  std::optional<SparseMatrix> part_, coarse_;
  SparseMatrix::Offsets offsets_;
  SparseMatrix::Indices indices_;
  std::optional<ByLibrary> by_library_;
};

}  // namespace terrace
