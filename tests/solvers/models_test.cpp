// The models that steps are computed from: coarse models, and the regularized Taylor model.

#include <terrace/solvers/nonlinear/coarse_model.hpp>
#include <terrace/solvers/nonlinear/lanczos_step.hpp>

#include "support/densities.hpp"

namespace terrace::test {
namespace {

// A coarse model anchored at a rough point, seen along a coarse direction s.
class CoherenceProbe {
 public:
  CoherenceProbe(const Points& points, CoarseModelKind kind)
      : energy_(semilinear_on(points)),
        grid_(energy_.a.grid()),
        x_(energy_.a.random(0, 5)),
        fine_(energy_.on(grid_)),
        model_(fine_.coarsen().value(), fine_, {Method::rmtr, kind}),
        s_(zeros_like(model_)) {
    const Vector<double> x = from_host(grid_, x_);
    Vector<double> work = zeros_like(grid_);
    Vector<double> restricted = zeros_like(model_);
    fine_.value_and_gradient(x, work);
    model_.transfer().restrict_gradient(work, restricted);
    PrecisionRule precision(EvaluationPrecision::only_double);
    anchor_value = model_.anchor(kind, x, nullptr, restricted, norm(restricted), precision).value;
    model_.transfer().restrict_state(from_host(grid_, energy_.a.random(-1, 2, 2)), s_);
    model_.transfer().prolong(s_, work);
    prolonged_s_ = to_host(grid_, work);
  }

  /// f(x + t P s), on the host.
  double fine_value(double t) const { return energy_.at(plus(x_, t, prolonged_s_)).value; }

  /// m(origin + t s) and its derivatives in t, as the model gives them.
  Density model_at(double t) {
    Vector<double> y = zeros_like(model_);
    Vector<double> work = zeros_like(model_);
    add(1.0, model_.origin(), t, s_, y);
    const double value = model_.value_and_gradient(y, work);
    const double slope = dot(work, s_);
    model_.hessian(y).apply(s_, work);
    return {value, slope, dot(work, s_)};
  }

  /// Moves to origin + s, and shifts the model there so that its gradient is s too. Returns s·s.
  double shift_by_s() {
    Vector<double> y = zeros_like(model_);
    Vector<double> gradient = zeros_like(model_);
    add(1.0, model_.origin(), 1.0, s_, y);
    anchor_value = model_.shift(y, model_.evaluate(y, y, gradient), gradient, s_).value;
    return dot(s_, s_);
  }

  double anchor_value;

 private:
  Energy energy_;
  Grid grid_;
  Values x_;
  PointwiseEnergy fine_;
  CoarseModel model_;
  Vector<double> s_;
  Values prolonged_s_;
};

template <class Function>
Density finite_differences(const Function& f) {
  const double h = 1e-3;
  return {f(0), (f(h) - f(-h)) / (2 * h), (f(h) - 2 * f(0) + f(-h)) / (h * h)};
}

template <class Check>
void for_each_probe(const Check& check) {
  for (const Points& points : std::vector<Points>{{14}, {9, 12}, {30, 4}, {6, 7, 5}}) {
    for (const auto kind :
         {CoarseModelKind::first_order, CoarseModelKind::second_order, CoarseModelKind::galerkin}) {
      SCOPED_TRACE(testing::PrintToString(points) + testing::PrintToString(kind));
      CoherenceProbe probe(points, kind);
      check(probe, kind);
    }
  }
}

TEST(CoarseModel, IsCoherentWithTheLevelAboveToItsOrder) {
  for_each_probe([](CoherenceProbe& probe, CoarseModelKind kind) {
    const Density fine = finite_differences([&](double t) { return probe.fine_value(t); });
    const Density model = probe.model_at(0);
    EXPECT_NEAR(model.value, probe.anchor_value, 1e-12 * fine.value);
    EXPECT_NEAR(model.first / fine.first, 1, 1e-6);
    EXPECT_NEAR(model.second / fine.second, 1, kind == CoarseModelKind::first_order ? 0.9 : 1e-6);
  });
}

TEST(CoarseModel, HasDerivativesThatMatchItsValueAwayFromTheOrigin) {
  for_each_probe([](CoherenceProbe& probe, CoarseModelKind) {
    const Density expected =
        finite_differences([&](double t) { return probe.model_at(0.8 + t).value; });
    const Density model = probe.model_at(0.8);
    EXPECT_NEAR(model.first / expected.first, 1, 1e-6);
    EXPECT_NEAR(model.second / expected.second, 1, 1e-6);
  });
}

TEST(CoarseModel, TakesANewOriginAndGradientWhenShifted) {
  CoherenceProbe probe({9, 12}, CoarseModelKind::first_order);
  const double curvature = probe.model_at(1).second;
  const double slope = probe.shift_by_s();
  const Density model = probe.model_at(0);
  EXPECT_NEAR(model.value / probe.anchor_value, 1, 1e-12);
  EXPECT_NEAR(model.first / slope, 1, 1e-10);
  EXPECT_NEAR(model.second / curvature, 1, 1e-12);
}

// Q diag(eigenvalues) Q with a reflection Q, so that a dense matrix has a known decomposition.
class DenseHessian final : public Hessian {
 public:
  explicit DenseHessian(Values eigenvalues)
      : eigenvalues_(std::move(eigenvalues)),
        normal_(Diffusion{{static_cast<Index>(eigenvalues_.size())}}.random(-1, 1)) {}

  void apply(const Vector<double>& v, Vector<double>& product) const override {
    write_flat(power(read_flat(v), 0, 1), product);
  }

  /// (H + shift I)^exponent v
  Values power(const Values& v, double shift, double exponent) const {
    Values w = reflect(v);
    for (std::size_t n = 0; n < w.size(); ++n) w[n] *= std::pow(eigenvalues_[n] + shift, exponent);
    return reflect(w);
  }

  /// The global minimizer's negative, for the least shift at which it is no longer than allowed.
  Values exact_direction(const Values& g, const std::function<double(double)>& allowed) const {
    double low = std::max(0.0, -*std::min_element(eigenvalues_.begin(), eigenvalues_.end()));
    double high = 1e9;
    for (int halving = 0; halving < 100; ++halving) {
      const double shift = (low + high) / 2;
      (euclidean_norm(power(g, shift, -1)) <= allowed(shift) ? high : low) = shift;
    }
    return power(g, high, -1);
  }

 private:
  Values reflect(const Values& v) const {
    return plus(v, -2 * inner_product(v, normal_) / inner_product(normal_, normal_), normal_);
  }

  Values eigenvalues_, normal_;
};

const Diffusion kSpace{{40}};

struct LanczosResult {
  Values direction;
  DirectionMeasures measures;
};

LanczosResult lanczos(const Hessian& hessian, const Values& g, const MinimizeOptions& options) {
  const Context context;
  const Vector<double> gradient = flat_vector(context, g);
  Vector<double> d = zeros_like(gradient);
  const DirectionMeasures measures = LanczosStep(context, gradient.layout())
                                         .solve(hessian, gradient, euclidean_norm(g),
                                                *make_step_control(options), {1e-11, 200}, d);
  return {read_flat(d), measures};
}

void expect_exact_steps(const MinimizeOptions& options,
                        const std::function<double(double)>& allowed_length) {
  const Values g = kSpace.random(-1, 1, 2);
  for (const auto& [lowest, highest] :
       std::vector<std::pair<int, int>>{{1, 100}, {-5, 20}, {-9, -1}, {3, 3}, {0, 0}}) {
    SCOPED_TRACE(join_text("eigenvalues from ", lowest, " to ", highest));
    const DenseHessian hessian(kSpace.random(lowest, highest, 3));
    const auto [d, measures] = lanczos(hessian, g, options);
    EXPECT_LT(relative_error(d, hessian.exact_direction(g, allowed_length)), 1e-5);
    const double square = inner_product(d, d);
    EXPECT_NEAR(measures.squared_length / square, 1, 1e-12);
    EXPECT_NEAR(measures.slope / inner_product(g, d), 1, 1e-12);
    EXPECT_NEAR(measures.curvature, inner_product(d, hessian.power(d, 0, 1)), 1e-12 * square);
  }
}

TEST(LanczosStep, SolvesTheTrustRegionSubproblem) {
  for (const double radius : {1e-3, 0.3, 50.0}) {
    SCOPED_TRACE(radius);
    MinimizeOptions options{Method::tr};
    options.initial_radius = radius;
    expect_exact_steps(options, [&](double /*shift*/) { return radius; });
  }
}

TEST(LanczosStep, SolvesTheCubicSubproblem) {
  for (const double weight : {0.1, 10.0, 1e6}) {
    SCOPED_TRACE(weight);
    MinimizeOptions options{Method::arc};
    options.initial_cubic_weight = weight;
    expect_exact_steps(options, [&](double shift) { return shift / weight; });
  }
}

TEST(LanczosStep, WithoutALimitIsNewtonsStepOrElseAFiniteDescent) {
  const Values g = kSpace.random(-1, 1, 2);
  for (const Method method : {Method::tr, Method::arc}) {
    const DenseHessian convex(kSpace.random(1, 100, 3));
    EXPECT_LT(relative_error(lanczos(convex, g, {method}).direction, convex.power(g, 0, -1)), 1e-9);
    const auto saddle = lanczos(DenseHessian(kSpace.random(-5, 20, 3)), g, {method}).measures;
    EXPECT_GT(saddle.slope - saddle.curvature / 2, 0);
    EXPECT_LT(saddle.squared_length, 1e6);
  }
}

TEST(ValueChange, UsesSlopesWhereValuesCancelAndValuesWhereTheyDisagree) {
  EXPECT_EQ(value_change({1, 1}, {1, 1, 0, 0}, -2e-20, -1e-20), -1e-20);
  // Over a hill to a higher well, where the slope happens to be nearly what the model expects.
  EXPECT_EQ(value_change({1, 1}, {3, 3, 0, 0.01}, -2, -1), 2);
}

}  // namespace
}  // namespace terrace::test
