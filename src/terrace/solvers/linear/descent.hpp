#pragma once

#include <terrace/solvers/linear/iterative_solver.hpp>

namespace terrace {

/// x += step B (b - A x). Without a step, each has the length that minimizes the energy, which
/// needs a symmetric definite A.
class GradientDescent : public IterativeSolver {
 public:
  GradientDescent(const Context& context, const Layout& layout,
                  std::optional<double> step = std::nullopt);
};

/// x += B (b - A x)
class StationaryIteration : public GradientDescent {
 public:
  StationaryIteration(const Context& context, const Layout& layout)
      : GradientDescent(context, layout, 1.0) {}
};

}  // namespace terrace
