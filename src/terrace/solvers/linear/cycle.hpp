#pragma once

#include <terrace/hierarchy/linear_hierarchy.hpp>
#include <terrace/solvers/linear/multigrid_options.hpp>
#include <terrace/solvers/progress.hpp>

namespace terrace {

struct CycleShape {
  CycleKind kind;
  int pre_sweeps;
  int post_sweeps;
  SweepOrder post_order;
};

/// V, W and F cycles in one precision, with their work vectors.
template <class T>
class Cycle {
 public:
  Cycle(const LinearHierarchy& hierarchy, std::unique_ptr<CycleLevels<T>> levels,
        const CycleShape& shape);

  /// Where a cycle that starts on `level` takes its right-hand side from.
  Vector<T>& input(int level) { return b_[level]; }

  /// Approximates the solution for `input(level)`, divided by `scale()`. The result lasts until the
  /// next cycle. Call it inside a Batch to fuse its kernels, with those that follow too.
  const Vector<T>& run(int level, Progress& progress);

  double scale() const { return levels_->scale(); }

  /// Restricts `input(level)` into the next level's.
  void restrict_input(int level) { levels_->restrict_residual(level, b_[level], b_[level + 1]); }

 private:
  void visit(int level, CycleKind kind, bool from_zero, Progress& progress);

  std::unique_ptr<CycleLevels<T>> levels_;
  CycleShape shape_;
  std::vector<Vector<T>> b_, x_;
  std::vector<std::optional<Vector<T>>> residual_;
};

}  // namespace terrace
