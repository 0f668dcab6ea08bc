#pragma once

#include <terrace/solvers/linear/cycle.hpp>

namespace terrace {

/// Solves the residual equation on the coarse levels, coarsest first, with one cycle on each. The
/// solutions are kept in double: rounded to float, they would leave a large residual on a fine grid.
class FullMultigrid {
 public:
  explicit FullMultigrid(const LinearHierarchy& hierarchy);

  /// x += factor * (the coarse levels' solution for `cycle.input(0)`)
  template <class T>
  void correct(Cycle<T>& cycle, double factor, Vector<double>& x, Progress& progress);

 private:
  struct Level {
    Vector<double> b, x;
  };

  /// Solves on `level` for the restriction of the input of the level above.
  template <class T>
  const Vector<double>& solve(int level, Cycle<T>& cycle, Progress& progress);

  const LinearHierarchy& hierarchy_;
  std::vector<Level> coarse_levels_;
};

}  // namespace terrace
