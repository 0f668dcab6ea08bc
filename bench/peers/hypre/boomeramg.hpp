// A timed solve of -div(k grad u) = 1 with hypre's BoomerAMG under CG.
#pragma once

#include "common/diffusion.hpp"
#include "common/program.hpp"

namespace peers {

struct BoomerAmgOptions {
  /// How many of the finest levels are coarsened twice over, which makes setup and cycles cheaper.
  int aggressive_levels = 1;
};

Measurement measure_boomeramg(Diffusion const& problem, BoomerAmgOptions const& options);

}  // namespace peers
