#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/full_multigrid.hpp>

namespace terrace {

FullMultigrid::FullMultigrid(const LinearHierarchy& hierarchy) : hierarchy_(hierarchy) {
  for (int level = 1; level < hierarchy.levels(); ++level) {
    const Vector<double> b(hierarchy.context(), hierarchy.layout(level));
    coarse_levels_.push_back({b, zeros_like(b)});
  }
}

template <class T>
void FullMultigrid::correct(Cycle<T>& cycle, double factor, Vector<double>& x, Progress& progress) {
  hierarchy_.interpolate(0, factor, solve(1, cycle, progress), x, Update::add);
}

template <class T>
const Vector<double>& FullMultigrid::solve(int level, Cycle<T>& cycle, Progress& progress) {
  Level& here = coarse_levels_[level - 1];
  cycle.restrict_input(level - 1);
  progress.visit_level(level, [&] {
    const Batch batch(hierarchy_.context());
    if (level + 1 < hierarchy_.levels()) {
      copy(cycle.input(level), here.b);
      hierarchy_.interpolate(level, 1, solve(level + 1, cycle, progress), here.x, Update::overwrite);
      hierarchy_.scaled_residual(level, here.b, here.x, 1, cycle.input(level));
    } else {
      fill(here.x, 0);
    }
    add(cycle.scale(), cycle.run(level, progress), 1.0, here.x, here.x);
  });
  return here.x;
}

template void FullMultigrid::correct(Cycle<float>&, double, Vector<double>&, Progress&);
template void FullMultigrid::correct(Cycle<double>&, double, Vector<double>&, Progress&);

}  // namespace terrace
