#include <cmath>
#include <terrace/hierarchy/grid_transfer.hpp>
#include <terrace/hierarchy/stencil_hessian.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>

namespace terrace {
namespace {

template <class Move>
void for_each_component(const Vector<double>& from, Vector<double>& to, const Move& move) {
  require(from.layout().components == to.layout().components, "a transfer cannot lead from ",
          from.layout(), " to ", to.layout());
  for (int n = 0; n < from.layout().components; ++n) {
    Vector<double> part = to.component(n);
    move(from.component(n), part);
  }
}

}  // namespace

TabulatedTransfers& GridTransfer::tabulated() const {
  return tabulated_ ? *tabulated_ : tabulated_.emplace(grids_);
}

void GridTransfer::prolong(const Vector<double>& coarse, Vector<double>& fine) const {
  for_each_component(coarse, fine, [&](const auto& from, auto& to) {
    grids_.fine.is_fixed_all_round() ? terrace::prolong(grids_, from, to, Update::overwrite)
                                     : tabulated().prolong(from, to);
  });
}

void GridTransfer::restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const {
  for_each_component(fine, coarse, [&](const auto& from, auto& to) {
    grids_.fine.is_fixed_all_round() ? restrict_sum(grids_, from, to)
                                     : tabulated().restrict_sum(from, to);
  });
}

void GridTransfer::restrict_state(const Vector<double>& fine, Vector<double>& coarse) const {
  for_each_component(fine, coarse, [&](const auto& from, auto& to) {
    grids_.fine.is_fixed_all_round() ? restrict_average(grids_, from, to)
                                     : tabulated().restrict_average(from, to);
  });
}

void GridTransfer::restrict_room(const Vector<double>& fine, Vector<double>& coarse) const {
  for_each_component(fine, coarse,
                     [&](const auto& from, auto& to) { tabulated().restrict_least(from, to); });
}

// The rows of P sum to at most 1, and its columns to about the ratio of the cells' volumes.
double GridTransfer::norm() const { return std::sqrt(grids_.volume_ratio()); }

void GridTransfer::interpolate(const Vector<double>& coarse, Vector<double>& fine) const {
  for_each_component(coarse, fine, [&](const auto& from, auto& to) {
    grids_.fine.is_fixed_all_round() ? interpolate_cubic(grids_, from, to, Update::overwrite)
                                     : tabulated().interpolate(from, to);
  });
}

void GridTransfer::interpolate_state(const Vector<double>& coarse, Vector<double>& fine) const {
  int component = 0;
  for_each_component(coarse, fine, [&](const auto& from, auto& to) {
    tabulated().interpolate_state(from, component++, to);
  });
}

void GridTransfer::coarsen(const Hessian& fine, const Vector<double>* free,
                           std::unique_ptr<Hessian>& coarse) {
  const BlockStencil& stencil = StencilHessian::stencil_of(fine);
  if (!product_) product_.emplace(grids_, stencil.components());
  product_->compute(stencil,
                    StencilHessian::storage_in(coarse, grids_.coarse, stencil.components()), free);
}

}  // namespace terrace
