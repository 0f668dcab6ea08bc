#include "petsc/membrane_rows.hpp"

#include <cmath>

namespace peers {
namespace {

// Derivatives of one triangle's energy by the differences of u along its legs: x across the rows,
// y along them.
struct Triangle {
  double x, y;
  double xx, xy, yy;
};

struct Cell {
  explicit Cell(Box const& box) : per_hx(1 / box.spacing(0)), per_hy(1 / box.spacing(1)) {}

  template <Density density>
  [[nodiscard]] Triangle triangle(double dx, double dy) const {
    double const p = dx * per_hx;
    double const q = dy * per_hy;
    double const weight = density == Density::area ? 0.5 / std::sqrt(1 + p * p + q * q) : 0.5;
    double const softening = density == Density::area ? 4 * weight * weight * weight : 0.0;
    return {weight * p / per_hy, weight * q / per_hx,
            (weight - softening * p * p) * per_hx / per_hy, -softening * p * q,
            (weight - softening * q * q) * per_hy / per_hx};
  }

  double per_hx, per_hy;
};

// The six triangles around a point, named by where their right angle lies.
struct Fan {
  Triangle own_forward, own_backward, left, below, right, above;
};

template <Density density>
[[gnu::always_inline]] inline Fan fan(Cell const& cell, Rows const& u, int i) {
  double const centre = u.middle[i];
  double const left = u.middle[i - 1];
  double const right = u.middle[i + 1];
  return {cell.triangle<density>(u.above[i] - centre, right - centre),
          cell.triangle<density>(centre - u.below[i], centre - left),
          cell.triangle<density>(u.above[i - 1] - left, centre - left),
          cell.triangle<density>(centre - u.below[i], u.below[i + 1] - u.below[i]),
          cell.triangle<density>(right - u.below[i + 1], right - centre),
          cell.triangle<density>(u.above[i] - centre, u.above[i] - u.above[i - 1])};
}

template <Density density>
void gradient_points(Cell cell, int length, Rows u, double* __restrict gradient) {
  for (int i = 1; i <= length; ++i) {
    Fan const t = fan<density>(cell, u, i);
    gradient[i] = t.own_backward.x + t.below.x - t.own_forward.x - t.above.x + t.own_backward.y +
                  t.left.y - t.own_forward.y - t.right.y;
  }
}

template <Density density>
void hessian_points(Cell cell, int length, Rows u, Couplings* __restrict couplings) {
  auto const across = [](Triangle const& t) { return -t.xx - t.xy; };
  auto const along = [](Triangle const& t) { return -t.yy - t.xy; };
  for (int i = 1; i <= length; ++i) {
    Fan const t = fan<density>(cell, u, i);
    couplings[i] = {across(t.own_backward) + across(t.below),
                    t.below.xy + t.right.xy,
                    along(t.own_backward) + along(t.left),
                    along(t.own_forward) + along(t.right),
                    t.left.xy + t.above.xy,
                    across(t.own_forward) + across(t.above)};
  }
}

}  // namespace

void gradient_row(Density density, Box const& box, Rows u, double* gradient) {
  (density == Density::area
       ? gradient_points<Density::area>
       : gradient_points<Density::quadratic>)(Cell(box), box.points[1], u, gradient);
}

void hessian_row(Density density, Box const& box, Rows u, Couplings* couplings) {
  (density == Density::area
       ? hessian_points<Density::area>
       : hessian_points<Density::quadratic>)(Cell(box), box.points[1], u, couplings);
}

}  // namespace peers
