#pragma once

// Bounds on the entries of a vector, and the room that they leave for a step. As in the solvers, a
// direction d stands for the step -d.

#include <terrace/kernels/math.hpp>
#include <terrace/kernels/vector.hpp>

namespace terrace {

/// Stands for an absent bound, since sums and products with zero must stay finite.
inline constexpr double kNoBound = 1e300;

struct Box {
  Vector<double> lower, upper;
};

/// How far each entry of a point may move. A bound is binding where the entry lies on it and the
/// gradient pushes outwards.
struct Room {
  /// The distances to the bounds, or -kNoBound for a binding one. Coarse levels leave such entries
  /// alone, so they take the magnitude.
  Vector<double> down, up;
  /// 0 where a bound is binding, and 1 elsewhere.
  Vector<double> free;
  /// A further limit on every entry of a step.
  double radius = kNoBound;

  Room component(int n) const {
    return {down.component(n), up.component(n), free.component(n), radius};
  }
};

namespace detail {

struct RoomPoint {
  const double* down;
  const double* up;
  double radius;

  explicit RoomPoint(const Room& room)
      : down(room.down.data()), up(room.up.data()), radius(room.radius) {}

  KOKKOS_FORCEINLINE_FUNCTION double confine(double d, Index index) const {
    const double most = math::min(math::max(down[index], 0.0), radius);
    const double least = -math::min(math::max(up[index], 0.0), radius);
    // In this order a NaN passes through.
    return math::min(most, math::max(least, d));
  }
};

}  // namespace detail

/// Moves x to the nearest point of the box.
void project(const Box& box, Vector<double>& x);

struct FreeGradient {
  double norm;
  double binding;  ///< the number of binding bounds
};

/// Writes the room around x, and measures the gradient's entries where no bound is binding.
FreeGradient find_room(const Box& box, const Vector<double>& x, const Vector<double>& gradient,
                       Room& room);

/// d = the direction nearest to multiple * d that fits the room.
void confine(const Room& room, double multiple, Vector<double>& d);

/// d = x - multiple * d, within the box. A step as long as the room ends exactly on the bound.
void step_within(const Box& box, const Vector<double>& x, double multiple, Vector<double>& d);

/// Turns distances from `centre`, held in the box, into bounds.
void place_box(const Vector<double>& centre, Box& box);

/// y = 1 / |x|, kept between 1 / kNoBound and kNoBound.
void invert_room(const Vector<double>& x, Vector<double>& y);

/// The number of entries at which lower <= upper fails, a NaN included, or no finite value fits.
double count_empty(const Box& box);

/// Replaces infinite bounds by kNoBound.
void make_finite(Box& box);

}  // namespace terrace
