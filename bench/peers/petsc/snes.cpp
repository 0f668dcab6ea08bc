#include "petsc/snes.hpp"

#include <petscdmda.h>
#include <petscsnes.h>

#include <vector>

#include "common/box.hpp"
#include "common/owned.hpp"
#include "common/program.hpp"
#include "common/world.hpp"
#include "petsc/callbacks.hpp"
#include "petsc/check.hpp"
#include "petsc/problem.hpp"
#include "petsc/row_kernels.hpp"
#include "petsc/slab.hpp"

namespace peers {
namespace {

struct StoppingRule {
  PetscInt finest_rows;
  double residual_norm;
};

// PETSc's own relative test would start afresh on each grid of a sequence.
PetscErrorCode test_convergence(SNES snes, PetscInt iteration, PetscReal /*solution_norm*/,
                                PetscReal /*step_norm*/, PetscReal residual_norm,
                                SNESConvergedReason* reason, void* context) {
  auto const& rule = *static_cast<StoppingRule const*>(context);
  if (grid_info(snes).my == rule.finest_rows) {
    *reason =
        residual_norm <= rule.residual_norm ? SNES_CONVERGED_FNORM_ABS : SNES_CONVERGED_ITERATING;
  } else {
    *reason = iteration > 0 ? SNES_CONVERGED_ITS : SNES_CONVERGED_ITERATING;
  }
  return 0;
}

void create_grid(Box const& box, PetscInt coarser_levels, DM* grid) {
  check(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                     box.points[1] + 2, box.points[0] + 2, 1, world_size(), 1, 1, nullptr, nullptr,
                     grid));
  // Spares DMCreateMatrix a pass that fills the matrix with zeros.
  check(DMSetMatrixPreallocateOnly(*grid, PETSC_TRUE));
  check(DMSetUp(*grid));
  // Both FAS and PCMG take their number of levels from this.
  check(DMSetRefineLevel(*grid, coarser_levels));
}

Field gather_solution(SNES snes, Level const& finest) {
  Slab const slab(grid_info(snes), finest);
  Vec solution = nullptr;
  double const* u = nullptr;
  check(SNESGetSolution(snes, &solution));
  check(VecGetArrayRead(solution, &u));
  Field interior;
  for (int row = slab.first_row(); row < slab.end_row(); ++row) {
    interior.insert(interior.end(), slab.row(u, row), slab.row(u, row) + slab.row_length());
  }
  check(VecRestoreArrayRead(solution, &u));
  return join_slabs(interior);
}

Measurement solve_and_check(Box const& box, SnesOptions const& options) {
  Field const exact = exact_solution(box);
  // Untimed, coarse levels included: it is the right-hand side.
  std::vector<Level> levels = make_levels({box, semilinear_operator(box, exact)});
  auto const residual_norm = [&](Field const& u) {
    return distance(semilinear_operator(box, u), levels.front().source);
  };
  double const initial_norm = residual_norm(Field(box.size(), 0.0));
  StoppingRule rule{box.points[0] + 2, relative_tolerance * initial_norm * Stencil(box).area};
  auto const coarsest = static_cast<PetscInt>(levels.size() - 1);
  PetscInt const start = options.grid_sequencing ? coarsest : 0;

  Owned<DM, DMDestroy> grid;
  Owned<SNES, SNESDestroy> snes;
  Measurement measurement;
  measurement.setup_seconds = timed([&] {
    create_grid(levels[start].box, coarsest - start, grid.out());
    set_callbacks(grid.get(), levels);
    check(SNESCreate(PETSC_COMM_WORLD, snes.out()));
    check(SNESSetDM(snes.get(), grid.get()));
    check(SNESSetGridSequence(snes.get(), start));
    check(SNESSetConvergenceTest(snes.get(), test_convergence, &rule, nullptr));
    check(SNESSetFromOptions(snes.get()));
  });
  // Given no vector, SNES makes a zero one. It also builds its levels in this call.
  measurement.solve_seconds = timed([&] { check(SNESSolve(snes.get(), nullptr, nullptr)); });

  PetscInt iterations = 0;
  check(SNESGetIterationNumber(snes.get(), &iterations));
  measurement.iterations = static_cast<int>(iterations);
  Field const solution = gather_solution(snes.get(), levels.front());
  measurement.relative_residual = residual_norm(solution) / initial_norm;
  measurement.extras["relative_error"] = distance(solution, exact) / norm(exact);
  return measurement;
}

}  // namespace

Measurement measure_snes(Box const& box, SnesOptions const& options) {
  // PETSc may be started again and again while MPI, which it did not start, stays up.
  check(PetscInitializeNoArguments());
  check(PetscOptionsSetValue(nullptr, "-snes_max_it", "100"));  // FAS would go on to 10000.
  check(PetscOptionsInsertString(nullptr, options.petsc_options.c_str()));
  Measurement measurement = solve_and_check(box, options);
  check(PetscFinalize());
  return measurement;
}

}  // namespace peers
