#include <terrace/kernels/grid/relaxation.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Point;

struct Colour {
  detail::Sites sites;
  int parity;
};

// Coarse points have odd indices on every axis in use.
template <class T>
Colour colour_of(const Stencil<T>& a, int number) {
  const int dimension = a.grid.dimension();
  Colour colour{a.layout(), (number + dimension + 1) & 1};
  if (a.shape() != StencilShape::star) {
    colour.parity = number & 1;
    for (int axis = 0; axis + 1 < dimension; ++axis) {
      colour.sites.step[axis] = 2;
      const int odd = (number >> (axis + 1)) & 1;
      colour.sites.first[axis] = odd ^ (a.layout().start[axis] & 1);
      colour.parity ^= odd;
    }
  }
  return colour;
}

struct NoLimits {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T confine(T value, Index /*index*/) const {
    return value;
  }
};

template <class T, class StencilPoint, class Limits>
void launch_colour(const StencilPoint& a, const Colour& colour, const T* b, T weight,
                   const Limits& limits, Vector<T>& solution) {
  detail::update_colour(
      solution.context(), "terrace::smoother::colour", colour.sites, colour.parity, solution.data(),
      KOKKOS_LAMBDA(const T* x, Point p) {
        return limits.confine(x[p.index] + a.over_pivot(weight, p) * (b[p.index] - a.apply(x, p)),
                              p.index);
      });
}

template <class T, class StencilPoint>
void launch_simultaneous(const StencilPoint& a, const T* b, const T* x,
                         const SimultaneousStep& step, Vector<T>& next) {
  T* out = next.data();
  const T* before = step.momentum == 0 ? x : out;
  const auto plain = static_cast<T>(step.plain);
  const auto over_diagonal = static_cast<T>(step.over_diagonal);
  const auto momentum = static_cast<T>(step.momentum);
  detail::for_each_point<detail::Tail::padded>(
      next.context(), "terrace::smoother::simultaneous", next.layout(), KOKKOS_LAMBDA(Point p) {
        const T length = plain + a.over_pivot(over_diagonal, p);
        const T inertia = momentum * (x[p.index] - before[p.index]);
        p.store(out, x[p.index] + (inertia + length * (b[p.index] - a.apply(x, p))));
      });
}

template <class T, class Limits>
void sweep_colours(const Stencil<T>& a, const Vector<T>& b, Vector<T>& x, double weight,
                   SweepOrder order, const Limits& limits) {
  require_alike("smoothing", a, b, x);
  require_distinct("smoothing", b, x);
  const int colours = a.shape() == StencilShape::star ? 2 : 1 << a.grid.dimension();
  const Batch batch(a.context());
  detail::visit_stencil(a, [&](const auto& point) {
    for (int n = 0; n < colours; ++n) {
      const int number = order == SweepOrder::forward ? n : colours - 1 - n;
      request_ghosts(a, x);
      launch_colour(point, colour_of(a, number), b.data(), static_cast<T>(weight), limits, x);
      detail::note_streams(a.context(), x.data(), b.data(), a.shifts ? a.shifts->data() : b.data());
    }
  });
}

}  // namespace

template <class T>
void colour_sweep(const Stencil<T>& a, const Vector<T>& b, Vector<T>& x, double weight,
                  SweepOrder order) {
  sweep_colours(a, b, x, weight, order, NoLimits{});
}

void colour_sweep(const Stencil<double>& a, const Vector<double>& b, Vector<double>& x,
                  double weight, const Room& room) {
  require_alike("smoothing", x, room.down, room.up);
  sweep_colours(a, b, x, weight, SweepOrder::forward, detail::RoomPoint(room));
}

template <class T>
void simultaneous_sweep(const Stencil<T>& a, const Vector<T>& b, const Vector<T>& x,
                        const SimultaneousStep& step, Vector<T>& next) {
  require_alike("smoothing", a, b, x, next);
  require_distinct("smoothing", x, next);
  const Batch batch(a.context());
  request_ghosts(a, x);
  detail::visit_stencil(
      a, [&](const auto& point) { launch_simultaneous(point, b.data(), x.data(), step, next); });
}

#define TERRACE_INSTANTIATE(T)                                                                     \
  template void colour_sweep(const Stencil<T>&, const Vector<T>&, Vector<T>&, double, SweepOrder); \
  template void simultaneous_sweep(const Stencil<T>&, const Vector<T>&, const Vector<T>&,          \
                                   const SimultaneousStep&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
