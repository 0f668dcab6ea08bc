#pragma once

#include <terrace/hierarchy/transfer.hpp>
#include <terrace/kernels/grid/galerkin.hpp>
#include <terrace/kernels/grid/tabulated_transfers.hpp>
#include <utility>

namespace terrace {

/// Linear interpolation between two grids, for fields with any number of components.
class GridTransfer final : public Transfer {
 public:
  explicit GridTransfer(GridPair grids) : grids_(std::move(grids)) {}

  void prolong(const Vector<double>& coarse, Vector<double>& fine) const override;
  void restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const override;
  void restrict_state(const Vector<double>& fine, Vector<double>& coarse) const override;
  void restrict_room(const Vector<double>& fine, Vector<double>& coarse) const override;
  double norm() const override;
  void interpolate(const Vector<double>& coarse, Vector<double>& fine) const override;
  void interpolate_state(const Vector<double>& coarse, Vector<double>& fine) const override;
  bool coarsens_hessians() const override { return true; }
  void coarsen(const Hessian& fine, const Vector<double>* free,
               std::unique_ptr<Hessian>& coarse) override;

 private:
  TabulatedTransfers& tabulated() const;

  GridPair grids_;
  mutable std::optional<TabulatedTransfers> tabulated_;
  std::optional<GalerkinProduct> product_;
};

}  // namespace terrace
