#pragma once

// Energy densities that several tests share.

#include "support/host_problem.hpp"

namespace terrace::test {

struct Exponential {
  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    const double e = math::exp(u);
    return {e, e, e};
  }
};

/// Concave between its wells at -1 and 1.
struct DoubleWell {
  double depth;

  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    const double gap = u * u - 1;
    return {depth * gap * gap / 4, depth * u * gap, depth * (3 * u * u - 1)};
  }
};

/// Defined for u < 1 only.
struct LogBarrier {
  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    const double inverse = 1 / (1 - u);
    return {-math::log(1 - u), inverse, inverse * inverse};
  }
};

/// Its value cancels to rounding noise for small u.
struct Pendulum {
  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    return {1 - math::cos(u), math::sin(u), math::cos(u)};
  }
};

/// An energy f in other units: `objective` * f(u / `variable`).
struct Units {
  double objective = 1;
  double variable = 1;
};

template <class Function>
struct InUnits {
  Function density;
  Units units;

  KOKKOS_INLINE_FUNCTION Density operator()(Position x, double u) const {
    const Density w = density(x, u / units.variable);
    const double slope = units.objective / units.variable;
    return {units.objective * w.value, slope * w.first, slope / units.variable * w.second};
  }
};

template <class Function>
Energy energy_in(const Units& units, Diffusion a, const Function& density, const Values& source) {
  const double slope = units.objective / units.variable;
  a.diffusion *= slope / units.variable;
  a.reaction *= slope / units.variable;
  return {a, InUnits<Function>{density, units}, scaled_by(slope, source)};
}

/// u* of the semilinear problem.
inline Values semilinear_profile(const Diffusion& a) {
  return a.sampled([&](Position p) {
    const double x[] = {p.x, p.y, p.z};
    double product = 1;
    for (std::size_t d = 0; d < a.points.size(); ++d) {
      product *= std::sin(2 * math::kPi * x[d] * (1 - x[d]));
    }
    return product;
  });
}

/// The semilinear problem, with its source made on the host.
inline Energy semilinear_on(const Points& points) {
  Energy energy({points}, Exponential{}, {});
  energy.manufacture(semilinear_profile(energy.a));
  return energy;
}

}  // namespace terrace::test
