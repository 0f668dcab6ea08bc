#include <cmath>
#include <map>
#include <random>
#include <terrace/kernels/grid/diffusion.hpp>

#include "support/host_problem.hpp"

namespace terrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::PrintToString;
using testing::ThrowsMessage;

// -div(k grad u) on the unit box, with one field of k per axis.
struct Medium {
  Points points;
  std::vector<Values> k;

  Values constant(double value) const { return Diffusion{points}.constant(value); }

  Stencil<double> stencil(const Grid& grid) const {
    std::vector<Vector<double>> fields;
    fields.reserve(k.size());
    for (const Values& values : k) fields.push_back(from_host(grid, values));
    return diffusion(grid, fields);
  }

  // The norm of b - A x, and what rounding x to double typically leaves of it.
  std::pair<double, double> residual_and_floor(const Values& b, const Values& x) const {
    Values residual(b.size()), floor(b.size());
    for (Index p = 0; p < static_cast<Index>(b.size()); ++p) {
      long double sum = b[p];
      Index stride = 1;
      for (int axis = static_cast<int>(points.size()) - 1; axis >= 0; stride *= points[axis--]) {
        for (const int side : {-1, 1}) {
          const Index at = p / stride % points[axis] + side;
          const bool inside = at >= 0 && at < points[axis];
          const Index q = inside ? p + side * stride : p;
          const long double link =
              2 * std::pow(points[axis] + 1.0L, 2) / (1.0L / k[axis][p] + 1.0L / k[axis][q]);
          sum -= link * (x[p] - (inside ? x[q] : 0.0L));
          floor[p] += static_cast<double>(link * std::abs(x[p]) * 5e-17);
        }
      }
      residual[p] = static_cast<double>(sum);
    }
    return {euclidean_norm(residual), euclidean_norm(floor)};
  }
};

struct Result {
  Report report;
  Values x;
};

// Fails the test unless the host confirms `converged`, or that rounding is the limit.
Result solve(const Medium& medium, const Values& b, const MultigridOptions& options = {},
             const Stopping& stopping = {}, const Context& context = Context()) {
  const Grid grid(context, medium.points);
  Vector<double> x = zeros_like(grid);
  const Report report =
      Multigrid(medium.stencil(grid), options).solve(from_host(grid, b), x, stopping);
  const auto [residual, floor] = medium.residual_and_floor(b, to_host(grid, x));
  if (report.status == Status::rounding_limit) {
    EXPECT_LE(residual, 10 * floor);
  } else {
    EXPECT_EQ(report.status, Status::converged);
    EXPECT_LE(residual, 1.001 * stopping.rtol * euclidean_norm(b) + 0.5 * floor);
  }
  return {report, to_host(grid, x)};
}

Result solve(const Medium& medium) { return solve(medium, medium.constant(1)); }

// A number in [0, 1) for each tile of a box that has `tiles` a side.
double tile_number(Position p, double tiles) {
  const auto tile = [&](double x) { return static_cast<unsigned>(tiles * x); };
  std::minstd_rand engine(1 + tile(p.x) * 2654435761U + tile(p.y) * 40503U + tile(p.z) * 97U);
  engine.discard(2);
  const double wave = std::sin(static_cast<double>(engine())) * 1000;
  return wave - std::floor(wave);
}

int tile_sum(Position p, double tiles) {
  return static_cast<int>(tiles * p.x) + static_cast<int>(tiles * p.y) +
         static_cast<int>(tiles * p.z);
}

// k is the contrast to this power, which lies in [0, 1].
using Pattern = std::function<double(Position, int axis)>;

const std::map<std::string, Pattern>& patterns() {
  static const std::map<std::string, Pattern> all = {
      {"smooth",
       [](Position p, int) { return 0.2 * std::pow(std::sin(4 * p.x + 3 * p.y - p.z), 2); }},
      {"inclusion",
       [](Position p, int) {
         return std::hypot(p.x - 0.4, std::max(p.y, 0.5) - 0.55, std::max(p.z, 0.5) - 0.5) < 0.23;
       }},
      {"layers", [](Position p, int) { return static_cast<int>(11 * p.x) % 2; }},
      {"thin layers",
       [](Position p, int) {
         return tile_number({p.x, 0, 0}, 1000);
       }},
      {"checkerboard", [](Position p, int) { return tile_sum(p, 7) % 2; }},
      {"channels",
       [](Position p, int) {
         return p.x > 0.1 && p.x < 0.9 && tile_number({0, p.y, p.z}, 1000) < 0.05;
       }},
      {"islands", [](Position p, int) { return tile_number(p, 13) < 0.2; }},
      {"tiles", [](Position p, int) { return tile_number(p, 9); }},
      {"binary noise", [](Position p, int) { return tile_number(p, 1000) < 0.3; }},
      {"noise", [](Position p, int) { return tile_number(p, 1000); }},
      {"strong axis", [](Position, int axis) { return axis == 0 ? 0.5 : 0; }},
      {"weak axis", [](Position, int axis) { return axis == 0 ? 0 : 0.5; }},
      {"turning axis", [](Position p, int axis) { return tile_sum(p, 3) % 3 == axis ? 0.5 : 0; }}};
  return all;
}

Medium medium(const Points& points, const std::string& name, double contrast = 1e6,
              double unit = 1) {
  Medium result{points, {}};
  for (int axis = 0; axis < static_cast<int>(points.size()); ++axis) {
    result.k.push_back(Diffusion{points}.sampled(
        [&](Position p) { return unit * std::pow(contrast, patterns().at(name)(p, axis)); }));
  }
  return result;
}

TEST(VariableDiffusion, WithUnitCoefficientIsTheLaplacian) {
  for (const Points& points : std::vector<Points>{{1}, {37}, {5, 18}, {4, 9, 6}, {3, 1, 20}}) {
    const Diffusion a{points, std::vector<double>(points.size(), 2.5)};
    const Grid grid = a.grid();
    const Values x = a.random(-1, 1);
    Vector<double> image = zeros_like(grid);
    apply(diffusion(grid, from_host(grid, a.constant(1))), from_host(grid, x), image);
    EXPECT_LT(relative_error(to_host(grid, image), a.apply(x)), 1e-14) << PrintToString(points);
  }
}

TEST(VariableDiffusion, MatchesTheClosedFormOfLayersInSeries) {
  // A source at the first point: the flux to its right is constant, so u falls with the resistance.
  const Medium line = medium({301}, "thin layers");
  const Values& k = line.k[0];
  Values exact(k.size());
  double resistance = 1 / k.back();
  for (std::size_t p = k.size(); p-- > 0;) {
    exact[p] = resistance;
    if (p > 0) resistance += 0.5 / k[p] + 0.5 / k[p - 1];
  }
  Values b = line.constant(0);
  b[0] = 302.0 * 302 * (1 + k[0] * exact[0]);
  EXPECT_LT(relative_error(solve(line, b, {}, {1e-13}).x, exact), 1e-9);
}

TEST(VariableDiffusion, NamesABadCoefficientAndItsIndex) {
  const Diffusion box{{5, 9, 7}};
  const Grid grid = box.grid();
  const Vector<double> good = from_host(grid, box.constant(1));
  const std::map<std::string, double> bad_values = {
      {"0", 0}, {"-2.5", -2.5}, {"nan", NAN}, {"inf", INFINITY}, {"1e+307", 1e307}};
  for (const auto& [text, value] : bad_values) {
    Values k = box.constant(1);
    k[(1 * 9 + 5) * 7 + 2] = value;
    const Vector<double> bad = from_host(grid, k);
    const auto names_it = HasSubstr("is " + text + " at index [1, 5, 2]");
    EXPECT_THAT([&] { diffusion(grid, bad); }, ThrowsMessage<Error>(names_it));
    EXPECT_THAT(([&] {
                  diffusion(grid, {good, bad, good});
                }),
                ThrowsMessage<Error>(AllOf(names_it, HasSubstr("axis 1"))));
  }
  EXPECT_THROW(diffusion(grid, {good, good}), Error);
  EXPECT_THROW(diffusion(Grid(grid.context(), {9, 5, 7}), good), Error);
  EXPECT_THAT(([&] {
                diffusion(Grid(grid.context(), {5, 9, 7}, {}, neumann()), good);
              }),
              ThrowsMessage<Error>(HasSubstr("diffusion")));
}

TEST(VariableDiffusion, TakesFewIterationsUnderJumpsAndAnisotropy) {
  const std::map<std::string, int> limits = {
      {"smooth", 9},        {"inclusion", 13}, {"layers", 12},      {"thin layers", 17},
      {"checkerboard", 18}, {"channels", 30},  {"islands", 25},     {"tiles", 22},
      {"binary noise", 45}, {"noise", 55},     {"strong axis", 14}, {"weak axis", 14},
      {"turning axis", 28}};
  for (const Points& points : std::vector<Points>{{150, 131}, {33, 30, 37}}) {
    for (const auto& [name, limit] : limits) {
      SCOPED_TRACE(name + PrintToString(points));
      EXPECT_LE(solve(medium(points, name)).report.iterations(), limit);
    }
  }
}

TEST(VariableDiffusion, TakesFewIterationsOnStretchedGrids) {
  for (const Points& points : std::vector<Points>{{2000, 63}, {9, 300, 10}, {100, 3, 90}, {3000}}) {
    for (const char* name : {"smooth", "checkerboard"}) {
      SCOPED_TRACE(name + PrintToString(points));
      EXPECT_LE(solve(medium(points, name, 1e3)).report.iterations(), 26);
    }
  }
}

TEST(VariableDiffusion, IterationsHardlyGrowWithTheGrid) {
  for (const char* name : {"smooth", "checkerboard", "islands", "turning axis"}) {
    const auto iterations = [&](Index n) {
      return solve(medium({n, n}, name, 1e3)).report.iterations();
    };
    EXPECT_LE(iterations(400), iterations(50) + 4) << name;
  }
}

TEST(VariableDiffusion, IsIndifferentToUnits) {
  for (const auto& pattern : patterns()) {
    const auto in_units = [&](double unit) {
      return solve(medium({14, 17, 12}, pattern.first, 1e4, unit));
    };
    const Result plain = in_units(1);
    for (const double unit : {1e-200, 1e-30, 1e30}) {
      const Result scaled = in_units(unit);
      EXPECT_EQ(scaled.report.iterations(), plain.report.iterations()) << pattern.first << unit;
      EXPECT_LT(relative_error(scaled_by(unit, scaled.x), plain.x), 1e-8) << pattern.first << unit;
    }
  }
}

TEST(VariableDiffusion, ReachesTheToleranceBesideInsulatorsOfAnyContrast) {
  for (const double contrast : {1e-6, 1e-12, 1e-20, 1e-40}) {
    const Report report = solve(medium({70, 61}, "inclusion", contrast)).report;
    EXPECT_TRUE(ended(report, Status::converged, 12)) << contrast;
  }
}

// Rounding u on a conducting island leaves a residual in proportion to the contrast.
TEST(VariableDiffusion, EndsPromptlyAndAccuratelyAtTheRoundingLimit) {
  const auto with_contrast = [](double contrast) {
    return solve(medium({120, 101}, "islands", contrast));
  };
  const Result nearly_perfect = with_contrast(1e9);
  for (const double contrast : {1e10, 1e12, 1e16}) {
    const Result result = with_contrast(contrast);
    EXPECT_TRUE(ended(result.report, Status::rounding_limit, 25)) << contrast;
    EXPECT_LT(relative_error(result.x, nearly_perfect.x), 1e-7) << contrast;
  }
}

TEST(VariableDiffusion, ConvergesWithEveryCombinationOfOptions) {
  const Medium board = medium({40, 33}, "checkerboard", 1e3);
  for (const CycleKind cycle : {CycleKind::fmg, CycleKind::v, CycleKind::w, CycleKind::f}) {
    for (const SmootherKind smoother : {SmootherKind::gauss_seidel, SmootherKind::sor,
                                        SmootherKind::ssor, SmootherKind::chebyshev}) {
      for (const int pre_sweeps : {0, 1}) {
        MultigridOptions options;
        options.cycle = cycle;
        options.smoother = smoother;
        options.pre_sweeps = pre_sweeps;
        EXPECT_TRUE(solve(board, board.constant(1), options).report.converged());
      }
    }
  }
}

TEST(VariableDiffusion, RepeatsBitwiseAndAgreesBetweenTraversals) {
  const Medium noise = medium({21, 34, 18}, "binary noise", 1e3);
  const Result first = solve(noise);
  if (kRunsOnHost) {
    EXPECT_EQ(solve(noise).x, first.x);
  }
  const Result by_points =
      solve(noise, noise.constant(1), {}, {}, Context(ExecutionSpace(), Traversal::points));
  EXPECT_NEAR(by_points.report.iterations(), first.report.iterations(), 1);
  EXPECT_LT(relative_error(by_points.x, first.x), 1e-8);
}

TEST(VariableDiffusion, SolvesStencilsWithMissingLinks) {
  // A wall of zero links, and a corner whose points are joined to nothing.
  Diffusion a{{50, 41}, {}, 1, 3};
  a.coefficient = [](Position p) {
    return std::abs(p.x - 0.4) < 0.02 || (p.x > 0.7 && p.y > 0.6) ? 0.0 : 1.0;
  };
  EXPECT_TRUE(converged(solve_linear(a, a.random(0, 1), "max-iterations=15")));
  a.coefficient = [](Position) { return 0.0; };
  EXPECT_TRUE(converged(solve_linear(a, a.random(0, 1), "max-iterations=5")));
}

TEST(VariableDiffusion, RandomMediaAreSolvedTruthfully) {
  std::mt19937 engine(7);
  const auto uniform = [&](double low, double high) {
    return low + (high - low) * std::ldexp(engine(), -32);
  };
  for (int trial = 0; trial < 150; ++trial) {
    Points points(1 + engine() % 3);
    double digits = uniform(0, 4.2);
    for (Index& side : points) {
      const double own = &side == &points.back() ? digits : uniform(0, digits);
      side = static_cast<Index>(std::pow(10, own));
      digits -= own;
    }
    const std::string name =
        std::next(patterns().begin(), static_cast<int>(engine() % patterns().size()))->first;
    const double contrast = std::pow(10, uniform(-8, 8));
    const double unit = std::pow(10, uniform(-30, 30));
    MultigridOptions options;
    if (engine() % 4 == 0) options.precision = CyclePrecision::only_double;
    const Stopping stopping{std::pow(10, uniform(-13, -6)), 0, 150};
    SCOPED_TRACE(join_text(name, PrintToString(points), contrast, " ", stopping.rtol));
    solve(medium(points, name, contrast, unit),
          Diffusion{points}.random(trial % 2 == 0 ? -1 : 0.5, 1, trial), options, stopping);
  }
}

}  // namespace
}  // namespace terrace::test
