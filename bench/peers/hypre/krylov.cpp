#include "hypre/krylov.hpp"

#include <mpi.h>

#include "common/owned.hpp"
#include "common/world.hpp"

namespace peers {
namespace {

// hypre's default of 5 stalls too easily.
constexpr HYPRE_Int restart_length = 30;

Measurement measure(IjSystem const& system, HYPRE_Solver krylov, HYPRE_PtrToParSolverFcn setup,
                    HYPRE_PtrToParSolverFcn solve, HYPRE_Int (*count)(HYPRE_Solver, HYPRE_Int*)) {
  auto const time = [&](HYPRE_PtrToParSolverFcn step) {
    return timed([&] { step(krylov, system.a.get(), system.b.get(), system.x.get()); });
  };
  Measurement measurement;
  measurement.setup_seconds = time(setup);
  measurement.solve_seconds = time(solve);
  HYPRE_Int iterations = 0;
  count(krylov, &iterations);
  measurement.iterations = iterations;
  return measurement;
}

}  // namespace

Measurement measure_cg(IjSystem const& system, Preconditioner const& preconditioner, int limit) {
  Owned<HYPRE_Solver, HYPRE_ParCSRPCGDestroy> cg;
  HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, cg.out());
  HYPRE_PCGSetTwoNorm(cg.get(), 1);
  HYPRE_PCGSetRecomputeResidual(cg.get(), 1);
  HYPRE_PCGSetTol(cg.get(), relative_tolerance);
  HYPRE_PCGSetMaxIter(cg.get(), limit);
  HYPRE_ParCSRPCGSetPrecond(cg.get(), preconditioner.solve, preconditioner.setup,
                            preconditioner.solver);
  return measure(system, cg.get(), HYPRE_ParCSRPCGSetup, HYPRE_ParCSRPCGSolve,
                 HYPRE_PCGGetNumIterations);
}

Measurement measure_gmres(IjSystem const& system, Preconditioner const& preconditioner, int limit) {
  Owned<HYPRE_Solver, HYPRE_ParCSRGMRESDestroy> gmres;
  HYPRE_ParCSRGMRESCreate(MPI_COMM_WORLD, gmres.out());
  HYPRE_GMRESSetKDim(gmres.get(), restart_length);
  HYPRE_GMRESSetTol(gmres.get(), relative_tolerance);
  HYPRE_GMRESSetMaxIter(gmres.get(), limit);
  HYPRE_ParCSRGMRESSetPrecond(gmres.get(), preconditioner.solve, preconditioner.setup,
                              preconditioner.solver);
  return measure(system, gmres.get(), HYPRE_ParCSRGMRESSetup, HYPRE_ParCSRGMRESSolve,
                 HYPRE_GMRESGetNumIterations);
}

}  // namespace peers
