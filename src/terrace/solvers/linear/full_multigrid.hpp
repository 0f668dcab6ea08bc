#pragma once

#include <terrace/solvers/linear/cycle.hpp>

namespace terrace {

/// Solves the residual equation on the coarse levels, coarsest first, with one cycle on each. The
/// solutions are kept in double: rounded to float, they would leave a large residual on a fine
/// grid.
class FullMultigrid {
 public:
  /// The hierarchy must have `solution_levels`.
  explicit FullMultigrid(const LinearHierarchy& hierarchy);

  /// x = the coarse levels' solution for b, which `factor` scales to about 1.
  template <class T>
  void start(const Vector<double>& b, double factor, Cycle<T>& cycle, Vector<double>& x,
             Progress& progress);

  /// x += their solution for x's residual, which is the cycle's input divided by `factor`.
  template <class T>
  void correct(double factor, Cycle<T>& cycle, Vector<double>& x, Progress& progress);

 private:
  struct Level {
    Vector<double> b, x;
  };

  /// Solves on `level` for its b.
  template <class T>
  const Vector<double>& solve(int level, double factor, Cycle<T>& cycle, Progress& progress);

  const LinearHierarchy& hierarchy_;
  const SolutionLevels& levels_;
  std::vector<Level> coarse_levels_;
};

}  // namespace terrace
