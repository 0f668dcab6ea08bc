#pragma once

// The integral of a density, by plain loops over the cells.

#include <energy/support/mesh.hpp>
#include <terrace/problems/energy.hpp>

namespace terrace::test {

struct HostedDensity {
  using Complex = Kokkos::complex<double>;

  detail::CompiledDensity compiled;  ///< reads two coefficient fields
  /// Takes u and then its gradient, for one component after another.
  std::function<Complex(Site, const Complex* state)> on_host;
};

template <class Function>
HostedDensity hosted(const Function& density) {
  using Complex = HostedDensity::Complex;
  const auto on_host = [density](Site x, const Complex* state) {
    constexpr int kComponents = detail::kComponentsOf<Function>;
    Vec<Complex, kComponents> u;
    Mat<Complex, kComponents, Function::dimension> grad;
    for (int a = 0; a < kComponents; ++a) {
      u[a] = *state++;
      for (Complex& entry : grad[a].entries) entry = *state++;
    }
    if constexpr (kComponents == 1) {
      return density(x, u[0], grad[0]);
    } else {
      return density(x, u, grad);
    }
  };
  return {detail::compile_density(density), on_host};
}

/// Densities with every kind of term. They have three components in one dimension, one and two in
/// two, and two in three.
const std::vector<HostedDensity>& rich_densities();

struct Integral {
  double value = 0;
  double magnitude = 0;
  Values gradient;
};

/// The gradient comes from steps in the imaginary direction, which are exact to rounding.
Integral integrate(const Mesh& mesh, const HostedDensity& density,
                   const std::array<Values, 2>& coefficients, const Values& u);

}  // namespace terrace::test
