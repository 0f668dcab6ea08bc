// Heat flow along the links of a network that the application stores as a KokkosKernels matrix.
// The conductances change at each time step, and one setup serves all the steps.

#include <KokkosSparse_CrsMatrix.hpp>
#include <cmath>
#include <cstdio>
#include <terrace/terrace.hpp>

using Device = Kokkos::Device<terrace::ExecutionSpace, terrace::MemorySpace>;
using Crs = KokkosSparse::CrsMatrix<double, int, Device, void, std::size_t>;

constexpr int kSide = 300;
constexpr int kNodes = kSide * kSide;
constexpr int kEntries = 5 * kNodes;

// A torus, on which each node has four neighbours.
Crs torus() {
  const Crs::row_map_type::non_const_type offsets("offsets", kNodes + 1);
  const Crs::index_type columns("columns", kEntries);
  Kokkos::parallel_for(
      kNodes, KOKKOS_LAMBDA(int node) {
        const int x = node % kSide;
        offsets(node + 1) = std::size_t{5} * (node + 1);
        columns(5 * node) = node;
        columns(5 * node + 1) = node - x + (x + 1) % kSide;
        columns(5 * node + 2) = node - x + (x + kSide - 1) % kSide;
        columns(5 * node + 3) = (node + kSide) % kNodes;
        columns(5 * node + 4) = (node + kNodes - kSide) % kNodes;
      });
  const Crs::values_type values("values", kEntries);
  return {"heat", kNodes, kNodes, kEntries, values, offsets, columns};
}

// One implicit Euler step, in which the first half of the nodes conduct `contrast` times better.
void assemble(const Crs& a, double contrast) {
  Kokkos::parallel_for(
      kNodes, KOKKOS_LAMBDA(int node) {
        a.values(5 * node) = 1;
        for (int entry = 5 * node + 1; entry < 5 * node + 5; ++entry) {
          const double link = 1000 * (node + a.graph.entries(entry) < kNodes ? contrast : 1);
          a.values(entry) = -link;
          a.values(5 * node) += link;
        }
      });
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Crs crs = torus();
  const Kokkos::View<double*> heat("heat", kNodes);
  Kokkos::deep_copy(Kokkos::subview(heat, 0), 100.0);
  assemble(crs, 1);

  const terrace::Context context;
  const terrace::SparseMatrix a(context, crs);  // These two share the application's Views.
  terrace::Vector<double> u(context, heat);
  auto previous = terrace::zeros_like(u);
  terrace::SparseSolver solver(a);

  for (int step = 1; step <= 5; ++step) {
    assemble(crs, step);
    solver.update(a);
    terrace::copy(u, previous);
    const terrace::Report report = solver.solve(previous, u);
    if (!report.converged()) {
      std::printf("step %d: %s\n", step, report.reason.c_str());
      return 1;
    }
    terrace::fill(previous, 1);
    std::printf("step %d: %d iterations of %s; the total heat is %.4f\n", step, report.iterations(),
                solver.method().c_str(), terrace::dot(u, previous));
  }
  return 0;
}
