#pragma once

#include <terrace/hierarchy/algebraic_coarsening.hpp>
#include <terrace/hierarchy/transfer.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>

namespace terrace {

/// The next level of a Hessian without repeated entries, which need not be definite: the product is
/// that of a positive likeness. None if the level is small, or better left to its smoother.
std::optional<SparseGalerkin> choose_level(AlgebraicCoarsener& coarsener,
                                           const SparseMatrix& hessian);

/// An algebraic prolongation, which coarsens SparseHessians on one pattern. Its coarse unknowns
/// stand for steps only, so it serves Galerkin and subspace models.
class SparseTransfer final : public Transfer {
 public:
  explicit SparseTransfer(SparseGalerkin product);

  const SparseMatrix& coarse_matrix() const { return product_.coarse(); }

  void prolong(const Vector<double>& coarse, Vector<double>& fine) const override;
  void restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const override;
  void restrict_state(const Vector<double>& fine, Vector<double>& coarse) const override;
  void restrict_room(const Vector<double>& fine, Vector<double>& coarse) const override;
  double norm() const override { return norm_; }
  bool coarsens_hessians() const override { return true; }
  void coarsen(const Hessian& fine, const Vector<double>* free,
               std::unique_ptr<Hessian>& coarse) override;

 private:
  SparseGalerkin product_;
  DeviceArray<double> truncated_values_;
  double norm_;
};

}  // namespace terrace
