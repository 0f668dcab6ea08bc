// A timed solve of -div(k grad u) = 1 with hypre's PFMG, alone or under CG.
#pragma once

#include "common/diffusion.hpp"
#include "common/program.hpp"
#include "hypre/struct_system.hpp"

namespace peers {

/// PFMG alone or under CG, and its smoother.
enum class Method { red_black, cg_red_black, cg_jacobi };

struct PfmgOptions {
  Constant constant = Constant::all;
  Method method = Method::red_black;
  int pre_sweeps = 1;
  int post_sweeps = 1;
  /// PFMG halves one axis per level; this smooths only once per round of the axes.
  bool skip_relax = true;
  /// Exact coarse operators, with wider stencils that rule out red-black sweeps.
  bool galerkin = false;
};

Measurement measure_pfmg(Diffusion const& problem, PfmgOptions const& options);

}  // namespace peers
