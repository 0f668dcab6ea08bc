#pragma once

// Problems stated on the host, so that plain loops in long double can judge what a solver returns.

#include <gmock/gmock.h>

#include <functional>
#include <terrace/terrace.hpp>
#include <vector>

namespace terrace {

inline void PrintTo(Status status, std::ostream* out) { *out << to_string(status); }

}  // namespace terrace

namespace terrace::test {

using Points = std::vector<Index>;

/// A field in the order of `to_host`.
using Values = std::vector<double>;

using HostDensity = std::function<Density(Position, double)>;

/// -div(diffusion * coefficient(x) grad u) + reaction u on a box, with zero on the boundary.
struct Diffusion {
  Points points;
  std::vector<double> lengths{};
  double diffusion = 1;
  double reaction = 0;
  std::function<double(Position)> coefficient{};  ///< If set, the stencil is stored.

  Index size() const;
  Values constant(double value) const;
  Values random(double low, double high, unsigned seed = 1) const;
  Values sampled(const std::function<double(Position)>& function) const;
  Values apply(const Values& x) const;

  Grid grid(const Context& context = Context()) const;
  Stencil<double> stencil(const Grid& grid) const;
};

/// u·A u / 2 + sum of W(x_p, u_p) - source·u, whose gradient is minus a residual if W is zero.
struct Measured {
  double value;
  double magnitude;  ///< of the value's terms
  Values gradient;
  double gradient_norm;
  double gradient_noise;  ///< how far evaluating the gradient in double may be off
};
Measured measure(const Diffusion& a, const Values& source, const Values& u,
                 const HostDensity& density = {});

struct Energy {
  template <class Function>
  Energy(Diffusion a, const Function& density, Values source)
      : a(std::move(a)),
        source(std::move(source)),
        density(density),
        construct_([density](const Stencil<double>& stencil, const Vector<double>& field) {
          return PointwiseEnergy(stencil, density, field);
        }) {}

  PointwiseEnergy on(const Grid& grid) const {
    return construct_(a.stencil(grid), from_host(grid, source));
  }
  Measured at(const Values& u) const { return measure(a, source, u, density); }

  /// Sets the source for which `u` is a stationary point.
  void manufacture(const Values& u) { source = measure(a, a.constant(0), u, density).gradient; }

  Diffusion a;
  Values source;
  HostDensity density;

 private:
  std::function<PointwiseEnergy(const Stencil<double>&, const Vector<double>&)> construct_;
};

/// What a solver returned, beside the host's view of it.
struct Solution {
  Report report;
  Values x;
  Measured measured;
  double tolerance;
};

/// `options` reads like "cycle=v rtol=1e-3", and may hold stopping rules. No start means zero.
Solution solve_linear(const Diffusion& a, const Values& b, const std::string& options = "",
                      const Values& start = {}, const Context& context = Context());
Solution solve_nonlinear(const Energy& energy, const std::string& options = "",
                         const Values& start = {}, const Context& context = Context());

/// The status is `converged`, and the host agrees that the tolerance is met.
testing::AssertionResult converged(const Solution& solution);

/// The status is this one, and came within so many iterations.
testing::AssertionResult ended(const Report& report, Status status, int max_iterations);

/// Every way to pick one value for each option: {{"a", "1 2"}, {"b", "x"}} gives "a=1 b=x " and
/// "a=2 b=x ".
std::vector<std::string> combinations(
    const std::vector<std::pair<std::string, std::string>>& options);

/// The four methods with their default options.
std::vector<std::string> every_method();

/// Those, and the multilevel ones with each coarse model and schedule.
std::vector<std::string> every_variant();

double euclidean_norm(const Values& x);
double inner_product(const Values& x, const Values& y);
Values scaled_by(double factor, Values x);
/// x + factor * y
Values plus(Values x, double factor, const Values& y);
double relative_error(const Values& x, const Values& exact);

/// Between the host and flat Vectors.
Vector<double> flat_vector(const Context& context, const Values& values);
Values read_flat(const Vector<double>& flat);
void write_flat(const Values& values, Vector<double>& flat);

}  // namespace terrace::test
