// ARC against four-level MARC on the semilinear problem, in the setting of Calandra, Gratton,
// Riccietti and Vasseur (2021): random starts, exact Taylor steps, |gradient| <= 1e-7.

#include <random>
#include <terrace/terrace.hpp>

#include "timing.hpp"

namespace {

using namespace terrace;

constexpr int kStarts = 5;

struct Row {
  Index side;
  double amplitude;    // of the uniform random start
  bool scaled_weight;  // whether the first weight is 0.05 on the objective times h^2
  CoarseModelKind model;
};

// Means over the starts.
struct Cost {
  double iterations = 0;
  double fine_taylor_steps = 0;
  double factorization_flops = 0;  // had each Taylor step been one banded Cholesky factorization
  double product_work = 0;         // Hessian products times their size, on all levels
  double seconds = 0;
  bool converged = true;
};

Cost mean_cost(const Row& row, Method method) {
  const Grid grid(Context(), {row.side, row.side});
  PointwiseEnergy energy = semilinear_energy(grid, semilinear_source(grid));
  MinimizeOptions options;
  options.method = method;
  options.coarse_model = row.model;
  options.schedule = Schedule::free;
  options.coarse_start = false;
  options.max_levels = 4;
  options.subproblem_rtol = 1e-10;
  options.initial_cubic_weight = row.scaled_weight ? 0.05 / std::pow(grid.spacing(0), 2) : 0.05;

  Cost cost;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(0, row.amplitude);
  for (int start = 0; start < kStarts; ++start) {
    std::vector<double> values(grid.size());
    for (double& value : values) value = uniform(random);
    Vector<double> u = from_host(grid, values);
    const Report report = minimize(energy, u, options, {0, 1e-7});
    cost.converged = cost.converged && report.converged();
    cost.iterations += 1.0 * report.iterations() / kStarts;
    cost.fine_taylor_steps += 1.0 * report.levels.front().taylor_steps / kStarts;
    cost.seconds += (report.setup_seconds + report.solve_seconds) / kStarts;
    for (const LevelReport& level : report.levels) {
      const auto size = static_cast<double>(level.unknowns);
      cost.factorization_flops += level.taylor_steps * size * size / kStarts;
      cost.product_work += level.hessian_products * size / kStarts;
    }
  }
  return cost;
}

void compare(benchmark::State& state, const Row& row) {
  const Cost arc = mean_cost(row, Method::arc);
  const Cost marc = mean_cost(row, Method::marc);
  if (!arc.converged || !marc.converged) return state.SkipWithError("a solve did not converge");
  for ([[maybe_unused]] auto _ : state) state.SetIterationTime(marc.seconds);
  state.counters["arc_iterations"] = arc.iterations;
  state.counters["marc_iterations"] = marc.iterations;
  state.counters["marc_fine_taylor"] = marc.fine_taylor_steps;
  state.counters["saving_factorizations"] = arc.factorization_flops / marc.factorization_flops;
  state.counters["saving_products"] = arc.product_work / marc.product_work;
  state.counters["saving_time"] = arc.seconds / marc.seconds;
}

void register_rows() {
  const std::pair<double, bool> starts[] = {{1, false}, {6, false}, {1, true}, {3, true}};
  for (const Index side : {32, 64}) {
    for (const auto& [amplitude, scaled_weight] : starts) {
      for (const auto model : {CoarseModelKind::second_order, CoarseModelKind::first_order}) {
        const std::string name =
            join_text("n=", side * side, "/a=", amplitude, scaled_weight ? "/0.05h^-2/" : "/0.05/",
                      model == CoarseModelKind::first_order ? "first" : "second");
        benchmark::RegisterBenchmark(name.c_str(), compare,
                                     Row{side, amplitude, scaled_weight, model})
            ->UseManualTime()
            ->Iterations(1)
            ->Unit(benchmark::kMillisecond);
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) { return bench::run_benchmarks(argc, argv, register_rows); }
