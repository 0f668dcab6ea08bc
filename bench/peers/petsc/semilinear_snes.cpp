#include "petsc/semilinear_snes.hpp"

#include <petscdmda.h>
#include <petscsnes.h>

#include <vector>

#include "common/box.hpp"
#include "common/owned.hpp"
#include "common/program.hpp"
#include "common/world.hpp"
#include "petsc/check.hpp"
#include "petsc/grid.hpp"
#include "petsc/semilinear.hpp"
#include "petsc/semilinear_callbacks.hpp"
#include "petsc/semilinear_rows.hpp"
#include "petsc/session.hpp"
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

}  // namespace

Measurement measure_semilinear(Box const& box, SnesOptions const& options) {
  PetscSession const session("-snes_max_it 100 " +
                             options.petsc_options);  // FAS would go to 10000.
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
    create_grid(levels[start].box, DMDA_STENCIL_STAR, coarsest - start, grid.out());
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
  DM finest = nullptr;
  Vec answer = nullptr;
  check(SNESGetDM(snes.get(), &finest));
  check(SNESGetSolution(snes.get(), &answer));
  Field const solution = gather_interior(finest, answer);
  measurement.relative_residual = residual_norm(solution) / initial_norm;
  measurement.extras["relative_error"] = distance(solution, exact) / norm(exact);
  return measurement;
}

}  // namespace peers
