#pragma once

#include <energy/support/quadrature.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>

namespace terrace::test {

/// k |grad u|^2 / 2 - f u, with k and f as its coefficient fields.
const HostedDensity& conduction(int dimension);

struct Conduction {
  Conduction(const Grid& grid, const Values& k, const Values& f)
      : grid(grid),
        coefficients{k, f},
        fields{from_host(grid, k), from_host(grid, f)},
        energy(grid, conduction(grid.dimension()).compiled, fields) {}

  /// By sequential quadrature.
  Values gradient(const Values& u) const {
    return integrate(Mesh(grid), conduction(grid.dimension()), coefficients, u).gradient;
  }

  Grid grid;
  std::array<Values, 2> coefficients;
  std::vector<Vector<double>> fields;
  Energy energy;
};

/// From text such as "method=tr norm=max".
MinimizeOptions options_of(const std::string& text);

/// Every method, and the other choices of the default one.
const std::vector<std::string>& solver_variants();

testing::AssertionResult converged(const Report& report, int most_iterations = 500);

inline double length_of(const Values& x) { return std::sqrt(inner_product(x, x)); }
inline double distance(const Values& x, const Values& y) {
  return largest_magnitude(combination(1, x, -1, y));
}
inline double mean_of(const Values& x) {
  return inner_product(x, Values(x.size(), 1.0 / static_cast<double>(x.size())));
}

}  // namespace terrace::test
