#pragma once

#include <terrace/hierarchy/transfer.hpp>
#include <terrace/kernels/grid/galerkin.hpp>
#include <utility>

namespace terrace {

/// Linear interpolation between two grids.
class GridTransfer final : public Transfer {
 public:
  explicit GridTransfer(GridPair grids) : grids_(std::move(grids)) {}

  void prolong(const Vector<double>& coarse, Vector<double>& fine) const override;
  void restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const override;
  void restrict_state(const Vector<double>& fine, Vector<double>& coarse) const override;
  double norm() const override;
  void interpolate(const Vector<double>& coarse, Vector<double>& fine) const override;
  bool coarsens_hessians() const override { return true; }
  void coarsen(const Hessian& fine, std::unique_ptr<Hessian>& coarse) override;

 private:
  GridPair grids_;
  std::optional<GalerkinProduct<double>> product_;
};

}  // namespace terrace
