// A timed solve of -Lap u = 1 with hypre's PFMG, alone or under CG.
#pragma once

#include "common/box.hpp"
#include "common/program.hpp"
#include "hypre/poisson_system.hpp"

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
};

Measurement measure_pfmg(Box const& box, PfmgOptions const& options);

}  // namespace peers
