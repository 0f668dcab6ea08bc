#include "grid_run.hpp"

#include <terrace/io/field_file.hpp>

namespace terrace::app {

std::vector<Index> requested_points(const GridArguments& arguments, int usual_dimension) {
  std::vector<Index> points = arguments.points;
  if (points.size() == 1) {
    points.resize(arguments.dimension.value_or(usual_dimension), arguments.points.front());
  }
  const auto dimension = static_cast<int>(points.size());
  require(arguments.dimension.value_or(dimension) == dimension, "--n lists ", dimension,
          " sides, but --dim is ", arguments.dimension.value_or(0));
  return points;
}

void require_feasible(const GridArguments& arguments, const Grid& grid,
                      const Footprint& footprint) {
  const double bytes_per_point =
      footprint.finest + footprint.coarse / ((1 << grid.dimension()) - 1);
  require_memory_on_ranks(grid.context(),
                          bytes_per_point * static_cast<double>(grid.layout().storage),
                          "a grid of " + grid.shape());
  if (arguments.out) require_field_file(*arguments.out, grid.context().ranks());
}

ExitStatus conclude(const GridArguments& arguments, const Grid& grid, const Vector<double>& x,
                    const Report& report, std::optional<double> relative_error) {
  if (arguments.out) write_field(*arguments.out, grid, x);
  return conclude(grid.context(), arguments, report, {relative_error});
}

}  // namespace terrace::app
