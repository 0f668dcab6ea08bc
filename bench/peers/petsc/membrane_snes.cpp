#include "petsc/membrane_snes.hpp"

#include <petscdmda.h>
#include <petscsnes.h>

#include <memory>
#include <utility>
#include <vector>

#include "common/owned.hpp"
#include "common/world.hpp"
#include "petsc/check.hpp"
#include "petsc/grid.hpp"
#include "petsc/membrane_callbacks.hpp"
#include "petsc/session.hpp"

namespace peers {
namespace {

// Enough for the next grid's start, whose error comes mostly from the interpolation.
constexpr double coarse_reduction = 1e-2;

struct Iterate {
  Owned<DM, DMDestroy> grid;
  Owned<Vec, VecDestroy> u;
};

std::unique_ptr<Iterate> coarsest_start(Membrane const& problem, Box const& box) {
  auto start = std::make_unique<Iterate>();
  create_grid(box, problem.density == Density::area ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR, 0,
              start->grid.out());
  check(DMCreateGlobalVector(start->grid.get(), start->u.out()));
  set_start(start->grid.get(), problem, start->u.get());
  return start;
}

// What -snes_grid_sequence does, except that it would also interpolate the boundary values.
std::unique_ptr<Iterate> refined(Iterate const& coarse) {
  auto fine = std::make_unique<Iterate>();
  Owned<Mat, MatDestroy> interpolation;
  check(DMRefine(coarse.grid.get(), PETSC_COMM_WORLD, fine->grid.out()));
  check(DMSetMatrixPreallocateOnly(fine->grid.get(), PETSC_TRUE));
  check(DMCreateInterpolation(coarse.grid.get(), fine->grid.get(), interpolation.out(), nullptr));
  check(DMCreateGlobalVector(fine->grid.get(), fine->u.out()));
  check(MatInterpolate(interpolation.get(), coarse.u.get(), fine->u.get()));
  return fine;
}

// Ends at the given norm of the gradient, or after reducing it by `reduction`. Returns the steps.
int solve(Membrane& problem, Iterate& iterate, double target, double reduction) {
  Owned<SNES, SNESDestroy> snes;
  KSP ksp = nullptr;
  set_callbacks(iterate.grid.get(), problem);
  set_boundary_values(iterate.grid.get(), problem, iterate.u.get());
  check(SNESCreate(PETSC_COMM_WORLD, snes.out()));
  check(SNESSetDM(snes.get(), iterate.grid.get()));
  check(SNESSetTolerances(snes.get(), target, reduction, 0.0, PETSC_DEFAULT, PETSC_DEFAULT));
  check(SNESGetKSP(snes.get(), &ksp));
  // The last linear solve need not go far beyond the target.
  check(KSPSetTolerances(ksp, PETSC_DEFAULT, 0.8 * target, PETSC_DEFAULT, PETSC_DEFAULT));
  check(SNESSetFromOptions(snes.get()));
  set_bounds(snes.get(), iterate.grid.get(), problem);
  check(SNESSolve(snes.get(), nullptr, iterate.u.get()));
  PetscInt steps = 0;
  check(SNESGetIterationNumber(snes.get(), &steps));
  return static_cast<int>(steps);
}

}  // namespace

Measurement measure_membrane(Membrane problem, Box const& box, std::string const& options) {
  PetscSession const session(options);
  double const initial_norm = projected_gradient_norm(problem, box, start(problem, box));
  double const target = relative_tolerance * initial_norm;
  std::vector<Box> const boxes = nested_boxes(box);

  Measurement measurement;
  std::unique_ptr<Iterate> iterate;
  measurement.solve_seconds = timed([&] {
    iterate = coarsest_start(problem, boxes.back());
    for (std::size_t level = 1; level < boxes.size(); ++level) {
      solve(problem, *iterate, target, coarse_reduction);
      iterate = refined(*iterate);
    }
    measurement.iterations = solve(problem, *iterate, target, 0.0);
  });

  Field const u = gather_interior(iterate->grid.get(), iterate->u.get());
  Field const exact = sample(problem.solution, box);
  measurement.relative_residual = projected_gradient_norm(problem, box, u) / initial_norm;
  measurement.extras["relative_error"] = distance(u, exact) / norm(exact);
  return measurement;
}

}  // namespace peers
