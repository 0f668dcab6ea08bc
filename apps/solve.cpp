#include <terrace/io/array.hpp>
#include <terrace/io/field_file.hpp>
#include <terrace/kernels/grid/diffusion.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/linear/multigrid.hpp>

#include "grid_run.hpp"

namespace terrace::app {
namespace {

Grid box(const Context& context, const std::vector<Index>& points,
         const SolveArguments& arguments) {
  std::vector<double> lengths = arguments.lengths;
  if (lengths.size() == 1) lengths.resize(points.size(), arguments.lengths.front());
  return {context, points, lengths};
}

// The first coefficient's shape, which --n and --dim must agree with.
std::vector<Index> coefficient_points(const GridArguments& common, const std::string& path) {
  std::vector<Index> points = read_points(path);
  const auto dimension = static_cast<int>(points.size());
  require(common.dimension.value_or(dimension) == dimension, path, " has shape ",
          shape_text(points), ", but --dim is ", common.dimension.value_or(0));
  const std::vector<Index> requested =
      common.points.empty() ? points : requested_points(common, dimension);
  require(requested == points, path, " has shape ", shape_text(points), ", but --n asks for ",
          shape_text(requested));
  return points;
}

Footprint multigrid_footprint(const MultigridOptions& options, double operator_bytes) {
  return {24 + operator_bytes, options.cycle == CycleKind::fmg ? 24.0 : 8.0};
}

Vector<double> right_hand_side(const Grid& grid, const SolveArguments& arguments) {
  if (arguments.rhs) return read_field(*arguments.rhs, grid);
  Vector<double> ones = zeros_like(grid);
  fill(ones, 1);
  return ones;
}

ExitStatus solve(const GridArguments& common, const SolveArguments& arguments, const Grid& grid,
                 const std::function<Stencil<double>()>& discretize) {
  std::optional<Vector<double>> b = right_hand_side(grid, arguments);
  std::optional<Vector<double>> x;
  const Report report = timed(grid.context(), common, [&](const Stopping& stopping) {
    x = zeros_like(grid);
    return Multigrid(discretize(), arguments.options).solve(*b, *x, stopping);
  });
  b.reset();
  return conclude(common, grid, *x, report);
}

}  // namespace

ExitStatus solve_poisson(const Context& context, const GridArguments& common,
                         const SolveArguments& arguments) {
  const Grid grid = box(context, requested_points(common), arguments);
  require_feasible(common, grid, multigrid_footprint(arguments.options, 0));
  return solve(common, arguments, grid, [&] { return laplacian(grid); });
}

ExitStatus solve_diffusion(const Context& context, const GridArguments& common,
                           const SolveArguments& arguments) {
  const std::vector<std::string>& paths = arguments.coefficients;
  const Grid grid = box(context, coefficient_points(common, paths.front()), arguments);
  const auto count = static_cast<int>(paths.size());
  require(count == 1 || count == grid.dimension(),
          "give --coefficient once, or once per axis: ", "there are ", count, " for a grid of ",
          grid.shape());
  const int stored_fields = count + grid.dimension() + 1;
  require_feasible(common, grid, multigrid_footprint(arguments.options, 8.0 * stored_fields));
  std::vector<Vector<double>> k;
  k.reserve(paths.size());
  for (const std::string& path : paths) k.push_back(read_field(path, grid));
  return solve(common, arguments, grid,
               [&] { return count == 1 ? diffusion(grid, k.front()) : diffusion(grid, k); });
}

}  // namespace terrace::app
