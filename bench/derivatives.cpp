// Whole solves with derived and with hand-written derivatives, setup included.

#include <algorithm>
#include <terrace/terrace.hpp>

#include "timing.hpp"

namespace terrace::bench {
namespace {

struct HandWrittenArea {
  static constexpr int dimension = 2;

  KOKKOS_INLINE_FUNCTION Derivatives<2> derivatives(Site, double, Vec<double, 2> grad) const {
    using W = Derivatives<2>;
    const double area = math::sqrt(1 + dot(grad, grad));
    const double inverse = 1 / area;
    const double nx = grad[0] * inverse;
    const double ny = grad[1] * inverse;
    W w(area);
    w.first(W::grad(0)) = nx;
    w.first(W::grad(1)) = ny;
    w.second(W::grad(0), W::grad(0)) = (1 - nx * nx) * inverse;
    w.second(W::grad(0), W::grad(1)) = -nx * ny * inverse;
    w.second(W::grad(1), W::grad(1)) = (1 - ny * ny) * inverse;
    return w;
  }
};

struct HandWrittenPower {
  static constexpr int dimension = 2;
  PLaplacianOptions options{};

  KOKKOS_INLINE_FUNCTION Derivatives<2> derivatives(Site, double u, Vec<double, 2> grad) const {
    using W = Derivatives<2>;
    const double square = options.epsilon * options.epsilon + dot(grad, grad);
    const double stiffness = math::pow(square, options.p / 2 - 1);
    const double stiffening = (options.p - 2) * stiffness / square;
    W w(square * stiffness / options.p - u);
    w.first(W::u()) = -1;
    w.first(W::grad(0)) = stiffness * grad[0];
    w.first(W::grad(1)) = stiffness * grad[1];
    w.second(W::grad(0), W::grad(0)) = stiffness + grad[0] * grad[0] * stiffening;
    w.second(W::grad(0), W::grad(1)) = grad[0] * grad[1] * stiffening;
    w.second(W::grad(1), W::grad(1)) = stiffness + grad[1] * grad[1] * stiffening;
    return w;
  }
};

// With G = F^-T: dW/dF = F + c G, and the Hessian is I + lambda G_ai G_bj - c G_aj G_bi, where
// c = lambda log J - 1.
struct HandWrittenNeoHookean {
  static constexpr int dimension = 3;
  static constexpr int components = 3;
  ElasticityOptions options{};

  TERRACE_FLAT_FUNCTION Derivatives<3, 3> derivatives(Site, const Vec<double, 3>& u,
                                                      const Mat<double, 3, 3>& grad) const {
    using W = Derivatives<3, 3>;
    const double lambda = 2 * options.poisson_ratio / (1 - 2 * options.poisson_ratio);
    Mat<double, 3, 3> f = grad;
    unrolled<3>([&](int i) { f[i][i] += 1; });
    const double volume = determinant(f);
    const double inverse = 1 / volume;
    Mat<double, 3, 3> g;
    unrolled<9>([&](int n) {
      const int a = (n / 3 + 1) % 3;
      const int b = (n / 3 + 2) % 3;
      const int i = (n + 1) % 3;
      const int j = (n + 2) % 3;
      g[n / 3][n % 3] = (f[a][i] * f[b][j] - f[a][j] * f[b][i]) * inverse;
    });
    const double log_volume = math::log(volume);
    const double c = lambda * log_volume - 1;
    W w(dot(grad, grad) / 2 + trace(grad) + log_volume * (lambda / 2 * log_volume - 1) +
        options.load * u[2]);
    w.first(W::u(2)) = options.load;
    unrolled<9>(
        [&](int n) { w.first(W::grad(n / 3, n % 3)) = f[n / 3][n % 3] + c * g[n / 3][n % 3]; });
    unrolled_pairs<9>([&](int, int m, int n) {
      w.second(W::grad(m / 3, m % 3), W::grad(n / 3, n % 3)) =
          (m == n ? 1 : 0) + lambda * g[m / 3][m % 3] * g[n / 3][n % 3] -
          c * g[m / 3][n % 3] * g[n / 3][m % 3];
    });
    return w;
  }
};

// The two take turns, so that a disturbance meets both.
template <class HandWritten>
void compare(benchmark::State& state, const ModelProblem& problem) {
  constexpr int kRuns = 5;
  double best[2] = {INFINITY, INFINITY};
  Report reports[2];
  for (int run = 0; run < 2 * kRuns; ++run) {
    const int by_hand = run % 2;
    const double seconds = fenced_seconds(problem.grid.context(), [&] {
      const std::unique_ptr<Objective> energy =
          by_hand == 1 ? std::make_unique<Energy>(problem.grid, HandWritten{}) : problem.energy();
      Vector<double> u = zeros_like(*energy);
      reports[by_hand] = minimize(*energy, u);
    });
    best[by_hand] = std::min(best[by_hand], seconds);
  }
  const double values[] = {*reports[0].history.back().objective,
                           *reports[1].history.back().objective};
  if (!reports[0].converged() || !reports[1].converged() ||
      std::abs(values[0] / values[1] - 1) > 1e-10) {
    return state.SkipWithError("the two solves disagree");
  }
  for ([[maybe_unused]] auto _ : state) state.SetIterationTime(best[0]);
  state.counters["by_hand_ms"] = 1e3 * best[1];
  state.counters["derived_over_by_hand"] = best[0] / best[1];
}

void register_all() {
  const auto add = [](const char* name, void (*run)(benchmark::State&)) {
    benchmark::RegisterBenchmark(name, run)->UseManualTime()->Iterations(1)->Unit(
        benchmark::kMillisecond);
  };
  add("minimal-surface:1023,1023", [](benchmark::State& state) {
    compare<HandWrittenArea>(state, minimal_surface(Context(), {1023, 1023}));
  });
  add("p-laplacian:1023,1023", [](benchmark::State& state) {
    compare<HandWrittenPower>(state, p_laplacian(Context(), {1023, 1023}));
  });
  add("elasticity:48,48,48", [](benchmark::State& state) {
    compare<HandWrittenNeoHookean>(state, elasticity(Context(), {48, 48, 48}));
  });
}

}  // namespace
}  // namespace terrace::bench

int main(int argc, char** argv) {
  return terrace::bench::run_benchmarks(argc, argv, terrace::bench::register_all);
}
