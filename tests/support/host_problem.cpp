#include "support/host_problem.hpp"

#include <cmath>
#include <numeric>
#include <random>
#include <sstream>

namespace terrace::test {
namespace {

using Indices = std::array<Index, 3>;

int dimension_of(const Diffusion& a) { return static_cast<int>(a.points.size()); }

double spacing(const Diffusion& a, int axis) {
  return (a.lengths.empty() ? 1 : a.lengths[axis]) / (a.points[axis] + 1);
}

Index stride(const Diffusion& a, int axis) {
  return std::accumulate(a.points.begin() + axis + 1, a.points.end(), Index{1},
                         std::multiplies<>());
}

Indices indices_of(const Diffusion& a, Index entry) {
  Indices indices{};
  for (int axis = dimension_of(a) - 1; axis >= 0; --axis) {
    indices[axis] = entry % a.points[axis];
    entry /= a.points[axis];
  }
  return indices;
}

// Of a point, moved by `offset` spacings along one axis.
Position position(const Diffusion& a, const Indices& indices, int axis = 0, double offset = 0) {
  double x[3] = {};
  for (int d = 0; d < dimension_of(a); ++d) {
    x[d] = (indices[d] + 1.0 + (d == axis ? offset : 0)) * spacing(a, d);
  }
  return {x[0], x[1], x[2]};
}

// From a point to its neighbour on `side`, which is -1 or 1.
double link(const Diffusion& a, const Indices& indices, int axis, int side) {
  const double weight = a.diffusion / spacing(a, axis) / spacing(a, axis);
  return a.coefficient ? weight * a.coefficient(position(a, indices, axis, 0.5 * side)) : weight;
}

std::vector<std::string> words(const std::string& text) {
  std::istringstream input(text);
  return {std::istream_iterator<std::string>(input), {}};
}

template <class Options>
std::pair<Options, Stopping> parse_options(const std::string& text) {
  std::pair<Options, Stopping> parsed;
  for (const std::string& word : words(text)) {
    const std::string name = word.substr(0, word.find('='));
    const std::string value = word.substr(name.size() + 1);
    const bool is_rule = name == "rtol" || name == "atol" || name == "max-iterations";
    is_rule ? set_option(parsed.second, name, value) : set_option(parsed.first, name, value);
  }
  return parsed;
}

std::string summary(const Report& report) {
  return join_text(to_string(report.status), " after ", report.iterations(), " iterations at ",
                   report.relative_norm(), ": ", report.reason);
}

}  // namespace

Index Diffusion::size() const { return points[0] * stride(*this, 0); }

Values Diffusion::constant(double value) const { return Values(size(), value); }

Values Diffusion::random(double low, double high, unsigned seed) const {
  // The standard fixes the engine's numbers but not those of its distributions.
  std::mt19937 engine(seed);
  return sampled([&](Position) { return low + (high - low) * std::ldexp(engine(), -32); });
}

Values Diffusion::sampled(const std::function<double(Position)>& function) const {
  Values values(size());
  for (Index p = 0; p < size(); ++p) values[p] = function(position(*this, indices_of(*this, p)));
  return values;
}

Values Diffusion::apply(const Values& x) const { return measure(*this, constant(0), x).gradient; }

Grid Diffusion::grid(const Context& context) const { return {context, points, lengths}; }

Stencil<double> Diffusion::stencil(const Grid& grid) const {
  if (!coefficient) return laplacian(grid, diffusion, reaction);
  Stencil<double> stored{grid};
  Values shifts = constant(reaction);
  for (const Displacement& offset : forward_offsets(grid.dimension(), StencilShape::star)) {
    const int axis = grid.user_axis(offset[1] + 2 * offset[2]);
    Values links(size());
    for (Index p = 0; p < size(); ++p) {
      const Indices indices = indices_of(*this, p);
      links[p] = link(*this, indices, axis, 1);
      if (indices[axis] == 0) shifts[p] += link(*this, indices, axis, -1);
    }
    stored.links.push_back(from_host(grid, links));
  }
  stored.shifts = from_host(grid, shifts);
  return stored;
}

Measured measure(const Diffusion& a, const Values& source, const Values& u,
                 const HostDensity& density) {
  Values gradient(u.size()), noise(u.size());
  long double value = 0;
  long double magnitude = 0;
  for (Index p = 0; p < static_cast<Index>(u.size()); ++p) {
    const Indices indices = indices_of(a, p);
    const long double here = u[p];
    long double product = a.reaction * here;
    long double terms = std::abs(product);
    for (int axis = 0; axis < dimension_of(a); ++axis) {
      for (const int side : {-1, 1}) {
        const bool inside = indices[axis] + side >= 0 && indices[axis] + side < a.points[axis];
        const double neighbour = inside ? u[p + side * stride(a, axis)] : 0;
        const long double flux = link(a, indices, axis, side) * (here - neighbour);
        product += flux;
        terms += std::abs(flux);
      }
    }
    const Density w = density ? density(position(a, indices), u[p]) : Density{};
    value += here * (product / 2 - source[p]) + w.value;
    magnitude += std::abs(here * product / 2) + std::abs(here * source[p]) + std::abs(w.value);
    gradient[p] = static_cast<double>(product + w.first - source[p]);
    terms += std::abs(w.first) + std::abs(here * w.second) + std::abs(source[p]);
    noise[p] = static_cast<double>(4 * std::numeric_limits<double>::epsilon() * terms);
  }
  return {static_cast<double>(value), static_cast<double>(magnitude), gradient,
          euclidean_norm(gradient), euclidean_norm(noise)};
}

Solution solve_linear(const Diffusion& a, const Values& b, const std::string& options,
                      const Values& start, const Context& context) {
  const auto [method, stopping] = parse_options<MultigridOptions>(options);
  const Grid grid = a.grid(context);
  Vector<double> field = start.empty() ? zeros_like(grid) : from_host(grid, start);
  const Report report =
      Multigrid(a.stencil(grid), method).solve(from_host(grid, b), field, stopping);
  const Values x = to_host(grid, field);
  return {report, x, measure(a, b, x), std::max(stopping.rtol * euclidean_norm(b), stopping.atol)};
}

Solution solve_nonlinear(const Energy& energy, const std::string& options, const Values& start,
                         const Context& context) {
  const auto [method, stopping] = parse_options<MinimizeOptions>(options);
  const Grid grid = energy.a.grid(context);
  const Values first = start.empty() ? energy.a.constant(0) : start;
  Vector<double> field = from_host(grid, first);
  PointwiseEnergy objective = energy.on(grid);
  const Report report = minimize(objective, field, method, stopping);
  const Values u = to_host(grid, field);
  return {report, u, energy.at(u),
          std::max(stopping.rtol * energy.at(first).gradient_norm, stopping.atol)};
}

testing::AssertionResult converged(const Solution& solution) {
  const Measured& host = solution.measured;
  const bool confirmed = std::isfinite(host.gradient_norm) &&
                         host.gradient_norm <= 1.001 * solution.tolerance + host.gradient_noise;
  return testing::AssertionResult(solution.report.converged() && confirmed)
         << summary(solution.report) << "; the host finds " << host.gradient_norm << " against "
         << solution.tolerance;
}

testing::AssertionResult ended(const Report& report, Status status, int max_iterations) {
  return testing::AssertionResult(report.status == status && report.iterations() <= max_iterations)
         << summary(report);
}

std::vector<std::string> combinations(
    const std::vector<std::pair<std::string, std::string>>& options) {
  std::vector<std::string> all{""};
  for (const auto& [name, values] : options) {
    std::vector<std::string> longer;
    for (const std::string& head : all) {
      for (const std::string& value : words(values)) {
        longer.push_back(join_text(head, name, '=', value, ' '));
      }
    }
    all = longer;
  }
  return all;
}

std::vector<std::string> every_method() { return combinations({{"method", "rmtr marc tr arc"}}); }

std::vector<std::string> every_variant() {
  auto variants = combinations({{"method", "rmtr marc"},
                                {"coarse-model", "first-order second-order galerkin"},
                                {"schedule", "v-cycle free"}});
  variants.insert(variants.end(), {"method=tr ", "method=arc "});
  return variants;
}

double euclidean_norm(const Values& x) {
  long double square = 0;
  for (const long double entry : x) square += entry * entry;
  return static_cast<double>(std::sqrt(square));
}

double inner_product(const Values& x, const Values& y) {
  return static_cast<double>(std::inner_product(x.begin(), x.end(), y.begin(), 0.0L));
}

Values scaled_by(double factor, Values x) {
  for (double& entry : x) entry *= factor;
  return x;
}

Values plus(Values x, double factor, const Values& y) {
  for (std::size_t p = 0; p < x.size(); ++p) x[p] += factor * y.at(p);
  return x;
}

double relative_error(const Values& x, const Values& exact) {
  return euclidean_norm(plus(exact, -1, x)) / euclidean_norm(exact);
}

Vector<double> flat_vector(const Context& context, const Values& values) {
  Vector<double> flat(context, Layout::flat(static_cast<Index>(values.size())));
  write_flat(values, flat);
  return flat;
}

Values read_flat(const Vector<double>& flat) {
  flat.context().fence();
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), flat.view());
  return {mirror.data(), mirror.data() + flat.size()};
}

void write_flat(const Values& values, Vector<double>& flat) {
  flat.context().fence();
  Kokkos::deep_copy(flat.view(),
                    Kokkos::View<const double*, Kokkos::HostSpace>(values.data(), values.size()));
}

}  // namespace terrace::test
