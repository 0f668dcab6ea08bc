// A timed solve of a membrane problem with SNES, on a sequence of ever finer grids.
#pragma once

#include <string>

#include "common/box.hpp"
#include "common/program.hpp"
#include "petsc/membrane.hpp"

namespace peers {

/// `options` has the syntax of PETSc's command line. The iterations are those on the finest grid.
Measurement measure_membrane(Membrane problem, Box const& box, std::string const& options);

}  // namespace peers
