#pragma once

#include <terrace/kernels/grid/grid_pair.hpp>
#include <terrace/kernels/grid/stencil.hpp>
#include <vector>

namespace terrace {

/// P^T A P for stencils on one pair of grids. It holds its workspace, so that a product with new
/// coefficients allocates nothing.
template <class T>
class GalerkinProduct {
 public:
  explicit GalerkinProduct(const GridPair& grids);

  /// `coarse` is a stored box stencil on the coarse grid.
  void compute(const Stencil<T>& fine, Stencil<T>& coarse);

 private:
  GridPair grids_;
  /// P is a product of one factor per coarsened axis, applied in turn.
  std::vector<GridPair> factors_;
  /// The results of all factors but the last, with the diagonal in place of the shifts.
  std::vector<Stencil<T>> partial_;
  Vector<T> fine_work_, other_fine_work_;
};

}  // namespace terrace
