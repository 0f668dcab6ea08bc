// An application that has its own boxes and its own arrays: each rank owns a strip of a membrane.

#include <cstdio>
#include <terrace/terrace.hpp>
#include <vector>

namespace {

struct Film {  // area, plus weight
  static constexpr int dimension = 2;
  static constexpr int coefficients = 1;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(terrace::Site x, T u, terrace::Vec<T, 2> grad) const {
    return sqrt(1 + dot(grad, grad)) + x.coefficient(0) * u;
  }
};

void solve(const terrace::Context& context) {
  const terrace::Communicator& ranks = context.ranks();
  const terrace::Index side = 300;
  const terrace::Index first = side * ranks.rank() / ranks.size();
  const terrace::Index rows = side * (ranks.rank() + 1) / ranks.size() - first;
  const terrace::Grid grid(context, {side, side}, {}, {}, {{first, 0}, {rows, side}});

  const std::vector<double> weights(rows * side, 1.0);  // this rank's points, row by row
  terrace::Energy energy(grid, Film{}, {terrace::from_host(grid, weights)});
  auto u = terrace::zeros_like(energy);
  const terrace::Report report = terrace::minimize(energy, u);

  const double sag = terrace::max_norm(u);  // every rank takes part
  if (ranks.rank() == 0) {
    std::printf("%s after %d iterations on %d ranks; the film sags by %.3f\n",
                terrace::to_string(report.status), report.iterations(), report.ranks, sag);
  }
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int status = 0;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const terrace::Communicator ranks = terrace::from_mpi(MPI_COMM_WORLD);
    try {
      ranks.together([&] { solve(terrace::Context(ranks)); });
    } catch (const std::exception& error) {  // on all ranks, wherever it began
      if (ranks.rank() == 0) std::fprintf(stderr, "%s\n", error.what());
      status = 1;
    }
  }
  MPI_Finalize();
  return status;
}
