#include <terrace/terrace.hpp>

#include "grid_run.hpp"
#include "kokkos_session.hpp"

namespace terrace::app {

ExitStatus minimize_semilinear(const GridArguments& arguments, const MinimizeOptions& options) {
  const KokkosSession session;
  const Grid grid(Context(), requested_points(arguments));
  require_feasible(arguments, grid,
                   is_multilevel(options.method) ? Footprint{40, 48} : Footprint{64, 0});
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
