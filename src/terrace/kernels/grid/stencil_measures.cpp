#include <terrace/kernels/grid/stencil_measures.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Point;
using detail::Sums;
using detail::Tail;

template <class StencilPoint>
Sums<3> launch_bounds(const Context& context, const detail::Sites& sites, const StencilPoint& a) {
  return detail::reduce<3, Tail::padded, Reduction::maximum>(
      context, "terrace::stencil::bounds", sites, KOKKOS_LAMBDA(Point p) {
        const auto row = a.summary(p);
        return Sums<3>{{row.magnitude(), row.magnitude() / row.pivot(), -row.diagonal}};
      });
}

template <class T, class StencilPoint>
void launch_diagonal(const StencilPoint& a, Vector<T>& d) {
  T* out = d.data();
  detail::for_each_point<Tail::padded>(
      d.context(), "terrace::stencil::diagonal", d.layout(),
      KOKKOS_LAMBDA(Point p) { p.store(out, a.summary(p).diagonal); });
}

template <class StencilPoint>
Sums<4> launch_measures(const StencilPoint& h, const double* g, const Vector<double>& direction) {
  const double* d = direction.data();
  return detail::reduce<4, Tail::padded>(
      direction.context(), "terrace::stencil::measure_direction", direction.layout(),
      KOKKOS_LAMBDA(Point p) {
        const double along = d[p.index];
        const double gradient = g[p.index];
        return Sums<4>{{gradient * along, along * h.apply(d, p), along * along,
                        gradient * gradient * h.summary(p).magnitude()}};
      });
}

// Constant coefficients differ only in the diagonal, which is least at the first point and greatest
// at the last.
template <class T>
StencilBounds constant_bounds(const Stencil<T>& a) {
  const detail::ConstantStencilPoint<T, 3, false> point(a);
  const int* start = a.layout().start;
  const auto at = [&](int i, int j, int k) {
    return point.summary(Point{i - start[0], j - start[1], k - start[2], 0, true});
  };
  const auto inner = at(0, 0, 0);
  const auto corner = at(a.grid.extent(0) - 1, a.grid.extent(1) - 1, a.grid.extent(2) - 1);
  return {math::max(inner.magnitude(), corner.magnitude()),
          math::max(inner.magnitude() / inner.pivot(), corner.magnitude() / corner.pivot()),
          inner.diagonal};
}

}  // namespace

template <class T>
StencilBounds bounds(const Stencil<T>& a) {
  if (!a.is_stored() && !a.shifts) return constant_bounds(a);
  const auto largest = detail::visit_stencil(
      a, [&](const auto& point) { return launch_bounds(a.context(), a.layout(), point); });
  return {largest[0], largest[1], -largest[2]};
}

template <class T>
void diagonal(const Stencil<T>& a, Vector<T>& d) {
  require_alike("diagonal", a, d);
  detail::visit_stencil(a, [&](const auto& point) { launch_diagonal(point, d); });
}

DirectionMeasures measure_direction(const Stencil<double>& h, const Vector<double>& g,
                                    const Vector<double>& d) {
  require_alike("measure_direction", h, g, d);
  const Batch batch(h.context());
  request_ghosts(h, d);
  const auto sums = detail::visit_stencil(
      h, [&](const auto& point) { return launch_measures(point, g.data(), d); });
  return {sums[0], sums[1], sums[2], sums[3]};
}

template StencilBounds bounds(const Stencil<float>&);
template StencilBounds bounds(const Stencil<double>&);
template void diagonal(const Stencil<float>&, Vector<float>&);
template void diagonal(const Stencil<double>&, Vector<double>&);

}  // namespace terrace
