#include "hypre/matrix_system.hpp"

#include <cmath>
#include <stdexcept>
#include <terrace/io/matrix_market.hpp>
#include <utility>
#include <vector>

#include "common/memory.hpp"
#include "common/world.hpp"
#include "hypre/ij.hpp"
#include "hypre/session.hpp"

namespace peers {
namespace {

using terrace::MatrixMarketReader;

constexpr int iteration_limit = 5000;

Share share_of(std::size_t count, int block_size = 1) {
  auto const start = [&](int rank) {
    return count / block_size * rank / world_size() * block_size;
  };
  return {start(world_rank()), start(world_rank() + 1)};
}

IjMatrix read_matrix(std::string const& path, Share rows, Share columns) {
  terrace::HostMatrix const matrix = MatrixMarketReader(path).read_sparse();
  std::size_t const* offsets = matrix.offsets.data();
  std::vector<HYPRE_Int> sizes;
  for (std::size_t row = rows.first; row < rows.end; ++row) {
    sizes.push_back(static_cast<HYPRE_Int>(offsets[row + 1] - offsets[row]));
  }
  std::size_t const first = offsets[rows.first];
  return {rows, columns, std::move(sizes), matrix.indices.data() + first,
          matrix.values.data() + first};
}

void require_shape(std::string const& path, int rows, int columns) {
  MatrixMarketReader const file(path);
  if (file.rows() != rows || file.columns() != columns) {
    throw std::invalid_argument(path + " should be " + std::to_string(rows) + " by " +
                                std::to_string(columns));
  }
}

int checked_size(MatrixProblem const& problem) {
  int const size = MatrixMarketReader(problem.matrix).rows();
  require_shape(problem.matrix, size, size);
  if (!problem.rhs.empty()) {
    require_shape(problem.rhs, size, 1);
  }
  if (size % problem.block_size != 0) {
    throw std::invalid_argument("the block size does not divide the number of rows");
  }
  return size;
}

IjVector read_column(std::string const& path, std::size_t column, Share rows) {
  MatrixMarketReader file(path);
  return {rows, file.read_dense().data() + column * file.rows() + rows.first};
}

struct System {
  explicit System(MatrixProblem const& problem)
      : size(checked_size(problem)),
        rows(share_of(size, problem.block_size)),
        a(read_matrix(problem.matrix, rows, rows)),
        b(problem.rhs.empty() ? IjVector(rows, 1.0) : read_column(problem.rhs, 0, rows)),
        method(problem.nonsymmetric ? measure_gmres : measure_cg) {}

  [[nodiscard]] Measurement measure(Preconditioner const& preconditioner) const {
    IjVector x(rows, 0.0);
    reset_peak_memory();
    Measurement measurement = method({a, b, x}, preconditioner, iteration_limit);
    measurement.extras["peak_bytes"] = peak_bytes();
    IjVector const residual(rows, b.own_values().data());
    HYPRE_ParCSRMatrixMatvec(-1.0, a.get(), x.get(), 1.0, residual.get());
    measurement.relative_residual = norm(residual) / norm(b);
    return measurement;
  }

  static double norm(IjVector const& vector) {
    double square = 0;
    HYPRE_ParVectorInnerProd(vector.get(), vector.get(), &square);
    return std::sqrt(square);
  }

  int size;
  Share rows;
  IjMatrix a;
  IjVector b;
  decltype(&measure_cg) method;
};

}  // namespace

Measurement measure_boomeramg(MatrixProblem const& problem, BoomerAmgOptions const& options) {
  HypreSession const session;
  System const system(problem);
  return system.measure(BoomerAmg(options).preconditioner());
}

Measurement measure_ams(MatrixProblem const& problem, int cycle_type) {
  HypreSession const session;
  System const system(problem);
  int const node_count = MatrixMarketReader(problem.gradient).columns();
  require_shape(problem.gradient, system.size, node_count);
  require_shape(problem.coordinates, node_count, 3);
  Share const nodes = share_of(node_count);
  IjMatrix const gradient = read_matrix(problem.gradient, system.rows, nodes);
  IjVector const x = read_column(problem.coordinates, 0, nodes);
  IjVector const y = read_column(problem.coordinates, 1, nodes);
  IjVector const z = read_column(problem.coordinates, 2, nodes);

  Owned<HYPRE_Solver, HYPRE_AMSDestroy> ams;
  HYPRE_AMSCreate(ams.out());
  HYPRE_AMSSetTol(ams.get(), 0.0);
  HYPRE_AMSSetMaxIter(ams.get(), 1);
  HYPRE_AMSSetPrintLevel(ams.get(), 0);
  HYPRE_AMSSetCycleType(ams.get(), cycle_type);
  HYPRE_AMSSetDiscreteGradient(ams.get(), gradient.get());
  HYPRE_AMSSetCoordinateVectors(ams.get(), x.get(), y.get(), z.get());
  // HMIS with one aggressive level, symmetric l1 Gauss-Seidel, which CG needs, and extended+i
  // interpolation of four entries a row.
  HYPRE_AMSSetAlphaAMGOptions(ams.get(), 10, 1, 8, 0.25, 6, 4);
  HYPRE_AMSSetBetaAMGOptions(ams.get(), 10, 1, 8, 0.25, 6, 4);
  return system.measure({HYPRE_AMSSolve, HYPRE_AMSSetup, ams.get()});
}

}  // namespace peers
