#pragma once

// Lowest-order Nedelec elements on a jittered mesh of the unit square or cube, cut into simplices.

#include <array>
#include <support/dense.hpp>

namespace terrace::test {

using Position = std::array<double, 3>;
using Coefficient = std::function<double(const Position&)>;

inline Coefficient constant(double value) {
  return [value](const Position& /*at*/) { return value; };
}

enum class Walls {
  natural,
  eliminated,  ///< Edges in the boundary have identity rows, and stored zeros.
  removed,     ///< They have no rows, so the corners touch no edge.
};

struct EdgeProblem {
  int dimension;
  int cells;  ///< along each side
  Walls walls = Walls::eliminated;
  Coefficient alpha = constant(1);
  Coefficient beta = constant(1);
};

struct EdgeSystem {
  SparseMatrix a;
  SparseMatrix gradient;
  Vector<double> coordinates;
};

EdgeSystem assemble(const Context& context, const EdgeProblem& problem);

}  // namespace terrace::test
