#include "matrix_solvers.hpp"

#ifdef TERRACE_HAS_HYPRE
#include <terrace/hypre/prolongations.hpp>
#include <terrace/hypre/solver.hpp>
#include <terrace/hypre/start.hpp>
#endif

namespace terrace::app {
namespace {

// `set_up` returns the solver, and its time counts as setup.
template <class SetUp>
MatrixSolution solve_with(const MatrixArguments& arguments, const MatrixSystem& system,
                          const SetUp& set_up) {
  std::optional<Vector<double>> x;
  std::optional<decltype(set_up())> solver;
  const Report report = timed(system.b.context(), arguments, [&](const Stopping& stopping) {
    solver = set_up();
    x = zeros_like(system.a);
    return solver->solve(system.b, *x, stopping);
  });
  return {*x, report, solver->method()};
}

}  // namespace

void require_solver(const MatrixArguments& arguments) {
  const auto [solver, hierarchy] = arguments.providers;
#ifndef TERRACE_HAS_HYPRE
  require(!arguments.providers.use_hypre(),
          "this terrace was built without hypre; configure with -DTERRACE_ENABLE_HYPRE=ON");
#endif
  require(solver == Provider::hypre || hierarchy == Provider::native || !arguments.gradient,
          "--hierarchy hypre gives BoomerAMG's levels, which cannot use --gradient; "
          "--solver hypre runs AMS");
}

MatrixSolution solve_system(const MatrixArguments& arguments, const MatrixSystem& system) {
  const SparseOptions& options = arguments.options;
#ifdef TERRACE_HAS_HYPRE
  // Starting MPI is no part of the setup.
  if (arguments.providers.use_hypre()) start_hypre();
  if (arguments.providers.solver == Provider::hypre) {
    return solve_with(arguments, system,
                      [&] { return HypreSolver(system.a, options, system.hints); });
  }
  if (arguments.providers.hierarchy == Provider::hypre) {
    MatrixSolution solution = solve_with(arguments, system, [&] {
      MatrixHints hints = system.hints;
      hints.prolongations = hypre_prolongations(system.a, options);
      return SparseSolver(system.a, options, hints);
    });
    solution.method += " from hypre's BoomerAMG";
    return solution;
  }
#endif
  return solve_with(arguments, system,
                    [&] { return SparseSolver(system.a, options, system.hints); });
}

}  // namespace terrace::app
