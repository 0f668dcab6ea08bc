#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/room.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

using detail::for_each_point;
using detail::Point;
using detail::Sums;
using detail::Tail;

void project(const Box& box, Vector<double>& x) {
  require_alike("project", x, box.lower, box.upper);
  const double* lower = box.lower.data();
  const double* upper = box.upper.data();
  double* out = x.data();
  for_each_point<Tail::masked>(
      x.context(), "terrace::bounds::project", x.layout(), KOKKOS_LAMBDA(Point p) {
        out[p.index] = math::min(upper[p.index], math::max(lower[p.index], out[p.index]));
      });
}

FreeGradient find_room(const Box& box, const Vector<double>& x, const Vector<double>& gradient,
                       Room& room) {
  require_alike("find_room", x, box.lower, box.upper, gradient, room.down, room.up, room.free);
  const double* lower = box.lower.data();
  const double* upper = box.upper.data();
  const double* at = x.data();
  const double* g = gradient.data();
  double* down = room.down.data();
  double* up = room.up.data();
  double* free = room.free.data();
  const auto sums = detail::reduce<2, Tail::masked>(
      x.context(), "terrace::bounds::room", x.layout(), KOKKOS_LAMBDA(Point p) {
        const double entry = g[p.index];
        const double below = at[p.index] - lower[p.index];
        const double above = upper[p.index] - at[p.index];
        const double to_lower = ((below <= 0) & (entry >= 0)) ? -kNoBound : below;
        const double to_upper = ((above <= 0) & (entry <= 0)) ? -kNoBound : above;
        const double is_free = math::min(to_lower, to_upper) < 0 ? 0.0 : 1.0;
        down[p.index] = to_lower;
        up[p.index] = to_upper;
        free[p.index] = is_free;
        return Sums<2>{{is_free * entry * entry, 1 - is_free}};
      });
  if (sums[0] > 1e-280 && sums[0] < 1e300) return {std::sqrt(sums[0]), sums[1]};
  // The squares may have left the range of double. The mask serves as workspace for a safe norm.
  multiply(room.free, gradient, room.free);
  const double safe_norm = norm(room.free);
  for_each_point<Tail::masked>(
      x.context(), "terrace::bounds::mask", x.layout(), KOKKOS_LAMBDA(Point p) {
        free[p.index] = math::min(down[p.index], up[p.index]) < 0 ? 0 : 1;
      });
  return {safe_norm, sums[1]};
}

void confine(const Room& room, double multiple, Vector<double>& d) {
  require_alike("confine", d, room.down, room.up);
  const detail::RoomPoint limits(room);
  double* out = d.data();
  for_each_point<Tail::masked>(
      d.context(), "terrace::bounds::confine", d.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = limits.confine(multiple * out[p.index], p.index); });
}

void step_within(const Box& box, const Vector<double>& x, double multiple, Vector<double>& d) {
  require_alike("step_within", x, box.lower, box.upper, d);
  const double* lower = box.lower.data();
  const double* upper = box.upper.data();
  const double* from = x.data();
  double* out = d.data();
  for_each_point<Tail::masked>(
      x.context(), "terrace::bounds::step", x.layout(), KOKKOS_LAMBDA(Point p) {
        const double here = from[p.index];
        const double low = lower[p.index];
        const double high = upper[p.index];
        const double fall = multiple * out[p.index];
        const double inside = math::min(high, math::max(low, here - fall));
        const double unless_low = -fall >= high - here ? high : inside;
        out[p.index] = fall >= here - low ? low : unless_low;
      });
}

void place_box(const Vector<double>& centre, Box& box) {
  require_alike("place_box", centre, box.lower, box.upper);
  const double* at = centre.data();
  double* lower = box.lower.data();
  double* upper = box.upper.data();
  for_each_point<Tail::masked>(
      centre.context(), "terrace::bounds::place", centre.layout(), KOKKOS_LAMBDA(Point p) {
        lower[p.index] = at[p.index] - math::min(lower[p.index], +kNoBound);
        upper[p.index] = at[p.index] + math::min(upper[p.index], +kNoBound);
      });
}

void invert_room(const Vector<double>& x, Vector<double>& y) {
  require_alike("invert_room", y, x);
  const double* in = x.data();
  double* out = y.data();
  for_each_point<Tail::masked>(
      y.context(), "terrace::bounds::invert", y.layout(), KOKKOS_LAMBDA(Point p) {
        out[p.index] = 1 / math::max(math::min(math::abs(in[p.index]), +kNoBound), 1 / kNoBound);
      });
}

double count_empty(const Box& box) {
  const double* lower = box.lower.data();
  const double* upper = box.upper.data();
  return detail::reduce<1, Tail::masked>(
      box.lower.context(), "terrace::bounds::check", box.lower.layout(), KOKKOS_LAMBDA(Point p) {
        const double low = lower[p.index];
        const double high = upper[p.index];
        return Sums<1>{{((low <= high) & (low < kNoBound) & (high > -kNoBound)) ? 0.0 : 1.0}};
      })[0];
}

void make_finite(Box& box) {
  double* lower = box.lower.data();
  double* upper = box.upper.data();
  for_each_point<Tail::masked>(
      box.lower.context(), "terrace::bounds::make_finite", box.lower.layout(),
      KOKKOS_LAMBDA(Point p) {
        lower[p.index] = math::max(-kNoBound, lower[p.index]);
        upper[p.index] = math::min(+kNoBound, upper[p.index]);
      });
}

}  // namespace terrace
