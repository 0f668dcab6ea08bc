#pragma once

// The choice between Terrace and hypre for a sparse system.

#include <terrace/solvers/linear/sparse_solver.hpp>

#include "run.hpp"

namespace terrace::app {

struct MatrixSystem {
  SparseMatrix a;
  Vector<double> b;
  MatrixHints hints;
};

struct MatrixSolution {
  Vector<double> x;
  Report report;
  std::string method;
};

/// Throws unless this build has the solver that the arguments ask for, and it can use them all.
void require_solver(const MatrixArguments& arguments);

/// Solves from zero.
MatrixSolution solve_system(const MatrixArguments& arguments, const MatrixSystem& system);

}  // namespace terrace::app
