#include <terrace/hierarchy/stencil_hessian.hpp>
#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>

namespace terrace {

void StencilHessian::apply(const Vector<double>& v, Vector<double>& product) const {
  terrace::apply(stencil_, v, product);
}

std::optional<DirectionMeasures> StencilHessian::smooth(const Vector<double>& g, Vector<double>& d,
                                                        int sweeps) const {
  const Batch batch(stencil_.context());
  const double weight = sor_weight(stencil_);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    colour_sweep(stencil_, g, d, weight, SweepOrder::forward);
  }
  return measure_direction(stencil_, g, d);
}

void StencilHessian::add(double factor, const Hessian& other, std::unique_ptr<Hessian>& sum) const {
  terrace::add(stencil_, factor, stencil_of(other), storage_in(sum, stencil_.grid));
}

const Stencil<double>& StencilHessian::stencil_of(const Hessian& hessian) {
  const auto* on_grid = dynamic_cast<const StencilHessian*>(&hessian);
  if (on_grid == nullptr) {
    throw Error("second-order and Galerkin models on a grid need a StencilHessian");
  }
  return on_grid->stencil_;
}

Stencil<double>& StencilHessian::storage_in(std::unique_ptr<Hessian>& slot, const Grid& grid) {
  if (!slot) {
    slot = std::make_unique<StencilHessian>(Stencil<double>::stored(grid, StencilShape::box));
  }
  return dynamic_cast<StencilHessian&>(*slot).stencil_;
}

}  // namespace terrace
