#include <algorithm>
#include <cmath>
#include <random>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/problems/derivative_check.hpp>

namespace terrace::detail {
namespace {

constexpr int kStates = 64;
constexpr double kOffsets[] = {-2, -1, 1, 2};

// A density's results at one state, and at each offset along each variable.
class Neighbourhood {
 public:
  Neighbourhood(const Context& context, const DensitySampler& density,
                const std::vector<double>& sample, double step)
      : variables_(density.components * (density.dimension + 1)), step_(step) {
    std::vector<double> samples = sample;
    for (int variable = 0; variable < variables_; ++variable) {
      for (const double offset : kOffsets) {
        samples.insert(samples.end(), sample.begin(), sample.end());
        samples.end()[variable - variables_] += offset * step;
      }
    }
    results_ = density.evaluate(context, samples);
  }

  /// Derivatives that are NaN where the value is finite are mistakes, not reasons to skip.
  bool is_finite() const {
    for (int n = 0; n <= 4 * variables_; ++n) {
      if (!std::isfinite(at(n, 0))) return false;
    }
    return true;
  }

  /// The given derivative of output 0 (the value) or 1 + i (first derivative i).
  double given(int output, int variable) const { return at(0, 1 + output * variables_ + variable); }

  /// The same from differences, if it is clearly another number.
  std::optional<double> contradiction(int output, int variable) const {
    const auto f = [&](int offset) { return at(1 + 4 * variable + offset, output); };
    const double near = (f(2) - f(1)) / (2 * step_);
    const double far = (f(3) - f(0)) / (4 * step_);
    const double expected = (4 * near - far) / 3;
    // The third difference bounds truncation, and the fourth shows a kink or noise.
    const double roughness =
        std::abs(f(0) - 4 * f(1) + 6 * at(0, output) - 4 * f(2) + f(3)) / step_;
    const double allowed = 1e-6 * std::abs(expected) + 4 * (std::abs(near - far) + roughness) +
                           1e-13 * (std::abs(f(0)) + std::abs(f(3))) / step_ +
                           1e-10 * scale(output);
    if (std::abs(given(output, variable) - expected) <= allowed) return std::nullopt;
    return expected;
  }

 private:
  double at(int sample, int output) const {
    return results_[sample * (1 + variables_ + variables_ * variables_) + output];
  }
  double scale(int output) const {
    double largest = 0;
    for (int n = 0; n < variables_; ++n) largest = std::max(largest, std::abs(given(output, n)));
    return std::isfinite(largest) ? largest : 0;
  }

  int variables_;
  double step_;
  std::vector<double> results_;
};

std::string variable_name(const DensitySampler& density, int variable) {
  const int component = variable / (density.dimension + 1);
  const int axis = variable % (density.dimension + 1) - 1;
  if (density.components == 1) return axis < 0 ? "u()" : join_text("grad(", axis, ")");
  return axis < 0 ? join_text("u(", component, ")")
                  : join_text("grad(", component, ", ", axis, ")");
}

// A random point of the grid with its coefficients, and a random state.
std::vector<double> draw_sample(const Grid& grid, const std::vector<std::vector<double>>& fields,
                                int variables, StateRange range, std::mt19937_64& random) {
  const auto point = static_cast<Index>(random() % grid.size());
  std::vector<double> sample(3);
  const GridPart part = grid.own_part();
  Index rest = point;
  for (int axis = grid.dimension() - 1; axis >= 0; --axis) {
    const Index count = part.points[axis];
    sample[axis] = grid.origin()[axis] +
                   grid.spacings()[axis] * static_cast<double>(part.first[axis] + rest % count);
    rest /= count;
  }
  for (const std::vector<double>& field : fields) sample.push_back(field[point]);
  std::uniform_real_distribution<double> uniform(range.lowest, range.highest);
  for (int n = 0; n < variables; ++n) sample.push_back(uniform(random));
  return sample;
}

DerivativeMismatch describe(const DensitySampler& density, const std::vector<double>& sample,
                            int output, int variable, double given, double expected) {
  const int variables = density.components * (density.dimension + 1);
  const std::string name = variable_name(density, variable);
  const std::string entry =
      output == 0 ? "first(" + name + ")"
                  : "second(" + variable_name(density, output - 1) + ", " + name + ")";
  std::string message = join_text(entry, " is ", given, ", but differences give ", expected,
                                  ", at (", sample[0], ", ", sample[1], ", ", sample[2], ") with");
  for (int n = 0; n < variables; ++n) {
    message += join_text(n == 0 ? " " : ", ", variable_name(density, n), " = ",
                         sample.end()[n - variables]);
  }
  return {entry, message};
}

std::optional<DerivativeMismatch> check_own_points(const Grid& grid, const DensitySampler& density,
                                                   const std::vector<Vector<double>>& coefficients,
                                                   StateRange range) {
  require(range.lowest < range.highest && std::isfinite(range.highest - range.lowest),
          "the range of states must be finite, with lowest < highest");
  require(static_cast<int>(coefficients.size()) == density.coefficients, "the density declares ",
          density.coefficients, " coefficient fields, but the check is given ",
          coefficients.size());
  std::vector<std::vector<double>> fields;
  for (const Vector<double>& field : coefficients) {
    require_alike("a coefficient field", grid, field);
    fields.push_back(to_host(grid, field));
  }
  if (grid.size() == 0) return std::nullopt;
  const int variables = density.components * (density.dimension + 1);
  std::mt19937_64 random(1);
  std::vector<std::pair<std::vector<double>, Neighbourhood>> states;
  for (int attempt = 0; attempt < 16 * kStates && states.size() < kStates; ++attempt) {
    const std::vector<double> sample = draw_sample(grid, fields, variables, range, random);
    const Neighbourhood around(grid.context(), density, sample,
                               1e-4 * (range.highest - range.lowest));
    if (around.is_finite()) states.emplace_back(sample, around);
  }
  require(!states.empty(), "the density is not finite at any state drawn from [", range.lowest,
          ", ", range.highest, "]: pass a range where it is");

  // First derivatives come first, since the second ones are compared with their differences.
  for (int output = 0; output <= variables; ++output) {
    for (int variable = 0; variable < variables; ++variable) {
      for (const auto& [sample, around] : states) {
        if (const auto expected = around.contradiction(output, variable)) {
          return describe(density, sample, output, variable, around.given(output, variable),
                          *expected);
        }
      }
    }
  }
  return std::nullopt;
}

std::string first_among(const Communicator& ranks, const std::string& own) {
  return ranks
      .gather_all(std::vector<char>(own.c_str(), own.c_str() + own.size() + (own.empty() ? 0 : 1)))
      .data();
}

}  // namespace

std::optional<DerivativeMismatch> check_derivatives(const Grid& grid, const DensitySampler& density,
                                                    const std::vector<Vector<double>>& coefficients,
                                                    StateRange range) {
  const Communicator& ranks = grid.context().ranks();
  const auto found =
      ranks.together([&] { return check_own_points(grid, density, coefficients, range); });
  if (!ranks.any(found.has_value())) return std::nullopt;
  const DerivativeMismatch own = found.value_or(DerivativeMismatch{});
  return DerivativeMismatch{first_among(ranks, own.entry), first_among(ranks, own.message)};
}

}  // namespace terrace::detail
