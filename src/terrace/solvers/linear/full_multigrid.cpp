#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/full_multigrid.hpp>

namespace terrace {

FullMultigrid::FullMultigrid(const LinearHierarchy& hierarchy)
    : hierarchy_(hierarchy), levels_(*hierarchy.solution_levels()) {
  for (int level = 1; level < hierarchy.levels(); ++level) {
    const Vector<double> b(hierarchy.context(), hierarchy.layout(level));
    coarse_levels_.push_back({b, zeros_like(b)});
  }
}

template <class T>
void FullMultigrid::start(const Vector<double>& b, double factor, Cycle<T>& cycle,
                          Vector<double>& x, Progress& progress) {
  levels_.restrict_residual(0, b, coarse_levels_.front().b);
  levels_.interpolate(0, solve(1, factor, cycle, progress), x, Update::overwrite);
}

template <class T>
void FullMultigrid::correct(double factor, Cycle<T>& cycle, Vector<double>& x, Progress& progress) {
  cycle.restrict_input();
  scale(1 / factor, cycle.input(1), coarse_levels_.front().b);
  levels_.interpolate(0, solve(1, factor, cycle, progress), x, Update::add);
}

template <class T>
const Vector<double>& FullMultigrid::solve(int level, double factor, Cycle<T>& cycle,
                                           Progress& progress) {
  Level& here = coarse_levels_[level - 1];
  hierarchy_.context().flush();
  progress.visit_level(level, [&] {
    const Batch batch(hierarchy_.context());
    if (level + 1 < hierarchy_.levels()) {
      levels_.restrict_residual(level, here.b, coarse_levels_[level].b);
      levels_.interpolate(level, solve(level + 1, factor, cycle, progress), here.x,
                          Update::overwrite);
    } else {
      fill(here.x, 0);
    }
    levels_.level_residual(level, here.b, here.x, factor, cycle.input(level));
    add(cycle.scale() / factor, cycle.run(level, progress), 1.0, here.x, here.x);
    hierarchy_.context().flush();
  });
  return here.x;
}

#define TERRACE_INSTANTIATE(T)                                                                  \
  template void FullMultigrid::start(const Vector<double>&, double, Cycle<T>&, Vector<double>&, \
                                     Progress&);                                                \
  template void FullMultigrid::correct(double, Cycle<T>&, Vector<double>&, Progress&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
