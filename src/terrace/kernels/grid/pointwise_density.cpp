#include <terrace/kernels/grid/pointwise_density.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using detail::Point;
using detail::Sums;

template <class T, class StencilPoint>
Sums<4> add_quadratic_part(const StencilPoint& a, T source_factor, const T* source, const T* u,
                           const T* previous, Vector<T>& gradient) {
  T* g = gradient.data();
  return detail::reduce<4, detail::Tail::padded>(
      gradient.context(), "terrace::energy::quadratic", gradient.layout(), KOKKOS_LAMBDA(Point p) {
        const T a_u = a.apply(u, p);
        const T load = source_factor * source[p.index];
        const T entry = g[p.index] + (a_u - load);
        p.store(g, entry);
        const double here = u[p.index];
        const double stored = 0.5 * here * a_u;
        const double work = here * load;
        return Sums<4>{{stored - work, math::abs(stored) + math::abs(work), double{entry} * entry,
                        entry * (here - previous[p.index])}};
      });
}

}  // namespace

template <class T>
Evaluation evaluate_energy(const GridEnergy<T>& energy, const Vector<T>& u,
                           const Vector<T>& previous, Vector<T>& gradient, Vector<T>& curvature) {
  const Stencil<T>& a = energy.quadratic;
  const Vector<T>& source = energy.source ? *energy.source : u;
  require(!a.is_stored() && !a.shifts, "an energy's quadratic part needs constant coefficients");
  require_alike("evaluating an energy", a, u, previous, source, gradient, curvature);
  for (const Vector<T>* input : {&u, &previous, &source}) {
    require_distinct("evaluating an energy", *input, gradient);
    require_distinct("evaluating an energy", *input, curvature);
  }
  require_distinct("evaluating an energy", gradient, curvature);
  Sums<2> density{};
  const Batch batch(a.context());
  energy.density(a.grid, energy.weight, u, gradient, curvature, density);
  request_ghosts(a, u);
  const auto rest = detail::visit_constant_stencil<false>(a, [&](const auto& point) {
    return add_quadratic_part(point, T(energy.source ? 1 : 0), source.data(), u.data(),
                              previous.data(), gradient);
  });
  return {density[0] + rest[0], density[1] + rest[1], norm_from_square(gradient, rest[2]), rest[3]};
}

#define TERRACE_INSTANTIATE(T)                                                                  \
  template Evaluation evaluate_energy(const GridEnergy<T>&, const Vector<T>&, const Vector<T>&, \
                                      Vector<T>&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
