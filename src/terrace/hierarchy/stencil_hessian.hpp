#pragma once

#include <terrace/hierarchy/hessian.hpp>
#include <terrace/kernels/grid/block_stencil.hpp>
#include <utility>

namespace terrace {

class StencilHessian final : public Hessian {
 public:
  explicit StencilHessian(BlockStencil stencil) : stencil_(std::move(stencil)) {}
  explicit StencilHessian(Stencil<double> stencil) : stencil_(std::move(stencil)) {}

  void apply(const Vector<double>& v, Vector<double>& product) const override;
  std::optional<DirectionMeasures> smooth(const Vector<double>& g, Vector<double>& d,
                                          int sweeps) const override;
  std::optional<DirectionMeasures> smooth_within(const Room& room, const Vector<double>& g,
                                                 Vector<double>& d, int sweeps) const override;
  void add(double factor, const Hessian& other, std::unique_ptr<Hessian>& sum) const override;

  /// The stencil of a Hessian, which must be of this class.
  static const BlockStencil& stencil_of(const Hessian& hessian);

  /// The stored box stencil in `slot`, which is made on first use, for a product to overwrite.
  static BlockStencil& storage_in(std::unique_ptr<Hessian>& slot, const Grid& grid, int components);

 private:
  static StencilHessian& box_in(std::unique_ptr<Hessian>& slot, const Grid& grid, int components);

  BlockStencil stencil_;
  /// A sum may hold links in its ghosts, which a product does not overwrite.
  bool is_sum_ = false;
  mutable std::optional<Vector<double>> work_;
};

}  // namespace terrace
