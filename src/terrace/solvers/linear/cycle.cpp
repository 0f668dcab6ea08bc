#include <algorithm>
#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/cycle.hpp>
#include <utility>

namespace terrace {

template <class T>
Cycle<T>::Cycle(const LinearHierarchy& hierarchy, std::unique_ptr<CycleLevels<T>> levels,
                const CycleShape& shape)
    : levels_(std::move(levels)), shape_(shape), residual_(hierarchy.levels()) {
  for (int level = 0; level < hierarchy.levels(); ++level) {
    b_.emplace_back(hierarchy.context(), hierarchy.layout(level));
    x_.push_back(zeros_like<T>(b_.back()));
    const double shrinkage = static_cast<double>(b_.front().size()) / b_.back().size();
    sweep_factor_.push_back(shape.sweeps_grow ? std::min(std::pow(shrinkage, 0.38), 3.0) : 1);
    const bool visited_twice = level > 0 && shape.kind != CycleKind::v;
    if (shape.pre_sweeps > 0 || visited_twice) residual_[level] = zeros_like<T>(b_.back());
  }
}

template <class T>
const Vector<T>& Cycle<T>::run(int level, Progress& progress) {
  visit(level, shape_.kind, true, progress);
  return x_[level];
}

template <class T>
void Cycle<T>::visit(int level, CycleKind kind, bool from_zero, Progress& progress) {
  const Vector<T>& b = b_[level];
  Vector<T>& x = x_[level];
  const int coarse = level + 1;
  if (coarse == static_cast<int>(b_.size())) return levels_->solve_coarsest(b, x);

  const auto sweeps = [&](int on_finest) {
    return static_cast<int>(std::lround(on_finest * sweep_factor_[level]));
  };

  // Without a start or pre-smoothing the residual is b, and the way down is one restriction.
  const bool x_is_zero = from_zero && shape_.pre_sweeps == 0;
  if (x_is_zero) {
    levels_->restrict_residual(level, b, b_[coarse]);
  } else {
    if (from_zero) fill(x, 0);
    levels_->smooth(level, b, x, sweeps(shape_.pre_sweeps), SweepOrder::forward);
    levels_->residual(level, b, x, *residual_[level]);
    levels_->restrict_residual(level, *residual_[level], b_[coarse]);
  }

  b.context().flush();
  progress.visit_level(coarse, [&] {
    visit(coarse, kind, true, progress);
    if (kind != CycleKind::v) {
      visit(coarse, kind == CycleKind::f ? CycleKind::v : kind, false, progress);
    }
    b.context().flush();
  });

  levels_->prolong(level, x_[coarse], x, x_is_zero ? Update::overwrite : Update::add);
  levels_->smooth(level, b, x, sweeps(shape_.post_sweeps), shape_.post_order);
}

template class Cycle<float>;
template class Cycle<double>;

}  // namespace terrace
