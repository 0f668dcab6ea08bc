#include "support/host_callbacks.hpp"

namespace terrace::test {
namespace {

enum class Fault { none, overflows, claims_a_solution };

// A Rod that also evaluates in float, with all its levels.
class MixedRod final : public Objective {
 public:
  MixedRod(const Context& context, const Rod& rod, Fault fault = Fault::none)
      : rod_(rod), fault_(fault), in_double_(context, {rod.callbacks()}) {}

  const Context& context() const override { return in_double_.context(); }
  const Layout& layout() const override { return in_double_.layout(); }
  const Hessian& hessian(const Vector<double>& x) override { return in_double_.hessian(x); }

  double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) override {
    last_was_float = false;
    return in_double_.value_and_gradient(x, gradient);
  }

  std::optional<Evaluation> evaluate_in_float(const Vector<double>& x,
                                              const Vector<double>& previous,
                                              Vector<double>& gradient) override {
    last_was_float = true;
    ++float_evaluations;
    const Values u = read_flat(x);
    Values g(u.size());
    const double value = rod_.evaluate(u, g, static_cast<float>(rod_.reaction), 40.0F);
    if (fault_ == Fault::overflows) g[0] = INFINITY;
    if (fault_ == Fault::claims_a_solution && euclidean_norm(g) < 1e-2) g = scaled_by(1e-12, g);
    write_flat(g, gradient);
    const auto cells = static_cast<double>(rod_.size + 1);
    double error = 1.2e-7 * (2 * cells * euclidean_norm(u) + 40 / std::sqrt(cells));
    if (fault_ == Fault::claims_a_solution) error = 1e-30;
    return Evaluation{value, std::abs(value), euclidean_norm(g),
                      inner_product(g, plus(u, -1, read_flat(previous))), error};
  }

  std::optional<Coarsening> coarsen() const override {
    if (rod_.size == 1) return std::nullopt;
    return Coarsening{
        std::make_unique<CallbackTransfer>(context(), line_transfer(rod_.size / 2), "transfer"),
        std::make_unique<MixedRod>(context(), Rod{rod_.size / 2, rod_.reaction}, fault_)};
  }

  bool last_was_float = false;
  long float_evaluations = 0;

 private:
  Rod rod_;
  Fault fault_;
  CallbackObjective in_double_;
};

Report solve(Method method, EvaluationPrecision precision, double rtol, Fault fault = Fault::none) {
  const Rod rod{31};
  MixedRod objective(Context(), rod, fault);
  MinimizeOptions options{method};
  options.precision = precision;
  Vector<double> u = zeros_like(objective);
  Report report = minimize(objective, u, options, {rtol});
  EXPECT_TRUE(ended(report, Status::converged, 500));
  EXPECT_LE(rod.relative_gradient(read_flat(u)), 1.01 * rtol);
  EXPECT_FALSE(objective.last_was_float);
  EXPECT_EQ(report.levels[0].float_evaluations, objective.float_evaluations);
  return report;
}

constexpr Method kMethods[] = {Method::rmtr, Method::marc, Method::mgopt, Method::mlgd, Method::tr};

TEST(VariablePrecision, UsesFloatEarlyOnEveryLevelAndCostsFewIterations) {
  for (const Method method : kMethods) {
    for (const double rtol : {1e-2, 1e-11}) {
      SCOPED_TRACE(join_text(static_cast<int>(method), " ", rtol));
      const Report plain = solve(method, EvaluationPrecision::only_double, rtol);
      const Report mixed = solve(method, EvaluationPrecision::variable, rtol);
      EXPECT_LE(mixed.iterations(), 1.2 * plain.iterations() + 1);
      for (std::size_t n = 0; n < mixed.levels.size(); ++n) {
        EXPECT_EQ(plain.levels[n].float_evaluations, 0);
        EXPECT_GT(mixed.levels[n].float_evaluations, 0) << n;
      }
      if (rtol > 1e-3) {
        EXPECT_LE(mixed.levels[0].double_evaluations, 5);
      }
    }
  }
}

TEST(VariablePrecision, GivesUpAFloatThatOverflows) {
  for (const Method method : kMethods) {
    const Report report = solve(method, EvaluationPrecision::variable, 1e-8, Fault::overflows);
    EXPECT_EQ(report.levels[0].float_evaluations, 1);
  }
}

TEST(VariablePrecision, NeverBelievesAFloatThatClaimsConvergence) {
  solve(Method::rmtr, EvaluationPrecision::variable, 1e-8, Fault::claims_a_solution);
}

}  // namespace
}  // namespace terrace::test
