#include "hypre/boomeramg.hpp"

#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>

#include <cstddef>
#include <vector>

#include "common/box.hpp"
#include "common/owned.hpp"
#include "common/world.hpp"
#include "hypre/session.hpp"

namespace peers {
namespace {

using IjMatrix = Owned<HYPRE_IJMatrix, HYPRE_IJMatrixDestroy>;
using IjVector = Owned<HYPRE_IJVector, HYPRE_IJVectorDestroy>;

HYPRE_BigInt number(std::size_t point) { return static_cast<HYPRE_BigInt>(point); }

HYPRE_ParCSRMatrix assemble_matrix(Diffusion const& problem, OwnedPoints rows, IjMatrix& matrix) {
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, number(rows.first), number(rows.end - 1), number(rows.first),
                       number(rows.end - 1), matrix.out());
  HYPRE_IJMatrixSetObjectType(matrix.get(), HYPRE_PARCSR);
  std::vector<HYPRE_Int> const sizes(rows.end - rows.first, 2 * problem.box.dimension() + 1);
  HYPRE_IJMatrixSetRowSizes(matrix.get(), sizes.data());
  HYPRE_IJMatrixInitialize(matrix.get());
  std::vector<HYPRE_BigInt> columns;
  std::vector<double> values;
  for (std::size_t point = rows.first; point < rows.end; ++point) {
    HYPRE_BigInt const row = number(point);
    columns = {row};
    values = {problem.diagonal(point)};
    for (int axis = 0; axis < problem.box.dimension(); ++axis) {
      for (int const step : {-1, 1}) {
        if (auto const other = problem.box.neighbour(axis, point, step)) {
          columns.push_back(number(*other));
          values.push_back(-problem.link(axis, point, step));
        }
      }
    }
    auto count = static_cast<HYPRE_Int>(columns.size());
    HYPRE_IJMatrixSetValues(matrix.get(), 1, &count, &row, columns.data(), values.data());
  }
  HYPRE_IJMatrixAssemble(matrix.get());
  void* object = nullptr;
  HYPRE_IJMatrixGetObject(matrix.get(), &object);
  return static_cast<HYPRE_ParCSRMatrix>(object);
}

HYPRE_ParVector assemble_vector(double value, OwnedPoints rows, IjVector& vector) {
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, number(rows.first), number(rows.end - 1), vector.out());
  HYPRE_IJVectorSetObjectType(vector.get(), HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector.get());
  HYPRE_IJVectorAssemble(vector.get());
  void* object = nullptr;
  HYPRE_IJVectorGetObject(vector.get(), &object);
  HYPRE_ParVectorSetConstantValues(static_cast<HYPRE_ParVector>(object), value);
  return static_cast<HYPRE_ParVector>(object);
}

Field gather(IjVector const& vector, OwnedPoints rows) {
  Field slab(rows.end - rows.first);
  HYPRE_IJVectorGetValues(vector.get(), static_cast<HYPRE_Int>(slab.size()), nullptr, slab.data());
  return join_slabs(slab);
}

// hypre's defaults supply HMIS coarsening, extended+i interpolation of four entries a row, and
// Gauss-Seidel forwards on the way down and backwards on the way up.
void configure(HYPRE_Solver amg, BoomerAmgOptions const& options) {
  HYPRE_BoomerAMGSetTol(amg, 0.0);
  HYPRE_BoomerAMGSetMaxIter(amg, 1);
  HYPRE_BoomerAMGSetAggNumLevels(amg, options.aggressive_levels);
  HYPRE_BoomerAMGSetKeepTranspose(amg, 1);
}

}  // namespace

Measurement measure_boomeramg(Diffusion const& problem, BoomerAmgOptions const& options) {
  HypreSession const session;
  OwnedPoints const rows(problem.box);
  IjMatrix matrix;
  IjVector rhs;
  IjVector solution;
  Owned<HYPRE_Solver, HYPRE_BoomerAMGDestroy> amg;
  HYPRE_BoomerAMGCreate(amg.out());
  configure(amg.get(), options);
  Owned<HYPRE_Solver, HYPRE_ParCSRPCGDestroy> cg;
  HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, cg.out());
  HYPRE_ParCSRPCGSetTwoNorm(cg.get(), 1);
  HYPRE_ParCSRPCGSetTol(cg.get(), relative_tolerance);
  HYPRE_ParCSRPCGSetMaxIter(cg.get(), max_iterations);
  HYPRE_ParCSRPCGSetPrecond(cg.get(), HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg.get());

  HYPRE_ParCSRMatrix a = nullptr;
  HYPRE_ParVector b = assemble_vector(1.0, rows, rhs);
  HYPRE_ParVector x = nullptr;
  Measurement measurement;
  measurement.extras["assembly_seconds"] =
      timed([&] { a = assemble_matrix(problem, rows, matrix); });
  measurement.setup_seconds = timed([&] {
    x = assemble_vector(0.0, rows, solution);
    HYPRE_ParCSRPCGSetup(cg.get(), a, b, x);
  });
  measurement.solve_seconds = timed([&] { HYPRE_ParCSRPCGSolve(cg.get(), a, b, x); });
  HYPRE_Int iterations = 0;
  HYPRE_ParCSRPCGGetNumIterations(cg.get(), &iterations);
  measurement.iterations = iterations;
  measurement.relative_residual = problem.relative_residual(gather(solution, rows));
  return measurement;
}

}  // namespace peers
