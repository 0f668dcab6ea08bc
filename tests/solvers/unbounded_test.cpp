#include "support/densities.hpp"
#include "support/host_callbacks.hpp"

namespace terrace::test {
namespace {

using Term = std::function<Density(double)>;

std::vector<Method> all_methods() {
  std::vector<Method> methods;
  for (int n = 0; n <= static_cast<int>(Method::ssc); ++n)
    methods.push_back(static_cast<Method>(n));
  return methods;
}

// Each coarse point stands for two fine ones.
TransferCallbacks pairs(Index coarse_size) {
  const auto spread = [](const Values& coarse) {
    Values fine;
    for (const double entry : coarse) fine.insert(fine.end(), 2, entry);
    return fine;
  };
  const auto collect = [](const Values& fine) {
    Values coarse;
    for (std::size_t p = 0; p < fine.size(); p += 2) coarse.push_back(fine[p] + fine[p + 1]);
    return coarse;
  };
  return {2 * coarse_size, coarse_size, host_map(spread), host_map(collect)};
}

// The sum of term(x_p) + coupling (x_p - x_p+1)^2 / 2 over eight points, from a start near 1.
Report minimize_sum(const Term& term, double coupling, Method method, bool with_hessian) {
  const auto add_coupling = [coupling](const Values& v, Values& product) {
    double value = 0;
    for (std::size_t p = 0; p + 1 < v.size() && coupling > 0; ++p) {
      const double force = coupling * (v[p] - v[p + 1]);
      value += force * (v[p] - v[p + 1]) / 2;
      product[p] += force;
      product[p + 1] -= force;
    }
    return value;
  };
  const HostFunction function = [&](const Values& x, Values& gradient) {
    double value = 0;
    for (std::size_t p = 0; p < x.size(); ++p) {
      value += term(x[p]).value;
      gradient[p] = term(x[p]).first;
    }
    return value + add_coupling(x, gradient);
  };
  const HostProduct product = [&](const Values& x, const Values& v) {
    Values result(v.size());
    for (std::size_t p = 0; p < x.size(); ++p) result[p] = term(x[p]).second * v[p];
    add_coupling(v, result);
    return result;
  };
  CallbackObjective objective(Context(),
                              {host_callbacks(8, function, with_hessian ? product : HostProduct())},
                              {pairs(4), pairs(2), pairs(1)});
  Vector<double> x = flat_vector(objective.context(), Diffusion{{8}}.random(1, 2));
  return minimize(objective, x, {method});
}

template <class Check>
void for_each_solve(const std::vector<std::pair<const char*, Term>>& terms, double coupling,
                    const Check& check) {
  for (const auto& [name, term] : terms) {
    for (const Method method : all_methods()) {
      for (const bool with_hessian : {true, false}) {
        SCOPED_TRACE(join_text(name, " method ", static_cast<int>(method), " hessian ",
                               with_hessian, " coupling ", coupling));
        check(minimize_sum(term, coupling, method, with_hessian));
      }
    }
  }
}

std::vector<std::pair<const char*, Term>> falling_terms() {
  return {{"linear",
           [](double x) {
             return Density{-x, -1, 0};
           }},
          {"concave",
           [](double x) {
             return Density{-x * x, -2 * x, -2};
           }},
          {"-exp",
           [](double x) {
             return Density{-std::exp(x), -std::exp(x), -std::exp(x)};
           }},
          {"-sqrt",
           [](double x) {
             return Density{-std::sqrt(x), -0.5 / std::sqrt(x), 0.25 / x / std::sqrt(x)};
           }},
          {"-log", [](double x) {
             return Density{-std::log(x), -1 / x, 1 / x / x};
           }}};
}

TEST(Unbounded, EveryMethodSaysSoPromptly) {
  for_each_solve(falling_terms(), 0,
                 [](const Report& report) { EXPECT_TRUE(ended(report, Status::unbounded, 30)); });
}

// Unless a step points exactly along the valley, its ray leaves it in the end.
TEST(Unbounded, IsAtLeastSuspectedAlongAValley) {
  for_each_solve({falling_terms().front()}, 1, [](const Report& report) {
    EXPECT_THAT(report.reason, testing::HasSubstr("unbounded below"));
  });
}

TEST(Unbounded, IsNotSaidOfAMinimumFarAwayOrOfALimit) {
  const std::vector<std::pair<const char*, Term>> terms = {
      {"far parabola",
       [](double x) {
         return Density{x * (1e-60 * x / 2 - 1), 1e-60 * x - 1, 1e-60};
       }},
      {"deep well",
       [](double x) {
         return Density{x * x * (1e-80 * x * x - 1), x * (4e-80 * x * x - 2), 12e-80 * x * x - 2};
       }},
      {"heavy",
       [](double x) {
         return Density{1e250 * x * (x / 2 - 1e6), 1e250 * (x - 1e6), 1e250};
       }},
      {"exp well",
       [](double x) {
         const double e = std::exp(x);
         return Density{e * (1e-100 * e - 1), e * (2e-100 * e - 1), e * (4e-100 * e - 1)};
       }},
      {"1 / sqrt",
       [](double x) {
         return Density{1 / std::sqrt(x), -0.5 / x / std::sqrt(x), 0.75 / x / x / std::sqrt(x)};
       }},
      {"exp(-x)", [](double x) {
         return Density{std::exp(-x), -std::exp(-x), std::exp(-x)};
       }}};
  for (const double coupling : {0.0, 1.0}) {
    for_each_solve(terms, coupling,
                   [](const Report& report) { EXPECT_NE(report.status, Status::unbounded); });
  }
}

TEST(Unbounded, IsFoundOnAGrid) {
  const Diffusion a{{15, 18}};
  for (const auto& options : combinations({{"method", "mgopt mlgd lbfgs psc ssc"}})) {
    for (const Energy& energy : {Energy(a, DoubleWell{-1}, a.constant(1000)),
                                 Energy({a.points, {}, 1, -100}, Pendulum{}, a.constant(1))}) {
      EXPECT_TRUE(ended(solve_nonlinear(energy, options).report, Status::unbounded, 40)) << options;
    }
  }
}

}  // namespace
}  // namespace terrace::test
