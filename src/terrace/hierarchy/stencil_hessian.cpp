#include <terrace/hierarchy/stencil_hessian.hpp>
#include <terrace/kernels/vector_ops.hpp>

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
  StencilHessian& target = box_in(sum, stencil_.grid(), stencil_.components());
  target.is_sum_ = true;
  BlockStencil& result = target.stencil_;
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

StencilHessian& StencilHessian::box_in(std::unique_ptr<Hessian>& slot, const Grid& grid,
                                       int components) {
  if (!slot) {
    slot = std::make_unique<StencilHessian>(BlockStencil(grid, StencilShape::box, components));
  }
  return dynamic_cast<StencilHessian&>(*slot);
}

BlockStencil& StencilHessian::storage_in(std::unique_ptr<Hessian>& slot, const Grid& grid,
                                         int components) {
  StencilHessian& target = box_in(slot, grid, components);
  if (!std::exchange(target.is_sum_, false)) return target.stencil_;
  for (const Stencil<double>& block : target.stencil_.blocks()) {
    for (const Vector<double>& link : block.links) {
      Vector<double> with_ghosts(link.context(), link.view());
      fill(with_ghosts, 0);
    }
  }
  grid.context().flush();
  return target.stencil_;
}

}  // namespace terrace
