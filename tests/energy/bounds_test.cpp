#include <energy/support/solves.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/pointwise_energy.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

// An empty side is absent.
struct HostBounds {
  const char* name;
  Values lower, upper;

  double clamp(Index n, double value) const {
    if (!lower.empty()) value = std::max(value, lower[n]);
    return upper.empty() ? value : std::min(value, upper[n]);
  }
  bool hold(const Values& u) const {
    for (std::size_t n = 0; n < u.size(); ++n) {
      if (clamp(static_cast<Index>(n), u[n]) != u[n]) return false;
    }
    return true;
  }
  Bounds on(const Grid& grid) const {
    const auto side = [&](const Values& values) {
      const auto components = static_cast<int>(values.size() / grid.size());
      return values.empty() ? std::nullopt : std::optional(from_host(grid, values, components));
    };
    return Bounds(side(lower), side(upper));
  }
};

std::vector<HostBounds> bounds_of_every_kind(const Grid& grid) {
  Random random;
  const Values lower = Mesh(grid).tabulate([](Position p) { return p.y * p.x / 5 - 0.15; });
  const Values upper = combination(1, lower, 1, random.values(grid.size(), 0.2, 0.3));
  HostBounds patchy{"partly infinite and partly equal", lower, upper};
  for (Index n = 0; n < grid.size(); ++n) {
    const int choice = random.below(8);
    if (choice == 0) patchy.upper[n] = lower[n];
    if (choice == 1 || choice >= 5) patchy.lower[n] = -kInfinity;
    if (choice == 2 || choice >= 5) patchy.upper[n] = kInfinity;
  }
  return {{"lower", lower, {}},
          {"upper", {}, upper},
          {"both", lower, upper},
          patchy,
          {"equal", lower, lower},
          {"infinite", Values(grid.size(), -kInfinity), Values(grid.size(), kInfinity)}};
}

// For a quadratic, whose matrix is read off its gradient.
Values projected_gauss_seidel(const std::function<Values(const Values&)>& gradient, Index size,
                              const HostBounds& bounds) {
  Values u(size);
  const Values offset = gradient(u);
  Matrix a(size, size);
  for (Index row = 0; row < size; ++row) {
    u[row] = 1;
    const Values column = combination(1, gradient(u), -1, offset);
    u[row] = 0;
    for (Index n = 0; n < size; ++n) {
      if (column[n] != 0) a.add(row, n, column[n]);
    }
  }
  const Values diagonal = a.diagonal();
  for (double change = 1; change > 1e-13;) {
    const Values before = u;
    for (Index n = 0; n < size; ++n) {
      u[n] = bounds.clamp(n, u[n] - (a.row_times(n, u) + offset[n]) / diagonal[n]);
    }
    change = distance(u, before);
  }
  return u;
}

// Shows each point at which any level of an objective is evaluated.
class Watched final : public Objective {
 public:
  using Watcher = std::function<void(int depth, const Vector<double>&)>;

  Watched(Objective& inner, Watcher watcher, int depth = 0)
      : inner_(inner), watcher_(std::move(watcher)), depth_(depth) {}

  const Context& context() const override { return inner_.context(); }
  const Layout& layout() const override { return inner_.layout(); }
  double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) override {
    return evaluate(x, x, gradient).value;
  }
  Evaluation evaluate(const Vector<double>& x, const Vector<double>& previous,
                      Vector<double>& gradient) override {
    watcher_(depth_, x);
    return inner_.evaluate(x, previous, gradient);
  }
  std::optional<Evaluation> evaluate_in_float(const Vector<double>& x,
                                              const Vector<double>& previous,
                                              Vector<double>& gradient) override {
    watcher_(depth_, x);
    return inner_.evaluate_in_float(x, previous, gradient);
  }
  const Hessian& hessian(const Vector<double>& x) override { return inner_.hessian(x); }
  void begin_solve(const Vector<double>& x, bool is_bounded) override {
    inner_.begin_solve(x, is_bounded);
  }
  std::optional<Coarsening> coarsen() const override {
    auto next = inner_.coarsen();
    if (!next) return next;
    auto watched = std::make_unique<Watched>(*next->objective, watcher_, depth_ + 1);
    watched->owned_ = std::exchange(next->objective, nullptr);
    next->objective = std::move(watched);
    return next;
  }

 private:
  Objective& inner_;
  std::unique_ptr<Objective> owned_;
  Watcher watcher_;
  int depth_;
};

Values swirl(const Grid& grid) {
  return Mesh(grid).tabulate([](Position p) { return 40 * std::sin(7 * p.x + 2 * p.y + p.z); });
}

// From a start outside the bounds.
void expect_solution(Objective& objective, const Grid& grid, const HostBounds& bounds,
                     const std::string& variant, const Values& expected) {
  SCOPED_TRACE(join_text(bounds.name, ", ", variant));
  int infeasible = 0;
  Watched watched(objective, [&](int depth, const Vector<double>& x) {
    if (depth == 0 && !bounds.hold(to_host(grid, x))) ++infeasible;
  });
  auto u =
      from_host(grid, Random().values(objective.layout().size()), objective.layout().components);
  const Report report = minimize(watched, u, bounds.on(grid), options_of(variant), {1e-9, 0, 2000});
  EXPECT_TRUE(converged(report, 2000));
  EXPECT_TRUE(are_close(read_clean(grid, u), expected, 1e-6));
  EXPECT_TRUE(bounds.hold(to_host(grid, u)));
  EXPECT_EQ(infeasible, 0);
}

TEST(Bounds, EveryMethodAgreesWithProjectedGaussSeidelAndStaysFeasible) {
  const Grid grid(Context(), {13, 10}, {}, homogeneous("DR PP"));
  Conduction problem(grid, Random().values(grid.size(), 1, 2), swirl(grid));
  for (const HostBounds& bounds : bounds_of_every_kind(grid)) {
    const Values expected = projected_gauss_seidel(
        [&](const Values& u) { return problem.gradient(u); }, grid.size(), bounds);
    for (const std::string& variant : solver_variants()) {
      expect_solution(problem.energy, grid, bounds, variant, expected);
    }
  }
}

TEST(Bounds, HoldInEveryDimensionAndTraversal) {
  for (const Context& context : contexts()) {
    for (const Shape& shape : {Shape{1}, Shape{34}, Shape{2, 17}, Shape{5, 4, 6}}) {
      const Grid grid(context, shape, {}, homogeneous("ND RN PP"));
      SCOPED_TRACE(describe(grid));
      Conduction problem(grid, Values(grid.size(), 1), swirl(grid));
      const HostBounds bounds = bounds_of_every_kind(grid)[2];
      expect_solution(problem.energy, grid, bounds, "",
                      projected_gauss_seidel([&](const Values& u) { return problem.gradient(u); },
                                             grid.size(), bounds));
    }
  }
}

TEST(Bounds, ApplyToEachComponent) {
  Random random;
  const Grid grid(Context(), {11, 14}, {11, 14}, homogeneous("PP DN"));
  const HostedDensity& density = rich_densities()[2];
  const std::array<Values, 2> fields{random.values(grid.size(), 1, 2), swirl(grid)};
  Energy energy(grid, density.compiled, {from_host(grid, fields[0]), from_host(grid, fields[1])});
  const HostBounds bounds{"both", random.values(2 * grid.size(), -0.3, -0.1),
                          random.values(2 * grid.size(), 0.1, 0.3)};
  for (const char* variant : {"", "norm=max", "method=marc", "coarse-model=first-order"}) {
    auto field = zeros_like(energy);
    EXPECT_TRUE(converged(minimize(energy, field, bounds.on(grid), options_of(variant)), 30));
    // A projected gradient step leaves a solution where it is.
    const Values u = read_clean(grid, field);
    Values next = combination(1, u, -1, integrate(Mesh(grid), density, fields, u).gradient);
    for (Index n = 0; n < field.size(); ++n) next[n] = bounds.clamp(n, next[n]);
    EXPECT_TRUE(are_close(next, u, 1e-5)) << variant;
  }
}

struct Spring {
  KOKKOS_INLINE_FUNCTION Density operator()(Position /*x*/, double u) const {
    return {u * u, 2 * u, 2};
  }
};

TEST(Bounds, ApplyToPointwiseEnergies) {
  const Grid grid(Context(), {12, 9});
  PointwiseEnergy energy(laplacian(grid), Spring{}, from_host(grid, swirl(grid)));
  const auto gradient = [&](const Values& u) {
    auto result = zeros_like(grid);
    energy.value_and_gradient(from_host(grid, u), result);
    return to_host(grid, result);
  };
  for (const int kind : {2, 3}) {
    const HostBounds bounds = bounds_of_every_kind(grid)[kind];
    const Values expected = projected_gauss_seidel(gradient, grid.size(), bounds);
    for (const std::string& variant : solver_variants()) {
      expect_solution(energy, grid, bounds, variant, expected);
    }
  }
}

// A loaded string on flat vectors, with gradients only.
class String final : public Objective {
 public:
  String(Context context, Index size) : context_(std::move(context)), layout_(Layout::flat(size)) {}

  const Context& context() const override { return context_; }
  const Layout& layout() const override { return layout_; }
  bool has_hessian() const override { return false; }

  static Values gradient_at(const Values& u) {
    Values g(u.size());
    for (std::size_t n = 0; n < u.size(); ++n) {
      g[n] = 2 * u[n] - (n > 0 ? u[n - 1] : 0) - (n + 1 < u.size() ? u[n + 1] : 0) -
             0.05 * std::sin(0.3 * static_cast<double>(n));
    }
    return g;
  }
  double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) override {
    const Values u = read(x);
    const Values g = gradient_at(u);
    copy(make_like<double>(x, g), gradient);
    context_.fence();
    return inner_product(u, combination(0.5, g, 0.5, gradient_at(Values(u.size()))));
  }

 private:
  Context context_;
  Layout layout_;
};

TEST(Bounds, ApplyToFlatObjectives) {
  String string(Context(), 21);
  const HostBounds host{"both", Values(21, -0.1), Values(21, 0.2)};
  const Bounds bounds(make_like<double>(string, host.lower), make_like<double>(string, host.upper));
  const Values expected = projected_gauss_seidel(String::gradient_at, 21, host);
  for (const char* variant :
       {"", "method=marc", "method=lbfgs", "method=mlgd", "norm=max", "hessian=differences"}) {
    auto u = make_like<double>(string, Values(21, 1));
    EXPECT_TRUE(converged(minimize(string, u, bounds, options_of(variant), {1e-8, 0, 3000}), 3000))
        << variant;
    EXPECT_TRUE(are_close(read(u), expected, 1e-6)) << variant;
  }
}

// Such a density may be undefined beyond the bounds.
TEST(Bounds, CoarseLevelsAreEvaluatedWithinConstantOnes) {
  const Grid grid(Context(), {31, 26}, {}, homogeneous("DN PP"));
  Conduction problem(grid, Values(grid.size(), 1), swirl(grid));
  const HostBounds bounds{"constant", Values(grid.size(), -0.1), Values(grid.size(), 0.1)};
  for (const std::string& variant : solver_variants()) {
    double largest = 0;
    Watched watched(problem.energy, [&](int /*depth*/, const Vector<double>& x) {
      largest = std::max(largest, max_norm(x));
    });
    auto u = zeros_like(grid);
    minimize(watched, u, bounds.on(grid), options_of(variant), {1e-8, 0, 15});
    EXPECT_LE(largest, 0.1 + 1e-14) << variant;
  }
}

TEST(Bounds, AStartIsProjectedBeforeAnythingElse) {
  const Grid grid(Context(), {9, 7});
  Conduction problem(grid, Values(grid.size(), 1), swirl(grid));
  const HostBounds bounds = bounds_of_every_kind(grid)[2];
  Values start = Random().values(grid.size());
  start[3] = kInfinity;
  auto u = from_host(grid, start);
  minimize(problem.energy, u, bounds.on(grid), {}, {1e-8, 0, 0});
  for (Index n = 0; n < grid.size(); ++n) start[n] = bounds.clamp(n, start[n]);
  EXPECT_TRUE(are_equal(read_clean(grid, u), start));

  start[3] = kNan;
  u = from_host(grid, start);
  EXPECT_STREQ(to_string(minimize(problem.energy, u, bounds.on(grid)).status), "non_finite");
}

TEST(Bounds, OneMinimizerServesSolvesWithAndWithoutThem) {
  const Grid grid(Context(), {20, 23}, {}, homogeneous("DR PP"));
  Conduction problem(grid, Values(grid.size(), 1), swirl(grid));
  Minimizer minimizer(problem.energy);
  for (const HostBounds& bounds : bounds_of_every_kind(grid)) {
    for (const Bounds& given : {bounds.on(grid), Bounds(std::nullopt)}) {
      auto again = zeros_like(grid);
      auto fresh = zeros_like(grid);
      EXPECT_TRUE(converged(minimizer.minimize(again, given), 20)) << bounds.name;
      minimize(problem.energy, fresh, given);
      EXPECT_TRUE(are_equal(to_host(grid, again), to_host(grid, fresh))) << bounds.name;
    }
  }
}

TEST(BoundsMisuse, NamesItsCauseAndLeavesTheStart) {
  const Grid grid(Context(), {4, 3});
  Conduction problem(grid, Values(12, 1), Values(12, 1));
  auto u = from_host(grid, Values(12, 7));
  const auto message = [&](double lower, double upper) {
    HostBounds bounds{"", Values(12, 0), Values(12, 1)};
    bounds.lower[5] = lower;
    bounds.upper[5] = upper;
    return error_of([&] { minimize(problem.energy, u, bounds.on(grid)); });
  };
  EXPECT_THAT(message(2, 1), HasSubstr("crossed: at 1 of 12"));
  EXPECT_THAT(message(kInfinity, kInfinity), HasSubstr("no finite value fits"));
  EXPECT_THAT(message(-kInfinity, -kInfinity), HasSubstr("no finite value fits"));
  EXPECT_THAT(message(kNan, 1), HasSubstr("lower bound holds NaN"));
  EXPECT_THAT(message(0, kNan), HasSubstr("upper bound holds NaN"));
  EXPECT_THAT(error_of([&] { minimize(problem.energy, u, Bounds(zeros_like(grid, 2))); }),
              HasSubstr("the lower bound: expected"));
  EXPECT_TRUE(are_equal(to_host(grid, u), Values(12, 7)));
}

}  // namespace
}  // namespace terrace::test
