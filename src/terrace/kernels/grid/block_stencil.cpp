#include <terrace/kernels/grid/block_stencil.hpp>
#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

void require_components(const BlockStencil& a, const Vector<double>& x) {
  require(x.layout().components == a.components(), "an operator on ", a.components(),
          " components cannot act on ", x.layout());
}

void sweep_component(const BlockStencil& h, int a, const Vector<double>& g, Vector<double>& d,
                     const Room* room, std::optional<Vector<double>>& work) {
  Vector<double> load = g.component(a);
  for (int b = 0; b < h.components(); ++b) {
    if (b == a) continue;
    add_product(h.block(a, b), h.block(b, a), -1, d.component(b), 1, load, *work);
    load = *work;
  }
  const Stencil<double>& own = h.block(a, a);
  Vector<double> part = d.component(a);
  room != nullptr ? colour_sweep(own, load, part, sor_weight(own), room->component(a))
                  : colour_sweep(own, load, part, sor_weight(own), SweepOrder::forward);
}

}  // namespace

BlockStencil::BlockStencil(Stencil<double> scalar) : blocks_{std::move(scalar)} {}

BlockStencil::BlockStencil(const Grid& grid, StencilShape shape, int components)
    : components_(components) {
  const Vector<double> shifts = zeros_like(grid, components * components);
  for (int n = 0; n < components * components; ++n) {
    blocks_.push_back({grid});
    blocks_.back().shifts = shifts.component(n);
  }
  widen(shape);
}

void BlockStencil::widen(StencilShape shape) {
  while (blocks_.front().links.size() < forward_offsets(grid().dimension(), shape).size()) {
    const Vector<double> link = zeros_like(grid(), components_ * components_);
    for (int n = 0; n < components_ * components_; ++n) {
      blocks_[n].links.push_back(link.component(n));
    }
  }
}

void apply(const BlockStencil& a, const Vector<double>& x, Vector<double>& y) {
  require_components(a, x);
  require_alike("applying a stencil", x, y);
  const Batch batch(x.context());
  for (int row = 0; row < a.components(); ++row) {
    Vector<double> sum = y.component(row);
    apply(a.block(row, row), x.component(row), sum);
    for (int b = 0; b < a.components(); ++b) {
      if (b != row) add_product(a.block(row, b), a.block(b, row), 1, x.component(b), 1, sum, sum);
    }
  }
}

DirectionMeasures smooth_direction(const BlockStencil& h, const Vector<double>& g,
                                   Vector<double>& d, int sweeps, const Room* room,
                                   std::optional<Vector<double>>& work) {
  require_components(h, d);
  require_alike("smoothing", d, g);
  const int components = h.components();
  if (components > 1 && !work) work = zeros_like(h.grid());
  const Batch batch(d.context());
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int a = 0; a < components; ++a) sweep_component(h, a, g, d, room, work);
  }
  const auto sums = d.context().in_one_reduction([&] {
    DirectionMeasures total;
    for (int a = 0; a < components; ++a) {
      const Vector<double> part = d.component(a);
      const DirectionMeasures own = measure_direction(h.block(a, a), g.component(a), part);
      total.slope += own.slope;
      total.curvature += own.curvature;
      total.squared_length += own.squared_length;
      // Where H is positive, this multiple of its diagonal blocks dominates it.
      total.gradient_curvature_bound += components * own.gradient_curvature_bound;
      for (int b = 0; b < a; ++b) {
        add_product(h.block(a, b), h.block(b, a), 1, d.component(b), 0, part, *work);
        total.curvature += 2 * dot(part, *work);
      }
    }
    return std::array{total.slope, total.curvature, total.squared_length,
                      total.gradient_curvature_bound};
  });
  return {sums[0], sums[1], sums[2], sums[3]};
}

}  // namespace terrace
