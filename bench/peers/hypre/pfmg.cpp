#include "hypre/pfmg.hpp"

#include <HYPRE_struct_ls.h>
#include <mpi.h>

#include "common/box.hpp"
#include "common/owned.hpp"
#include "common/program.hpp"
#include "common/world.hpp"
#include "hypre/session.hpp"
#include "hypre/struct_system.hpp"

namespace peers {
namespace {

HYPRE_Int relax_type(Method method) {
  constexpr HYPRE_Int weighted_jacobi = 1;
  constexpr HYPRE_Int symmetric_red_black = 2;
  constexpr HYPRE_Int red_black = 3;  // Converges faster, but CG needs symmetry.
  if (method == Method::red_black) {
    return red_black;
  }
  return method == Method::cg_red_black ? symmetric_red_black : weighted_jacobi;
}

class Solver {
 public:
  explicit Solver(PfmgOptions const& options) {
    bool const preconditioner = options.method != Method::red_black;
    HYPRE_StructPFMGCreate(MPI_COMM_WORLD, pfmg_.out());
    HYPRE_StructPFMGSetZeroGuess(pfmg_.get());
    HYPRE_StructPFMGSetRAPType(pfmg_.get(), options.galerkin ? 0 : 1);
    HYPRE_StructPFMGSetSkipRelax(pfmg_.get(), options.skip_relax ? 1 : 0);
    HYPRE_StructPFMGSetRelaxType(pfmg_.get(), relax_type(options.method));
    HYPRE_StructPFMGSetNumPreRelax(pfmg_.get(), options.pre_sweeps);
    HYPRE_StructPFMGSetNumPostRelax(pfmg_.get(), options.post_sweeps);
    // As a preconditioner PFMG does one cycle, and a zero tolerance spares it the norms.
    HYPRE_StructPFMGSetTol(pfmg_.get(), preconditioner ? 0.0 : relative_tolerance);
    HYPRE_StructPFMGSetMaxIter(pfmg_.get(), preconditioner ? 1 : max_iterations);
    if (preconditioner) {
      HYPRE_StructPCGCreate(MPI_COMM_WORLD, cg_.out());
      HYPRE_StructPCGSetTwoNorm(cg_.get(), 1);
      HYPRE_StructPCGSetTol(cg_.get(), relative_tolerance);
      HYPRE_StructPCGSetMaxIter(cg_.get(), max_iterations);
      HYPRE_StructPCGSetPrecond(cg_.get(), HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup,
                                pfmg_.get());
    }
  }

  void set_up(HYPRE_StructMatrix matrix, HYPRE_StructVector rhs, HYPRE_StructVector solution) {
    (under_cg() ? HYPRE_StructPCGSetup : HYPRE_StructPFMGSetup)(outer(), matrix, rhs, solution);
  }

  void solve(HYPRE_StructMatrix matrix, HYPRE_StructVector rhs, HYPRE_StructVector solution) {
    (under_cg() ? HYPRE_StructPCGSolve : HYPRE_StructPFMGSolve)(outer(), matrix, rhs, solution);
  }

  [[nodiscard]] int iterations() const {
    HYPRE_Int count = 0;
    (under_cg() ? HYPRE_StructPCGGetNumIterations : HYPRE_StructPFMGGetNumIterations)(outer(),
                                                                                      &count);
    return count;
  }

 private:
  [[nodiscard]] bool under_cg() const { return cg_.get() != nullptr; }
  [[nodiscard]] HYPRE_StructSolver outer() const { return under_cg() ? cg_.get() : pfmg_.get(); }

  Owned<HYPRE_StructSolver, HYPRE_StructPFMGDestroy> pfmg_;
  Owned<HYPRE_StructSolver, HYPRE_StructPCGDestroy> cg_;
};

}  // namespace

Measurement measure_pfmg(Diffusion const& problem, PfmgOptions const& options) {
  HypreSession const session;
  StructSystem const system(problem);
  StructMatrix matrix;
  StructVector rhs;
  StructVector solution;
  Solver solver(options);
  system.assemble_vector(1.0, rhs);

  Measurement measurement;
  measurement.extras["assembly_seconds"] =
      timed([&] { system.assemble_matrix(options.constant, matrix); });
  measurement.setup_seconds = timed([&] {
    system.assemble_vector(0.0, solution);
    solver.set_up(matrix.get(), rhs.get(), solution.get());
  });
  measurement.solve_seconds = timed([&] { solver.solve(matrix.get(), rhs.get(), solution.get()); });
  measurement.iterations = solver.iterations();
  measurement.relative_residual = problem.relative_residual(system.gather(solution));
  return measurement;
}

}  // namespace peers
