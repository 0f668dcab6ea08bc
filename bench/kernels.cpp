// Each kernel's memory traffic as a share of a triad's, which is timed in turn with it. Traffic
// counts every field once per read and once per write, as the triad's does.

#include <terrace/kernels/grid/galerkin.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>
#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/terrace.hpp>

#include "triad.hpp"

namespace {

using namespace terrace;

template <class T>
struct Exponential {
  KOKKOS_INLINE_FUNCTION BasicDensity<T> operator()(Position /*x*/, T u) const {
    const T e = math::exp(u);
    return {e, e, e};
  }
};

// The fields of one measurement: 2^24 points, several times the last cache level.
template <class T>
struct Bench {
  benchmark::State& state;
  int dimension;
  Grid grid{Context(), std::vector<Index>(dimension, (Index{1} << (24 / dimension)) - 1)};
  GridPair grids{grid, {grid.uses(0), grid.uses(1), true}};
  Stencil<T> constant = scaled<T>(laplacian(grid), 1);
  Vector<T> x = ones(grid), y = ones(grid), z = ones(grid), coarse = ones(grids.coarse);
  double coarse_share = 1 / grids.volume_ratio();

  static Vector<T> ones(const Grid& on) {
    Vector<T> field = zeros_like<T>(on);
    fill(field, 1);
    return field;
  }

  Stencil<T> stored(StencilShape shape) const {
    auto stencil = Stencil<T>::stored(grid, shape);
    add(stencil, 1, constant, stencil);
    return stencil;
  }

  // `passes` counts the reads and writes of whole fields.
  template <class Work>
  void time(double passes, const Work& work) {
    bench::measure(state, grid.context(), passes * sizeof(T) * grid.size(), work);
  }

  void time_residual(const Stencil<T>& a) {
    time(3 + fields(a), [&] { residual(a, x, y, z); });
  }
  void time_smoother(const Stencil<T>& a, SmootherKind kind, int sweeps) {
    Smoother<T> smoother(a, kind);
    const bool in_place = kind == SmootherKind::sor;
    time((in_place ? 3 : 4) + fields(a), [&] { smoother.smooth(x, y, sweeps); });
  }
  static double fields(const Stencil<T>& a) { return a.is_stored() ? a.links.size() + 1.0 : 0; }
};

template <class T>
using Kernel = void (*)(Bench<T>&);

template <class T>
std::vector<std::pair<const char*, Kernel<T>>> kernels() {
  using B = Bench<T>;
  return {
      {"copy", [](B& b) { b.time(2, [&] { copy(b.x, b.y); }); }},
      {"add", [](B& b) { b.time(3, [&] { add(1.0, b.x, 0.5, b.y, b.z); }); }},
      {"add_and_square",
       [](B& b) { b.time(4, [&] { add_and_square(1.0, b.x, 0.5, b.y, 0.5, b.z); }); }},
      {"dot", [](B& b) { b.time(2, [&] { dot(b.x, b.y); }); }},
      {"apply", [](B& b) { b.time(2, [&] { apply(b.constant, b.x, b.y); }); }},
      {"residual", [](B& b) { b.time_residual(b.constant); }},
      {"residual_stored_star", [](B& b) { b.time_residual(b.stored(StencilShape::star)); }},
      {"residual_stored_box", [](B& b) { b.time_residual(b.stored(StencilShape::box)); }},
      {"sor_1_sweep", [](B& b) { b.time_smoother(b.constant, SmootherKind::sor, 1); }},
      {"sor_4_sweeps", [](B& b) { b.time_smoother(b.constant, SmootherKind::sor, 4); }},
      {"sor_stored_star",
       [](B& b) { b.time_smoother(b.stored(StencilShape::star), SmootherKind::sor, 1); }},
      {"jacobi_2_sweeps", [](B& b) { b.time_smoother(b.constant, SmootherKind::jacobi, 2); }},
      {"chebyshev_degree_2", [](B& b) { b.time_smoother(b.constant, SmootherKind::chebyshev, 2); }},
      {"restrict",
       [](B& b) { b.time(1 + b.coarse_share, [&] { restrict_sum(b.grids, b.x, b.coarse); }); }},
      {"prolong_add",
       [](B& b) {
         b.time(2 + b.coarse_share, [&] { prolong(b.grids, b.coarse, b.x, Update::add); });
       }},
      {"energy",
       [](B& b) {
         const GridEnergy<T> energy{b.constant, density_pass<T>(Exponential<T>{}), 1,
                                    B::ones(b.grid)};
         b.time(4, [&] { evaluate_energy(energy, b.x, b.x, b.y, b.z); });
       }},
  };
}

template <class T>
void register_kernels(const char* precision) {
  for (const auto& kernel : kernels<T>()) {
    for (int dimension = 1; dimension <= 3; ++dimension) {
      const auto run = [body = kernel.second, dimension](benchmark::State& state) {
        Bench<T> bench{state, dimension};
        body(bench);
      };
      benchmark::RegisterBenchmark(join_text(kernel.first, '/', dimension, "d/", precision).c_str(),
                                   run)
          ->UseManualTime()
          ->Iterations(10)
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_benchmarks(argc, argv, [] {
    register_kernels<float>("float");
    register_kernels<double>("double");
  });
}
