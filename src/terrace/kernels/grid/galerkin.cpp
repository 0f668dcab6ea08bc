#include <terrace/kernels/grid/galerkin.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using detail::Point;
using detail::Tail;

// out = the shift + sign * the links of the row
template <class StencilPoint>
void launch_add_links(const StencilPoint& a, const double* shifts, double sign,
                      Vector<double>& result) {
  double* out = result.data();
  detail::for_each_point<Tail::padded>(
      result.context(), "terrace::galerkin::diagonal", result.layout(), KOKKOS_LAMBDA(Point p) {
        const double shift = shifts[p.index];
        p.store(out, shift + sign * (a.summary(p).diagonal - shift));
      });
}

void add_links(const BlockStencil& stencil, int a, int b, double sign, Vector<double>& result) {
  const Stencil<double>& block = stencil.block(a, b);
  detail::visit_stored_stencil(block, stencil.block(b, a), [&](const auto& point) {
    launch_add_links(point, block.shifts->data(), sign, result);
  });
}

void truncate(const Vector<double>& entry, const double* row_is_free, const double* column_is_free,
              Vector<double>& result) {
  const double* in = entry.data();
  double* out = result.data();
  detail::for_each_point<Tail::padded>(
      result.context(), "terrace::galerkin::truncate", result.layout(), KOKKOS_LAMBDA(Point p) {
        p.store(out, in[p.index] * row_is_free[p.index] * column_is_free[p.index]);
      });
}

// The matrix entries (p, p + offset) of a block, as a field of p, if its shape has them.
std::optional<AxisTerm> entry_at(const BlockStencil& entries, int a, int b,
                                 const Displacement& offset) {
  if (offset == Displacement{}) return AxisTerm{nullptr, entries.block(a, b).shifts->data()};
  const Grid& grid = entries.grid();
  const auto& offsets = forward_offsets(grid.dimension(), entries.shape());
  for (std::size_t m = 0; m < offsets.size(); ++m) {
    if (offsets[m] == offset) return AxisTerm{nullptr, entries.block(a, b).links[m].data(), -1};
    if (offsets[m] == Displacement{-offset[0], -offset[1], -offset[2]}) {
      const double* link = entries.block(b, a).links[m].data();
      return AxisTerm{nullptr, link + detail::distance(grid.layout(), offset), -1};
    }
  }
  return std::nullopt;
}

std::vector<Vector<double>> fields_of(const BlockStencil& stencil) {
  std::vector<Vector<double>> fields;
  for (const Stencil<double>& block : stencil.blocks()) {
    fields.insert(fields.end(), block.links.begin(), block.links.end());
    fields.push_back(*block.shifts);
  }
  return fields;
}

void share_entries(const BlockStencil& stencil, const Reach& reach) {
  const Distribution& distribution = *stencil.grid().distribution();
  if (distribution.has_seams()) distribution.update_ghosts(fields_of(stencil), reach);
}

}  // namespace

GalerkinProduct::GalerkinProduct(const GridPair& grids, int components)
    : grids_(grids), diagonal_(zeros_like(grids.fine, components * components)) {
  for (const AxisCoarsening& factor : AxisCoarsening::factors(grids)) {
    if (!factors_.empty()) partial_.emplace_back(factor.fine(), StencilShape::box, components);
    factors_.push_back({factor, {}});
    for (int n = 0; n < 9; ++n)
      factors_.back().maps.push_back(factor.galerkin(n / 3 - 1, n % 3 - 1));
  }
  if (grids.gathers()) partial_.emplace_back(grids.beside_fine, StencilShape::box, components);
}

void GalerkinProduct::Factor::coarsen(const Entries& from, Entries& to) const {
  const int axis = grids.axis();
  Reach reach = kAllGhosts;
  reach.depth[axis] = kDeepestGhosts;
  share_entries(from, reach);
  const auto coarsen_entry = [&](int a, int b, Displacement offset, double sign,
                                 Vector<double>& out) {
    const int coarse_step = offset[axis];
    std::vector<AxisTerm> terms;
    for (int step = -1; step <= 1; ++step) {
      offset[axis] = step;
      if (const auto entry = entry_at(from, a, b, offset)) {
        terms.push_back({&maps[3 * coarse_step + step + 4], entry->field, sign * entry->factor});
      }
    }
    sum_along_axis(axis, terms, grids.fine().layout(), out);
  };
  const auto& offsets = forward_offsets(to.grid().dimension(), StencilShape::box);
  for (int a = 0; a < to.components(); ++a) {
    for (int b = 0; b < to.components(); ++b) {
      Stencil<double>& block = to.block(a, b);
      for (std::size_t m = 0; m < offsets.size(); ++m) {
        coarsen_entry(a, b, offsets[m], -1, block.links[m]);
      }
      coarsen_entry(a, b, Displacement{}, 1, *block.shifts);
    }
  }
}

const BlockStencil& GalerkinProduct::stored_form(const BlockStencil& fine) {
  if (fine.is_stored()) return fine;
  if (!stored_) stored_.emplace(fine.grid(), StencilShape::star, 1);
  Stencil<double>& stencil = stored_->block(0, 0);
  for (Vector<double>& link : stencil.links) fill(link, 0);
  fill(*stencil.shifts, 0);
  add(stencil, 1, fine.block(0, 0), stencil);
  return *stored_;
}

GalerkinProduct::Entries GalerkinProduct::entries_of(const BlockStencil& fine,
                                                     const Vector<double>* free) {
  const Grid& grid = fine.grid();
  const int components = fine.components();
  const auto& offsets = forward_offsets(grid.dimension(), fine.shape());
  while (free != nullptr && truncated_links_.size() < offsets.size()) {
    truncated_links_.push_back(zeros_like(diagonal_));
  }
  if (free != nullptr) grid.distribution()->update_ghosts<double>({*free}, kAllGhosts);
  Entries entries = fine;
  for (int n = 0; n < components * components; ++n) {
    Stencil<double>& block = entries.blocks()[n];
    block.shifts = diagonal_.component(n);
    add_links(fine, n / components, n % components, 1, *block.shifts);
    if (free == nullptr) continue;
    const double* rows = free->component(n / components).data();
    const double* columns = free->component(n % components).data();
    truncate(*block.shifts, rows, columns, *block.shifts);
    for (std::size_t m = 0; m < offsets.size(); ++m) {
      block.links[m] = truncated_links_[m].component(n);
      truncate(fine.blocks()[n].links[m], rows,
               columns + detail::distance(grid.layout(), offsets[m]), block.links[m]);
    }
  }
  return entries;
}

void GalerkinProduct::compute(const BlockStencil& fine, BlockStencil& coarse,
                              const Vector<double>* free) {
  const int components = fine.components();
  require_alike("Galerkin product", grids_.fine, fine.grid());
  require_alike("Galerkin product", grids_.coarse, coarse.grid());
  require(
      components * components == diagonal_.layout().components && coarse.components() == components,
      "a Galerkin product's operands differ in their components");
  require(coarse.block(0, 0).links.size() ==
              forward_offsets(coarse.grid().dimension(), StencilShape::box).size(),
          "a Galerkin product needs a stored box stencil");
  const Batch batch(diagonal_.context());
  const Entries entries = entries_of(stored_form(fine), free);
  for (std::size_t n = 0; n < factors_.size(); ++n) {
    factors_[n].coarsen(n == 0 ? entries : partial_[n - 1],
                        n == partial_.size() ? coarse : partial_[n]);
  }
  grids_.gathers() ? grids_.gather(fields_of(partial_.back()), fields_of(coarse), kAllGhosts)
                   : share_entries(coarse, kAllGhosts);
  for (int n = 0; n < components * components; ++n) {
    add_links(coarse, n / components, n % components, -1, *coarse.blocks()[n].shifts);
  }
  diagonal_.context().flush();
}

}  // namespace terrace
