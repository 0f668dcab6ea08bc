#pragma once

#include <terrace/kernels/grid/diffusion.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/grid/sample.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/callback_objective.hpp>
#include <terrace/problems/derivative_check.hpp>
#include <terrace/problems/energy.hpp>
#include <terrace/problems/model_problems.hpp>
#include <terrace/problems/pointwise_energy.hpp>
#include <terrace/problems/semilinear.hpp>
#include <terrace/problems/sparse_objective.hpp>
#include <terrace/solvers/linear/algebraic_preconditioner.hpp>
#include <terrace/solvers/linear/block_relaxation.hpp>
#include <terrace/solvers/linear/bpx.hpp>
#include <terrace/solvers/linear/descent.hpp>
#include <terrace/solvers/linear/hiptmair_xu.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>
#include <terrace/solvers/linear/multigrid.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>
#include <terrace/solvers/linear/stencil_operator.hpp>
#include <terrace/solvers/linear/subspace_correction.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>
#include <terrace/solvers/nonlinear/subspace_correction.hpp>

#ifdef TERRACE_HAS_MPI
#include <terrace/kernels/ranks/mpi.hpp>
#endif
