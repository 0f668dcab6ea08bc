#include <terrace/io/field_file.hpp>
#include <terrace/kernels/memory.hpp>
#include <terrace/solvers/progress.hpp>
#include <terrace/terrace.hpp>

#include "commands.hpp"
#include "display.hpp"
#include "kokkos_session.hpp"

namespace terrace::app {
namespace {

// The bytes per point that a method needs at least, on the finest level and on each coarser one.
struct Footprint {
  double finest;
  double coarse;
};

// Refuses what cannot work before anything large is allocated. Vectors beyond the footprint are
// checked as they are made.
Grid checked_grid(const GridArguments& arguments, const Footprint& footprint) {
  std::vector<Index> points = arguments.points;
  if (points.size() == 1) points.resize(arguments.dimension.value_or(2), arguments.points.front());
  const auto dimension = static_cast<int>(points.size());
  require(arguments.dimension.value_or(dimension) == dimension, "--n lists ", dimension,
          " sides, but --dim is ", arguments.dimension.value_or(0));
  Grid grid(Context(), points);
  const double bytes_per_point = footprint.finest + footprint.coarse / ((1 << dimension) - 1);
  require_memory(bytes_per_point * static_cast<double>(grid.layout().storage),
                 "a grid of " + grid.shape());
  if (arguments.out) require_field_file(*arguments.out);
  return grid;
}

// The setup is all the time between having the data and having the answer that was not the solve.
template <class Solve>
Report timed(const GridArguments& arguments, const Solve& solve) {
  Stopping stopping = arguments.stopping;
  const LiveProgress live(!arguments.json);
  if (live.is_visible()) stopping.monitor = LiveProgress::show;
  const Stopwatch watch;
  Report report = solve(stopping);
  report.setup_seconds = watch.seconds() - report.solve_seconds;
  return report;
}

ExitStatus conclude(const GridArguments& arguments, const Grid& grid, const Vector<double>& x,
                    const Report& report, std::optional<double> relative_error = std::nullopt) {
  if (arguments.out) write_field(*arguments.out, grid, x);
  arguments.json ? print_json(report, relative_error) : print_summary(report, relative_error);
  return report.converged() ? kDone : kNotConverged;
}

}  // namespace

ExitStatus solve_poisson(const GridArguments& arguments, const MultigridOptions& options) {
  const KokkosSession session;
  const Grid grid = checked_grid(arguments, {24, options.cycle == CycleKind::fmg ? 24.0 : 8.0});
  std::optional<Vector<double>> b = zeros_like(grid);
  fill(*b, 1);
  std::optional<Vector<double>> x;
  const Report report = timed(arguments, [&](const Stopping& stopping) {
    x = zeros_like(grid);
    return Multigrid(laplacian(grid), options).solve(*b, *x, stopping);
  });
  b.reset();
  return conclude(arguments, grid, *x, report);
}

ExitStatus minimize_semilinear(const GridArguments& arguments, const MinimizeOptions& options) {
  const KokkosSession session;
  const Grid grid =
      checked_grid(arguments, is_multilevel(options.method) ? Footprint{40, 48} : Footprint{64, 0});
  const Vector<double> source = semilinear_source(grid);
  std::optional<Vector<double>> u;
  const Report report = timed(arguments, [&](const Stopping& stopping) {
    u = zeros_like(grid);
    PointwiseEnergy energy = semilinear_energy(grid, source);
    return minimize(energy, *u, options, stopping);
  });
  Vector<double> error = semilinear_solution(grid);
  const double exact_norm = norm(error);
  add(1.0, *u, -1.0, error, error);
  return conclude(arguments, grid, *u, report, norm(error) / exact_norm);
}

}  // namespace terrace::app
