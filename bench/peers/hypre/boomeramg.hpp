// hypre's BoomerAMG as a preconditioner, and a timed solve of -div(k grad u) = 1 with it under CG.
#pragma once

#include "common/diffusion.hpp"
#include "common/owned.hpp"
#include "common/program.hpp"
#include "hypre/krylov.hpp"

namespace peers {

struct BoomerAmgOptions {
  /// How many of the finest levels are coarsened twice over, which makes setup and cycles cheaper.
  int aggressive_levels = 1;
  /// Interleaved components, which are coarsened and interpolated separately.
  int functions = 1;
};

class BoomerAmg {
 public:
  explicit BoomerAmg(BoomerAmgOptions const& options);

  [[nodiscard]] Preconditioner preconditioner() const {
    return {HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg_.get()};
  }

 private:
  Owned<HYPRE_Solver, HYPRE_BoomerAMGDestroy> amg_;
};

Measurement measure_boomeramg(Diffusion const& problem, BoomerAmgOptions const& options);

}  // namespace peers
