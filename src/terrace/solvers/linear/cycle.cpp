#include <algorithm>
#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/cycle.hpp>
#include <utility>

namespace terrace {
namespace {

// `stated` holds the hierarchy's own efforts, if it has any.
LinearHierarchy::Effort effort_on(int level, const LinearHierarchy& hierarchy,
                                  const std::vector<LinearHierarchy::Effort>& stated,
                                  const CycleShape& shape) {
  const bool visit_twice =
      level > 0 && shape.kind != CycleKind::v && (stated.empty() || stated[level].visit_twice);
  if (!shape.sweeps_vary) return {shape.pre_sweeps, shape.post_sweeps, visit_twice};
  if (!stated.empty()) return {stated[level].pre_sweeps, stated[level].post_sweeps, visit_twice};
  const double shrinkage =
      static_cast<double>(global_size(hierarchy.context(), hierarchy.layout(0))) /
      static_cast<double>(global_size(hierarchy.context(), hierarchy.layout(level)));
  const auto grown = [factor = std::min(std::pow(shrinkage, 0.38), 3.0)](int sweeps) {
    return static_cast<int>(std::lround(sweeps * factor));
  };
  return {grown(shape.pre_sweeps), grown(shape.post_sweeps), visit_twice};
}

}  // namespace

CycleShape cycle_shape(const MultigridOptions& options, const LinearHierarchy::Traits& traits,
                       bool under_cg) {
  const int half = (traits.sweeps + 1) / 2;
  const int pre = options.pre_sweeps.value_or(under_cg ? options.post_sweeps.value_or(half) : 0);
  const int post = options.post_sweeps.value_or(pre > 0 ? pre : traits.sweeps);
  require(pre + post > 0, "a cycle needs at least one sweep: raise pre-sweeps or post-sweeps");
  const CycleKind usual = traits.efforts.empty() ? CycleKind::v : CycleKind::w;
  return {options.cycle == CycleKind::fmg ? usual : options.cycle, pre, post,
          under_cg && pre == post ? SweepOrder::backward : SweepOrder::forward,
          !options.pre_sweeps && !options.post_sweeps};
}

std::vector<LevelReport> level_reports(const LinearHierarchy& hierarchy) {
  std::vector<LevelReport> levels;
  for (int level = 0; level < hierarchy.levels(); ++level) {
    levels.push_back(
        describe_level(hierarchy.name(level), hierarchy.context(), hierarchy.layout(level)));
    levels.back().entries = hierarchy.entries(level);
  }
  return levels;
}

template <class T>
Cycle<T>::Cycle(const LinearHierarchy& hierarchy, std::unique_ptr<CycleLevels<T>> levels,
                const CycleShape& shape)
    : levels_(std::move(levels)), shape_(shape), residual_(hierarchy.levels()) {
  const auto stated = hierarchy.traits().efforts;
  for (int level = 0; level < hierarchy.levels(); ++level) {
    b_.emplace_back(hierarchy.context(), hierarchy.layout(level));
    x_.push_back(zeros_like<T>(b_.back()));
    efforts_.push_back(effort_on(level, hierarchy, stated, shape));
    const LinearHierarchy::Effort& effort = efforts_.back();
    if (effort.pre_sweeps > 0 || effort.visit_twice) residual_[level] = zeros_like<T>(b_.back());
  }
  measures_corrections_ = hierarchy.traits().measures_corrections;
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

  const LinearHierarchy::Effort& effort = efforts_[level];
  // Without a start or pre-smoothing the residual is b, and the way down is one restriction.
  const bool x_is_zero = from_zero && effort.pre_sweeps == 0;
  if (x_is_zero) {
    levels_->restrict_residual(level, b, b_[coarse]);
  } else if (from_zero) {
    levels_->start_down(level, b, x, effort.pre_sweeps, *residual_[level], b_[coarse]);
  } else {
    levels_->smooth(level, b, x, effort.pre_sweeps, SweepOrder::forward);
    levels_->residual(level, b, x, *residual_[level]);
    levels_->restrict_residual(level, *residual_[level], b_[coarse]);
  }

  b.context().flush();
  progress.visit_level(coarse, [&] {
    visit(coarse, kind, true, progress);
    if (kind != CycleKind::v && efforts_[coarse].visit_twice) {
      if (measures_corrections_) give_best_length(coarse);
      visit(coarse, kind == CycleKind::f ? CycleKind::v : kind, false, progress);
    }
    b.context().flush();
  });

  levels_->prolong(level, x_[coarse], x, x_is_zero ? Update::overwrite : Update::add);
  levels_->smooth(level, b, x, effort.post_sweeps, shape_.post_order);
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
