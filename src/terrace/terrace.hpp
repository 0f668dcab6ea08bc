#pragma once

#include <terrace/kernels/grid/diffusion.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/grid/sample.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/callback_objective.hpp>
#include <terrace/problems/derivative_check.hpp>
#include <terrace/problems/energy.hpp>
#include <terrace/problems/model_problems.hpp>
#include <terrace/problems/pointwise_energy.hpp>
#include <terrace/problems/semilinear.hpp>
#include <terrace/solvers/linear/multigrid.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>
#include <terrace/solvers/nonlinear/subspace_correction.hpp>
