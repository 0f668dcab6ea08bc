#include <terrace/hierarchy/stencil_hessian.hpp>

namespace terrace {

void StencilHessian::apply(const Vector<double>& v, Vector<double>& product) const {
  terrace::apply(stencil_, v, product);
}

std::optional<DirectionMeasures> StencilHessian::smooth(const Vector<double>& g, Vector<double>& d,
                                                        int sweeps) const {
  return smooth_direction(stencil_, g, d, sweeps, nullptr, work_);
}

std::optional<DirectionMeasures> StencilHessian::smooth_within(const Room& room,
                                                               const Vector<double>& g,
                                                               Vector<double>& d,
                                                               int sweeps) const {
  return smooth_direction(stencil_, g, d, sweeps, &room, work_);
}

void StencilHessian::add(double factor, const Hessian& other, std::unique_ptr<Hessian>& sum) const {
  const BlockStencil& term = stencil_of(other);
  BlockStencil& result = storage_in(sum, stencil_.grid(), stencil_.components());
  require(term.components() == stencil_.components(), "adding Hessians: the components differ");
  for (std::size_t n = 0; n < result.blocks().size(); ++n) {
    terrace::add(stencil_.blocks()[n], factor, term.blocks()[n], result.blocks()[n]);
  }
}

const BlockStencil& StencilHessian::stencil_of(const Hessian& hessian) {
  const auto* on_grid = dynamic_cast<const StencilHessian*>(&hessian);
  if (on_grid == nullptr) {
    throw Error("second-order and Galerkin models on a grid need a StencilHessian");
  }
  return on_grid->stencil_;
}

BlockStencil& StencilHessian::storage_in(std::unique_ptr<Hessian>& slot, const Grid& grid,
                                         int components) {
  if (!slot) {
    slot = std::make_unique<StencilHessian>(BlockStencil(grid, StencilShape::box, components));
  }
  return dynamic_cast<StencilHessian&>(*slot).stencil_;
}

}  // namespace terrace
