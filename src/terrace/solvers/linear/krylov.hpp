#pragma once

#include <terrace/solvers/linear/iterative_solver.hpp>

namespace terrace {

enum class KrylovMethod {
  cg,      ///< For symmetric definite matrices and preconditioners.
  fcg,     ///< Flexible CG, whose preconditioner may vary.
  minres,  ///< For symmetric matrices, with a symmetric definite preconditioner.
  gmres,   ///< Restarted, flexible and preconditioned on the right; for any matrix.
};

/// A Krylov method with its work vectors: 3 for CG, 4 for flexible CG and 7 for MINRES. GMRES
/// allocates 2 for each step as it first takes it, and restarts after `restart` steps.
class KrylovSolver : public IterativeSolver {
 public:
  KrylovSolver(KrylovMethod method, const Context& context, const Layout& layout, int restart = 40);
};

}  // namespace terrace
