// Terrace's sparse kernels beside those of KokkosKernels that they replace on CPUs. The library
// gets 32-bit offsets and is timed with each of its algorithms; the label names the fastest.

#include <KokkosGraph_Distance1Color.hpp>
#include <KokkosGraph_MIS2.hpp>
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_gauss_seidel.hpp>
#include <KokkosSparse_spgemm.hpp>
#include <KokkosSparse_spmv.hpp>
#include <functional>
#include <numeric>
#include <random>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/colouring.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/interpolation.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/sparse/sweeps.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>

#include "triad.hpp"

namespace {

using namespace terrace;

using Device = Kokkos::Device<ExecutionSpace, MemorySpace>;
template <class T>
using Crs = KokkosSparse::CrsMatrix<T, int, Device, void, int>;
template <class T, class Integer = int>
using Handle = KokkosKernels::Experimental::KokkosKernelsHandle<Integer, Integer, T, ExecutionSpace,
                                                                MemorySpace, MemorySpace>;

// A million nodes, linked along the axes and across one diagonal, chosen at random, of each square.
// As in a mesh generator's output, neighbours have numbers that are close but in no order.
SparseMatrix mesh_laplacian(const Context& context, int dimension) {
  constexpr int kNodes = 1'000'000;
  constexpr int kShuffled = 64;
  const int side = dimension == 2 ? 1000 : 100;
  std::mt19937 engine(1);
  std::vector<int> numbers(kNodes);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (auto run = numbers.begin(); run != numbers.end(); run += kShuffled) {
    std::shuffle(run, run + kShuffled, engine);
  }
  std::vector<std::vector<std::pair<int, double>>> links(kNodes);
  const auto link = [&](int from, int to) {
    const double weight = std::uniform_real_distribution(0.5, 1.5)(engine);
    links[numbers[from]].emplace_back(numbers[to], -weight);
    links[numbers[to]].emplace_back(numbers[from], -weight);
  };
  for (int node = 0; node < kNodes; ++node) {
    for (int step = 1; step < kNodes; step *= side) {
      if (node / step % side + 1 == side) continue;
      link(node, node + step);
      for (int across = step * side; across < kNodes; across *= side) {
        if (node / across % side + 1 == side) continue;
        const int flip = engine() % 2 == 0 ? step : 0;
        link(node + flip, node + across + step - flip);
      }
    }
  }
  std::vector<Offset> offsets{0};
  std::vector<int> indices;
  std::vector<double> values;
  for (int i = 0; i < kNodes; ++i) {
    double diagonal = 1e-3;
    for (const auto& [j, value] : links[i]) {
      indices.push_back(j);
      values.push_back(value);
      diagonal -= value;
    }
    indices.push_back(i);
    values.push_back(diagonal);
    offsets.push_back(indices.size());
  }
  return sorted_and_merged(SparseMatrix::from_host(context, kNodes, offsets, indices, values));
}

template <class T, class View>
Kokkos::View<T*, Device> converted(const Context& context, const View& view) {
  const DeviceArray<T> copy = allocate<T>(context, view.extent(0), "the library's copy");
  Kokkos::deep_copy(copy, view);
  return copy;
}

template <class T>
Crs<T> to_library(const SparseMatrix& a) {
  return {"copy",
          a.rows(),
          a.columns(),
          static_cast<int>(a.entries()),
          converted<T>(a.context(), a.values()),
          converted<int>(a.context(), a.offsets()),
          converted<int>(a.context(), a.indices())};
}

using Work = std::function<void()>;

template <class Setting>
using Settings = std::vector<std::pair<const char*, Setting>>;

struct Bench {
  benchmark::State& state;
  SparseMatrix a;
  Context context = a.context();

  template <class T>
  Vector<T> ones() const {
    Vector<T> x = zeros_like<T>(a);
    fill(x, 1);
    return x;
  }

  Aggregates aggregates(const RowMeasures& measures) const {
    return aggregate(a, Strength(a, measures, 0.25));
  }

  Prolongation prolongation() const {
    const RowMeasures measures(a);
    const Aggregates found = aggregates(measures);
    return smoothed_indicators(a, Strength(a, measures, 0.25), found).prolongation();
  }

  SlicedMatrix<float> sliced() const { return {SweepPlan(a), a, diagonal(a).data(), 1}; }

  // `library` prepares a setting, outside the timing, and returns the work.
  template <class Setting, class Library>
  void compare(const Work& ours, const Settings<Setting>& settings, const Library& library) {
    std::vector<Work> theirs;
    for (const auto& setting : settings) theirs.push_back(library(setting.second));
    double best = std::numeric_limits<double>::infinity();
    double their_best = best;
    for ([[maybe_unused]] auto _ : state) {
      const double seconds = bench::fenced_seconds(context, ours);
      best = std::min(best, seconds);
      state.SetIterationTime(seconds);
      for (std::size_t n = 0; n < settings.size(); ++n) {
        const double their_seconds = bench::fenced_seconds(context, theirs[n]);
        if (their_seconds < their_best) state.SetLabel(settings[n].first);
        their_best = std::min(their_best, their_seconds);
      }
    }
    state.counters["terrace_ms"] = 1e3 * best;
    state.counters["library_ms"] = 1e3 * their_best;
    state.counters["speedup"] = their_best / best;
  }
};

void compare_products(Bench& b) {
  const Vector<double> x = b.ones<double>();
  Vector<double> y = zeros_like(x);
  const Crs<double> a = to_library<double>(b.a);
  b.compare<bool>([&] { apply(b.a, x, y); }, {{"default", false}, {"partitioned", true}},
                  [&](bool is_partitioned) {
                    Crs<double> own = a;
                    if (is_partitioned) {
                      own.graph.create_block_partitioning(b.context.space().concurrency());
                    }
                    return [&, own] { KokkosSparse::spmv("N", 1.0, own, x.view(), 0.0, y.view()); };
                  });
}

// P^T (A P), with the transpose given.
class TwoProducts {
 public:
  TwoProducts(const Crs<double>& a, const Crs<double>& p, const Crs<double>& r,
              KokkosSparse::SPGEMMAlgorithm algorithm)
      : a_(a), p_(p), r_(r) {
    first_.create_spgemm_handle(algorithm);
    second_.create_spgemm_handle(algorithm);
    KokkosSparse::spgemm_symbolic(first_, a_, false, p_, false, a_p_);
    multiply(first_, a_, p_, a_p_);
    KokkosSparse::spgemm_symbolic(second_, r_, false, a_p_, false, coarse_);
    multiply(second_, r_, a_p_, coarse_);
  }

  void update() {
    multiply(first_, a_, p_, a_p_);
    multiply(second_, r_, a_p_, coarse_);
  }

 private:
  static void multiply(Handle<double>& handle, const Crs<double>& a, const Crs<double>& b,
                       Crs<double>& c) {
    // Version 3.4 destroys the symbolic work, unless the handle has only borrowed it.
    Handle<const double, const int> borrower(handle);
    KokkosSparse::spgemm_numeric(borrower, a, false, b, false, c);
  }

  Handle<double> first_, second_;
  Crs<double> a_, p_, r_, a_p_, coarse_;
};

template <bool IsUpdate>
void compare_galerkin(Bench& b) {
  const Prolongation weights = b.prolongation();
  SparseGalerkin ours(b.a, weights);
  const Crs<double> a = to_library<double>(b.a);
  const Crs<double> p = to_library<double>(weights.matrix());
  const Crs<double> r = to_library<double>(transposed(weights.matrix()));
  b.compare<KokkosSparse::SPGEMMAlgorithm>(
      [&] { IsUpdate ? ours.update(b.a) : void(SparseGalerkin(b.a, weights)); },
      {{"KK", KokkosSparse::SPGEMM_KK},
       {"KK_DENSE", KokkosSparse::SPGEMM_KK_DENSE},
       {"KK_MEMORY", KokkosSparse::SPGEMM_KK_MEMORY},
       {"KK_LP", KokkosSparse::SPGEMM_KK_LP},
       {"SERIAL", KokkosSparse::SPGEMM_SERIAL}},
      [&](KokkosSparse::SPGEMMAlgorithm algorithm) -> Work {
        if (!IsUpdate) return [&, algorithm] { const TwoProducts made(a, p, r, algorithm); };
        return [made = std::make_shared<TwoProducts>(a, p, r, algorithm)] { made->update(); };
      });
}

void compare_colourings(Bench& b) {
  const Crs<double> a = to_library<double>(b.a);
  b.compare<KokkosGraph::ColoringAlgorithm>(
      [&] {
        detail::colour_rows(b.a, detail::Parts::for_threads(b.context, detail::rows_of(b.a)));
      },
      {{"SERIAL", KokkosGraph::COLORING_SERIAL},
       {"VB", KokkosGraph::COLORING_VB},
       {"VBBIT", KokkosGraph::COLORING_VBBIT},
       {"VBDBIT", KokkosGraph::COLORING_VBDBIT}},
      [&](KokkosGraph::ColoringAlgorithm algorithm) {
        return [&, algorithm] {
          Handle<double> handle;
          handle.create_graph_coloring_handle(algorithm);
          KokkosGraph::Experimental::graph_color(&handle, a.numRows(), a.numCols(), a.graph.row_map,
                                                 a.graph.entries);
        };
      });
}

// The library only finds the roots, which is the first step of its graph_mis2_coarsen. It is also
// spared the strength of links, for which it would need a filtered graph.
void compare_aggregates(Bench& b) {
  const RowMeasures measures(b.a);
  const Crs<double> a = to_library<double>(b.a);
  b.compare<KokkosGraph::MIS2_Algorithm>(
      [&] { b.aggregates(measures); },
      {{"FAST", KokkosGraph::MIS2_FAST}, {"QUALITY", KokkosGraph::MIS2_QUALITY}},
      [&](KokkosGraph::MIS2_Algorithm algorithm) {
        return [&, algorithm] {
          KokkosGraph::Experimental::graph_d2_mis<Device>(a.graph.row_map, a.graph.entries,
                                                          algorithm);
        };
      });
}

class LibrarySweeps {
 public:
  LibrarySweeps(const Crs<float>& a, KokkosSparse::GSAlgorithm algorithm) : a_(a) {
    constexpr int kClusterSize = 32;
    algorithm == KokkosSparse::GS_CLUSTER
        ? handle_.create_gs_handle(KokkosSparse::CLUSTER_DEFAULT, kClusterSize)
        : handle_.create_gs_handle(algorithm);
    KokkosSparse::Experimental::gauss_seidel_symbolic(&handle_, a.numRows(), a.numCols(),
                                                      a.graph.row_map, a.graph.entries, true);
    KokkosSparse::Experimental::gauss_seidel_numeric(
        &handle_, a.numRows(), a.numCols(), a.graph.row_map, a.graph.entries, a.values, true);
  }

  // As in a cycle, the right side is new each time.
  void sweep(const Vector<float>& b, Vector<float>& x) {
    KokkosSparse::Experimental::forward_sweep_gauss_seidel_apply(
        &handle_, a_.numRows(), a_.numCols(), a_.graph.row_map, a_.graph.entries, a_.values,
        x.view(), b.view(), false, true, 1.0F, 1);
  }

 private:
  Handle<float> handle_;
  Crs<float> a_;
};

template <bool IsSetup>
void compare_gauss_seidel(Bench& b) {
  const SlicedMatrix<float> ours = b.sliced();
  const Crs<float> a = to_library<float>(b.a);
  const Vector<float> right = b.ones<float>();
  Vector<float> x = b.ones<float>();
  b.compare<KokkosSparse::GSAlgorithm>(
      [&] { IsSetup ? void(b.sliced()) : sweep(ours, right, x, 1, SweepOrder::forward); },
      {{"PERMUTED", KokkosSparse::GS_PERMUTED},
       {"TEAM", KokkosSparse::GS_TEAM},
       {"CLUSTER", KokkosSparse::GS_CLUSTER}},
      [&](KokkosSparse::GSAlgorithm algorithm) -> Work {
        if (IsSetup) return [&, algorithm] { const LibrarySweeps made(a, algorithm); };
        return [&, made = std::make_shared<LibrarySweeps>(a, algorithm)] { made->sweep(right, x); };
      });
}

// Here the other side is Terrace's own setup.
template <UpdateDepth Depth>
void compare_update_with_setup(Bench& b) {
  SparseSolver solver(b.a);
  b.compare<bool>([&] { solver.update(b.a, Depth); }, {{"beside a setup", true}},
                  [&](bool /*setting*/) { return [&] { const SparseSolver made(b.a); }; });
}

// Traffic counts each array once per read and once per write, and no padding.
void measure_product(Bench& b) {
  const Vector<double> x = b.ones<double>();
  Vector<double> y = zeros_like(x);
  bench::measure(b.state, b.context, 12.0 * b.a.entries() + 24.0 * b.a.rows(),
                 [&] { apply(b.a, x, y); });
}

void measure_sweep(Bench& b) {
  const SlicedMatrix<float> a = b.sliced();
  const Vector<float> right = b.ones<float>();
  Vector<float> x = b.ones<float>();
  bench::measure(b.state, b.context, 8.0 * b.a.entries() + 12.0 * b.a.rows(),
                 [&] { sweep(a, right, x, 1, SweepOrder::forward); });
}

struct Case {
  const char* name;
  void (*body)(Bench&);
  int repeats;
};

constexpr Case kCases[] = {
    {"spmv", compare_products, 20},
    {"galerkin_first", compare_galerkin<false>, 3},
    {"galerkin_update", compare_galerkin<true>, 3},
    {"colouring", compare_colourings, 3},
    {"aggregation", compare_aggregates, 3},
    {"gauss_seidel_setup", compare_gauss_seidel<true>, 3},
    {"gauss_seidel_sweep", compare_gauss_seidel<false>, 20},
    {"update", compare_update_with_setup<UpdateDepth::all_levels>, 5},
    {"update_finest", compare_update_with_setup<UpdateDepth::finest_level>, 5},
    {"spmv_traffic", measure_product, 10},
    {"sweep_traffic", measure_sweep, 10}};

}  // namespace

int main(int argc, char** argv) {
  return bench::run_benchmarks(argc, argv, [] {
    for (const Case& each : kCases) {
      for (const int dimension : {2, 3}) {
        const auto run = [body = each.body, dimension](benchmark::State& state) {
          Bench bench{state, mesh_laplacian(Context(), dimension)};
          body(bench);
        };
        benchmark::RegisterBenchmark(join_text(each.name, '/', dimension, 'd').c_str(), run)
            ->UseManualTime()
            ->Iterations(each.repeats)
            ->Unit(benchmark::kMillisecond);
      }
    }
  });
}
