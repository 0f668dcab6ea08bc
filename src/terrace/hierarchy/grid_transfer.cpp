#include <cmath>
#include <terrace/hierarchy/grid_transfer.hpp>
#include <terrace/hierarchy/stencil_hessian.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>

namespace terrace {

void GridTransfer::prolong(const Vector<double>& coarse, Vector<double>& fine) const {
  terrace::prolong(grids_, coarse, fine, Update::overwrite);
}

void GridTransfer::restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const {
  restrict_sum(grids_, fine, coarse);
}

void GridTransfer::restrict_state(const Vector<double>& fine, Vector<double>& coarse) const {
  restrict_average(grids_, fine, coarse);
}

// The rows of P sum to at most 1, and its columns to at most the ratio of the cells' volumes.
double GridTransfer::norm() const { return std::sqrt(grids_.volume_ratio()); }

void GridTransfer::interpolate(const Vector<double>& coarse, Vector<double>& fine) const {
  interpolate_cubic(grids_, coarse, fine, Update::overwrite);
}

void GridTransfer::coarsen(const Hessian& fine, std::unique_ptr<Hessian>& coarse) {
  if (!product_) product_.emplace(grids_);
  product_->compute(StencilHessian::stencil_of(fine),
                    StencilHessian::storage_in(coarse, grids_.coarse));
}

}  // namespace terrace
