// A linear system from Matrix Market files, spread evenly over the ranks.
#pragma once

#include <string>

#include "common/program.hpp"
#include "hypre/boomeramg.hpp"

namespace peers {

struct MatrixProblem {
  std::string matrix;
  /// All ones if empty.
  std::string rhs;
  /// Both or neither.
  std::string gradient;
  std::string coordinates;
  /// Consecutive unknowns of one node, which stay on one rank.
  int block_size = 1;
  bool nonsymmetric = false;
};

/// These report `peak_bytes` during setup and solve. It counts hypre's copy of the system, but not
/// the arrays that were read.
Measurement measure_boomeramg(MatrixProblem const& problem, BoomerAmgOptions const& options);
Measurement measure_ams(MatrixProblem const& problem, int cycle_type);

}  // namespace peers
