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
  /// Whether each level takes the sweeps that its hierarchy states, or else more if it is small.
  /// They cost little there, and bring a V cycle's rate close to that of a W cycle.
  bool sweeps_vary;
};

/// Alone, cycles smooth only on the way up: the next cycle's way down then starts from a smooth
/// error, and each level takes one pass over memory. Under CG they are symmetric.
CycleShape cycle_shape(const MultigridOptions& options, const LinearHierarchy::Traits& traits,
                       bool under_cg);

/// Names and sizes, with no counts yet.
std::vector<LevelReport> level_reports(const LinearHierarchy& hierarchy);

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

  void refresh() { levels_->refresh(); }
  double scale() const { return levels_->scale(); }

  /// With `input(0)` as b, and the operator times `scale()`.
  Products products(const Vector<T>& x, const Vector<T>& y) {
    return levels_->products(0, b_[0], x, y);
  }

  /// Restricts `input(0)` into `input(1)`.
  void restrict_input() { levels_->restrict_residual(0, b_[0], b_[1]); }

  /// Makes the last result's storage the next input, and returns it. A kernel that has just read
  /// the result finds it in cache.
  Vector<T>& recycle_result(int level) {
    std::swap(b_[level], x_[level]);
    return b_[level];
  }

 private:
  void visit(int level, CycleKind kind, bool from_zero, Progress& progress);
  void give_best_length(int level);

  std::unique_ptr<CycleLevels<T>> levels_;
  CycleShape shape_;
  std::vector<LinearHierarchy::Effort> efforts_;
  bool measures_corrections_;
  std::vector<Vector<T>> b_, x_;
  std::vector<std::optional<Vector<T>>> residual_;
};

}  // namespace terrace
