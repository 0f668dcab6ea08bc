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
  const auto efforts = hierarchy.traits().efforts;
  for (int level = 0; level < hierarchy.levels(); ++level) {
    b_.emplace_back(hierarchy.context(), hierarchy.layout(level));
    x_.push_back(zeros_like<T>(b_.back()));
    const double shrinkage = static_cast<double>(b_.front().size()) / b_.back().size();
    const double factor = efforts.empty()
                              ? std::min(std::pow(shrinkage, 0.38), 3.0)
                              : static_cast<double>(efforts[level].sweeps) / efforts[0].sweeps;
    sweep_factor_.push_back(shape.sweeps_grow ? factor : 1);
    visit_twice_.push_back(level > 0 && shape.kind != CycleKind::v &&
                           (efforts.empty() || efforts[level].visit_twice));
    if (shape.pre_sweeps > 0 || visit_twice_.back()) residual_[level] = zeros_like<T>(b_.back());
  }
  measures_corrections_ = !efforts.empty();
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
    const auto count = static_cast<int>(std::lround(on_finest * sweep_factor_[level]));
    return on_finest > 0 ? std::max(count, 1) : 0;
  };

  // Without a start or pre-smoothing the residual is b, and the way down is one restriction.
  const bool x_is_zero = from_zero && shape_.pre_sweeps == 0;
  if (x_is_zero) {
    levels_->restrict_residual(level, b, b_[coarse]);
  } else {
    const int count = sweeps(shape_.pre_sweeps);
    from_zero ? levels_->smooth_from_zero(level, b, x, count)
              : levels_->smooth(level, b, x, count, SweepOrder::forward);
    levels_->residual(level, b, x, *residual_[level]);
    levels_->restrict_residual(level, *residual_[level], b_[coarse]);
  }

  b.context().flush();
  progress.visit_level(coarse, [&] {
    visit(coarse, kind, true, progress);
    if (kind != CycleKind::v && visit_twice_[coarse]) {
      if (measures_corrections_) give_best_length(coarse);
      visit(coarse, kind == CycleKind::f ? CycleKind::v : kind, false, progress);
    }
    b.context().flush();
  });

  levels_->prolong(level, x_[coarse], x, x_is_zero ? Update::overwrite : Update::add);
  levels_->smooth(level, b, x, sweeps(shape_.post_sweeps), shape_.post_order);
}

// Two corrections that are each twice too long would cancel. After this, two visits always lead
// downhill.
template <class T>
void Cycle<T>::give_best_length(int level) {
  const auto products = levels_->products(level, b_[level], x_[level], x_[level]);
  if (products.x_a_x > 0) terrace::scale(products.b_x / products.x_a_x, x_[level], x_[level]);
}

template class Cycle<float>;
template class Cycle<double>;

}  // namespace terrace
