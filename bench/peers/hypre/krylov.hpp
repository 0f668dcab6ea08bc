// Timed solves with hypre's Krylov methods.
#pragma once

#include <HYPRE_parcsr_ls.h>

#include "common/program.hpp"
#include "hypre/ij.hpp"

namespace peers {

struct Preconditioner {
  HYPRE_PtrToParSolverFcn solve;
  HYPRE_PtrToParSolverFcn setup;
  HYPRE_Solver solver;
};

struct IjSystem {
  IjMatrix const& a;
  IjVector const& b;
  IjVector& x;
};

/// These leave the relative residual for the caller to compute.
Measurement measure_cg(IjSystem const& system, Preconditioner const& preconditioner, int limit);
Measurement measure_gmres(IjSystem const& system, Preconditioner const& preconditioner, int limit);

}  // namespace peers
