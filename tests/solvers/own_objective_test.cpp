// Objectives that a user writes on flat vectors, here by way of the host.

#include "support/densities.hpp"

namespace terrace::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Its Hessian can only be applied.
class HostObjective : public Objective, Hessian {
 public:
  HostObjective(const Context& context, Index size)
      : context_(context), layout_(Layout::flat(size)) {}

  const Context& context() const override { return context_; }
  const Layout& layout() const override { return layout_; }

  double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) override {
    if (evaluations_left-- == 0) throw std::range_error("out of evaluations");
    x_ = read_flat(x);
    Values g(x_.size());
    const double value = on_host(x_, g);
    write_flat(g, gradient);
    return value;
  }
  const Hessian& hessian(const Vector<double>& x) override {
    EXPECT_EQ(read_flat(x), x_) << "the Hessian is promised at the point evaluated last";
    return *this;
  }

  virtual double on_host(const Values& x, Values& gradient) const = 0;

  int evaluations_left = -1;

 private:
  virtual Values hessian_times(const Values& x, const Values& v) const = 0;
  void apply(const Vector<double>& v, Vector<double>& product) const override {
    write_flat(hessian_times(x_, read_flat(v)), product);
  }

  Context context_;
  Layout layout_;
  Values x_;
};

// Independent pairs, each with its minimum at (1, 1).
class Rosenbrock final : public HostObjective {
 public:
  using HostObjective::HostObjective;

  double on_host(const Values& x, Values& gradient) const override {
    double value = 0;
    for (std::size_t n = 0; n < x.size(); n += 2) {
      const double valley = x[n + 1] - x[n] * x[n];
      value += 100 * valley * valley + (1 - x[n]) * (1 - x[n]);
      gradient[n] = -400 * x[n] * valley - 2 * (1 - x[n]);
      gradient[n + 1] = 200 * valley;
    }
    return value;
  }

 private:
  Values hessian_times(const Values& x, const Values& v) const override {
    Values product(v.size());
    for (std::size_t n = 0; n < x.size(); n += 2) {
      product[n] = (1200 * x[n] * x[n] - 400 * x[n + 1] + 2) * v[n] - 400 * x[n] * v[n + 1];
      product[n + 1] = -400 * x[n] * v[n] + 200 * v[n + 1];
    }
    return product;
  }
};

// Between n and 2 n + 1 points on a line.
class LineTransfer final : public Transfer {
 public:
  void prolong(const Vector<double>& coarse, Vector<double>& fine) const override {
    Values values(fine.size());
    std::size_t p = 1;
    for (const double entry : read_flat(coarse)) {
      values[p - 1] += entry / 2;
      values[p] = entry;
      values[p + 1] = entry / 2;
      p += 2;
    }
    write_flat(values, fine);
  }
  void restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const override {
    const Values g = read_flat(fine);
    Values values;
    for (std::size_t p = 1; p < g.size(); p += 2)
      values.push_back(g[p] + (g[p - 1] + g[p + 1]) / 2);
    write_flat(values, coarse);
  }
  void restrict_state(const Vector<double>& fine, Vector<double>& coarse) const override {
    restrict_gradient(fine, coarse);
    scale(0.5, coarse, coarse);
  }
  double norm() const override { return std::sqrt(2.0); }
};

// -u'' + exp(u) = 40 on a line. Each level is `level_weight` times as heavy as the one above, for
// which 2 is right.
class Line final : public HostObjective {
 public:
  Line(const Context& context, Index size, double level_weight = 2, double weight = 1)
      : HostObjective(context, size), a_{{size}}, level_weight_(level_weight), weight_(weight) {}

  double on_host(const Values& x, Values& gradient) const override {
    const Measured measured = measure(a_, a_.constant(40), x, Exponential{});
    gradient = scaled_by(weight_, measured.gradient);
    return weight_ * measured.value;
  }
  std::optional<Coarsening> coarsen() const override {
    if (a_.size() == 1) return std::nullopt;
    return Coarsening{
        std::make_unique<LineTransfer>(),
        std::make_unique<Line>(context(), a_.size() / 2, level_weight_, level_weight_ * weight_)};
  }

 private:
  Values hessian_times(const Values& x, const Values& v) const override {
    Values product = a_.apply(v);
    for (std::size_t p = 0; p < v.size(); ++p) product[p] += std::exp(x[p]) * v[p];
    return scaled_by(weight_, product);
  }

  Diffusion a_;
  double level_weight_, weight_;
};

constexpr Method kMethods[] = {Method::rmtr, Method::marc, Method::tr, Method::arc};

double gradient_norm(const HostObjective& objective, const Values& x) {
  Values gradient(x.size());
  objective.on_host(x, gradient);
  return euclidean_norm(gradient);
}

// Solves from zero, and checks the answer.
Report minimize_line(Index size, double level_weight, const MinimizeOptions& options) {
  Line line(Context(), size, level_weight);
  Vector<double> x = zeros_like(line);
  Report report = minimize(line, x, options);
  EXPECT_TRUE(ended(report, Status::converged, 500));
  EXPECT_LT(gradient_norm(line, read_flat(x)), 1.01e-8 * gradient_norm(line, Values(size)));
  return report;
}

template <class Check>
void for_each_multilevel_method(const Check& check) {
  for (const Method method : {Method::rmtr, Method::marc}) {
    for (const Schedule schedule : {Schedule::v_cycle, Schedule::free}) {
      SCOPED_TRACE(testing::PrintToString(std::pair(method, schedule)));
      check(MinimizeOptions{method, CoarseModelKind::first_order, schedule});
    }
  }
}

TEST(OwnObjective, EveryMethodMinimizesRosenbrock) {
  for (const Method method : kMethods) {
    for (const Values& start : {Values{-1.2, 1}, Values{0, 0.005}, Diffusion{{20}}.random(-5, 5)}) {
      SCOPED_TRACE(testing::PrintToString(std::pair(method, start)));
      Rosenbrock objective(Context(), static_cast<Index>(start.size()));
      Vector<double> x = flat_vector(objective.context(), start);
      const Report report = minimize(objective, x, {method}, {0, 1e-9});
      EXPECT_TRUE(ended(report, Status::converged, 150));
      EXPECT_THAT(read_flat(x), Each(testing::DoubleNear(1, 1e-8)));
      EXPECT_EQ(report.levels.size(), 1);
    }
  }
}

TEST(OwnObjective, UsesItsOwnTransfers) {
  for_each_multilevel_method([](const MinimizeOptions& options) {
    const Report report = minimize_line(255, 2, options);
    EXPECT_EQ(report.levels.size(), 8);
    EXPECT_GT(report.levels[0].recursive_steps, 0);
    EXPECT_LE(report.iterations(), 15);
  });
}

TEST(OwnObjective, NeedsHardlyMoreHessianProductsOnAFinerLine) {
  const auto products = [](Index size) {
    return minimize_line(size, 2, {}).levels[0].hessian_products;
  };
  EXPECT_LE(products(2047), 1.25 * products(63));
}

TEST(OwnObjective, ConvergesDespiteUselessCoarseLevels) {
  for (const double level_weight : {static_cast<double>(NAN), -2.0, 0.0, 1e-3, 1e3}) {
    SCOPED_TRACE(level_weight);
    for_each_multilevel_method([&](const MinimizeOptions& options) {
      EXPECT_GT(minimize_line(31, level_weight, options).levels[1].visits, 0);
    });
  }
}

TEST(OwnObjective, IsToldWhatSecondOrderModelsNeed) {
  for (const auto kind : {CoarseModelKind::second_order, CoarseModelKind::galerkin}) {
    const MinimizeOptions options{Method::rmtr, kind};
    EXPECT_THAT([&] { minimize_line(31, 2, options); },
                ThrowsMessage<Error>(HasSubstr("coarsens Hessians")));
  }
}

TEST(OwnObjective, LeavesTheLastAcceptedIterateAfterAnException) {
  for (const Method method : kMethods) {
    Rosenbrock objective(Context(), 2);
    Minimizer minimizer(objective, {method});
    Values gradient(2);
    for (int evaluations = 0; evaluations < 12; ++evaluations) {
      const Values start{-1.2, 1};
      Vector<double> x = flat_vector(objective.context(), start);
      const double* storage = x.data();
      double last_value = objective.on_host(start, gradient);
      Stopping stopping;
      stopping.monitor = [&](const Iterate& iterate) {
        last_value = iterate.objective.value_or(NAN);
        return true;
      };
      objective.evaluations_left = evaluations;
      EXPECT_THROW(minimizer.minimize(x, stopping), std::range_error);
      EXPECT_EQ(x.data(), storage);
      EXPECT_EQ(objective.on_host(read_flat(x), gradient), last_value) << evaluations;
    }
  }
}

}  // namespace
}  // namespace terrace::test
