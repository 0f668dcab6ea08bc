#include <algorithm>
#include <cmath>
#include <terrace/kernels/grid/diffusion.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Point;
using detail::Sums;
using detail::Tail;

// Forms no product of the two, which could leave the range of double.
KOKKOS_FORCEINLINE_FUNCTION double harmonic_mean(double a, double b) {
  const double low = a < b ? a : b;
  const double high = a < b ? b : a;
  return low * (high / (0.5 * low + 0.5 * high));
}

// Sets link m and adds to the shifts. `extremes` gets the largest k and the largest -k.
void set_links(const Vector<double>& coefficient, int m, double weight, Stencil<double>& stencil,
               Sums<2>& extremes) {
  const int axis = detail::axis_of_link(m);
  const Index ahead = axis == 2 ? 1 : stencil.layout().stride[axis];
  const double* k = coefficient.data();
  double* links = stencil.links[m].data();
  double* shifts = stencil.shifts->data();
  detail::reduce_into<Tail::padded, Reduction::maximum>(
      extremes, stencil.context(), "terrace::diffusion::links", stencil.layout(),
      KOKKOS_LAMBDA(Point p) {
        // Only ghosts are zero.
        const double own = k[p.index];
        const double next = k[p.index + ahead];
        const double mean = harmonic_mean(own, next);
        p.store(links, weight * (next == 0 ? own : mean));
        p.store(shifts, shifts[p.index] + weight * (k[p.index - ahead] == 0 ? own : 0));
        return Sums<2>{{own, -own}};
      });
}

std::string index_text(const Grid& grid, Index flat) {
  const GridPart part = grid.own_part();
  std::string text;
  for (int side = grid.dimension() - 1; side >= 0; --side) {
    text = join_text(part.first[side] + flat % part.points[side], text.empty() ? "" : ", ", text);
    flat /= part.points[side];
  }
  return "[" + text + "]";
}

// Names the first value that gives no usable link, if this rank has one.
template <class Predicate>
void refuse(const Grid& grid, const Vector<double>& k, const std::string& name,
            const Predicate& is_usable) {
  const std::vector<double> values = to_host(grid, k);
  const auto bad = std::find_if_not(values.begin(), values.end(), is_usable);
  if (bad == values.end()) return;
  const std::string found = join_text(*bad, " at index ", index_text(grid, bad - values.begin()));
  require(*bad > 0 && std::isfinite(*bad), name, " must be positive and finite, but is ", found);
  throw Error(join_text(name, " is ", found,
                        ", which over spacing^2 leaves the range of double precision"));
}

}  // namespace

Stencil<double> diffusion(const Grid& grid, const Vector<double>& k) {
  return diffusion(grid, std::vector<Vector<double>>(grid.dimension(), k));
}

Stencil<double> diffusion(const Grid& grid, const std::vector<Vector<double>>& k) {
  const int dimension = grid.dimension();
  require(static_cast<int>(k.size()) == dimension, "a grid of ", dimension,
          " dimensions needs as many coefficients, not ", k.size());
  for (const auto& field : k) require_alike("the coefficient", grid, field);
  grid.require_zero_boundary("diffusion");
  const std::array<double, 3> weights = laplacian(grid).weights;
  auto stencil = Stencil<double>::stored(grid, StencilShape::star);
  Sums<2> extremes[3];
  {
    const Batch batch(grid.context());
    for (int m = 0; m < dimension; ++m) {
      const int axis = detail::axis_of_link(m);
      request_ghosts(stencil, k[grid.user_axis(axis)]);
      set_links(k[grid.user_axis(axis)], m, weights[axis], stencil, extremes[m]);
    }
    grid.context().settle();
  }
  for (int m = 0; m < dimension; ++m) {
    const int axis = detail::axis_of_link(m);
    // A row's magnitude is the sum of up to twelve links.
    const auto is_usable = [weight = weights[axis]](double value) {
      return value > 0 && std::isnormal(weight * value) && std::isfinite(12 * weight * value);
    };
    if (is_usable(extremes[m][0]) && is_usable(-extremes[m][1])) continue;
    const int side = grid.user_axis(axis);
    const bool shared = k.front().data() == k.back().data() && k[side].data() == k.front().data();
    const std::string name =
        shared ? "the coefficient" : join_text("the coefficient of axis ", side);
    grid.context().ranks().together([&] { refuse(grid, k[side], name, is_usable); });
  }
  share_links(stencil);
  return stencil;
}

}  // namespace terrace
