#pragma once

#include <optional>
#include <string>
#include <terrace/kernels/energy/density_samples.hpp>
#include <terrace/kernels/grid/pointwise_density.hpp>

namespace terrace {

/// The first hand-written derivative that disagrees with finite differences.
struct DerivativeMismatch {
  std::string entry;    ///< as it is set, such as "second(grad(1), u())"
  std::string message;  ///< with both values, and the state at which they differ
};

/// The range from which each of u and grad u is drawn.
struct StateRange {
  double lowest = -0.5;
  double highest = 0.5;
};

namespace detail {

std::optional<DerivativeMismatch> check_derivatives(const Grid& grid, const DensitySampler& density,
                                                    const std::vector<Vector<double>>& coefficients,
                                                    StateRange range);

/// The density of a PointwiseEnergy, in the form that an Energy takes.
template <class Function>
struct PointwiseAsDerivatives {
  static constexpr int dimension = 1;
  Function density;

  KOKKOS_INLINE_FUNCTION Derivatives<1> derivatives(Site x, double u, Vec<double, 1>) const {
    const auto given = density(x, u);
    Derivatives<1> w(given.value);
    w.first(Derivatives<1>::u()) = given.first;
    w.second(Derivatives<1>::u(), Derivatives<1>::u()) = given.second;
    return w;
  }
};

}  // namespace detail

/// Compares the derivatives of a density, for an Energy or a PointwiseEnergy, with differences of
/// its own value, at seeded random states and points of the grid. States where it is not finite
/// are skipped; if all are, that is an Error.
template <class Function>
std::optional<DerivativeMismatch> check_derivatives(
    const Grid& grid, const Function& density, const std::vector<Vector<double>>& coefficients = {},
    StateRange range = {}) {
  if constexpr (std::is_invocable_v<const Function&, Position, double>) {
    return check_derivatives(grid, detail::PointwiseAsDerivatives<Function>{density}, {}, range);
  } else {
    return detail::check_derivatives(grid, detail::density_sampler(density), coefficients, range);
  }
}

}  // namespace terrace
