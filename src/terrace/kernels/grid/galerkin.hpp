#pragma once

#include <terrace/kernels/grid/axis_coarsening.hpp>
#include <terrace/kernels/grid/block_stencil.hpp>

namespace terrace {

/// P^T A P on one pair of grids, with P linear. It holds its workspace, so that a product with new
/// coefficients allocates no field.
class GalerkinProduct {
 public:
  explicit GalerkinProduct(const GridPair& grids, int components = 1);

  /// `coarse` is a stored box. `free` holds zeros and ones: the rows of P at its zeros are dropped,
  /// which truncates the coarse basis.
  void compute(const BlockStencil& fine, BlockStencil& coarse,
               const Vector<double>* free = nullptr);

 private:
  /// The workspace has diagonal entries in place of shifts.
  using Entries = BlockStencil;

  struct Factor {
    AxisCoarsening grids;
    std::vector<AxisMap> maps;  ///< by coarse step and then by fine step

    void coarsen(const Entries& from, Entries& to) const;
  };

  const BlockStencil& stored_form(const BlockStencil& fine);
  Entries entries_of(const BlockStencil& fine, const Vector<double>* free);

  GridPair grids_;
  std::vector<Factor> factors_;
  /// The results of all factors but the last, and of that too if the coarse grid is gathered.
  std::vector<Entries> partial_;
  Vector<double> diagonal_;
  std::vector<Vector<double>> truncated_links_;
  std::optional<BlockStencil> stored_;
};

}  // namespace terrace
