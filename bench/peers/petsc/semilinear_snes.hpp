// A timed solve of the semilinear problem with PETSc's SNES.
#pragma once

#include <string>

#include "common/box.hpp"
#include "common/program.hpp"

namespace peers {

struct SnesOptions {
  /// In the syntax of PETSc's command line.
  std::string petsc_options;
  /// Take one step on each level from the coarsest up, to get a start on the finest.
  bool grid_sequencing = false;
};

Measurement measure_semilinear(Box const& box, SnesOptions const& options);

}  // namespace peers
