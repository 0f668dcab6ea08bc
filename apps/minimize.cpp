#include <cmath>
#include <cstdlib>
#include <terrace/io/field_file.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/semilinear.hpp>
#include <terrace/solvers/nonlinear/minimize.hpp>

#include "checkpointing.hpp"
#include "grid_run.hpp"

namespace terrace::app {
namespace {

Vector<double> zeros(const ModelProblem& problem) {
  return {problem.grid.context(), problem.grid.layout().with_components(problem.components)};
}

// A bound is a number, or else the name of a file.
std::optional<Vector<double>> read_bound(const std::optional<std::string>& text,
                                         const ModelProblem& problem) {
  if (!text) return std::nullopt;
  char* end = nullptr;
  const double number = std::strtod(text->c_str(), &end);
  if (text->empty() || *end != '\0') {
    return read_field(*text, problem.grid, problem.components, Infinities::allowed);
  }
  require(!std::isnan(number), "a bound must be a number or a .npy file, not '", *text, "'");
  Vector<double> bound = zeros(problem);
  fill(bound, number);
  return bound;
}

double relative_error(const Vector<double>& u, Vector<double> exact) {
  const double exact_norm = norm(exact);
  add(1.0, u, -1.0, exact, exact);
  return norm(exact) / exact_norm;
}

Footprint footprint(const MinimizeOptions& options, int components, int hessian_fields) {
  const double count = components;
  const double hessian = 8.0 * hessian_fields;
  return is_multilevel(options.method) ? Footprint{40 * count + hessian, 48 * count}
                                       : Footprint{64 * count + hessian, 0};
}

ExitStatus run(const GridArguments& common, const MinimizeArguments& arguments,
               const ModelProblem& problem) {
  CheckpointFile checkpoints(problem.grid, checkpoint_options(common, arguments));
  const Bounds given(read_bound(arguments.lower, problem), read_bound(arguments.upper, problem));
  std::optional<Vector<double>> u;
  if (arguments.start) u = read_field(*arguments.start, problem.grid, problem.components);
  Report report = timed(problem.grid.context(), common, [&](Stopping stopping) {
    if (arguments.checkpoint) stop_on_signals(stopping);
    if (!u) u = zeros(problem);
    const Bounds own = problem.bounds ? problem.bounds() : Bounds(std::nullopt);
    const Bounds bounds(given.lower ? given.lower : own.lower,
                        given.upper ? given.upper : own.upper);
    return minimize(*problem.energy(), *u, bounds, arguments.options, stopping, &checkpoints);
  });
  if (report.status == Status::interrupted) {
    report.reason =
        "a signal asked to stop; go on with --resume " + arguments.checkpoint.value_or("");
  }
  // Other bounds make it another problem, whose solution is not known.
  if (!problem.solution || given.lower || given.upper) {
    return conclude(common, problem.grid, *u, report);
  }
  return conclude(common, problem.grid, *u, report, relative_error(*u, problem.solution()));
}

}  // namespace

ExitStatus minimize_model(const Context& context, const GridArguments& common,
                          const MinimizeArguments& arguments, const ModelFactory& make,
                          int usual_dimension) {
  const ModelProblem problem = make(context, requested_points(common, usual_dimension));
  // At least a block for each point and for its next neighbour along each axis.
  const int hessian_fields =
      (problem.grid.dimension() + 1) * problem.components * problem.components;
  require_feasible(common, problem.grid,
                   footprint(arguments.options, problem.components, hessian_fields));
  return run(common, arguments, problem);
}

ExitStatus minimize_semilinear(const Context& context, const GridArguments& common,
                               const MinimizeArguments& arguments) {
  const Grid grid(context, requested_points(common));
  require_feasible(common, grid, footprint(arguments.options, 1, 0));
  // The source is the problem's data, so it is made before the clock starts.
  const Vector<double> source = semilinear_source(grid);
  ModelProblem problem{
      grid, 1, [&] { return std::make_unique<PointwiseEnergy>(semilinear_energy(grid, source)); }};
  problem.solution = [&] { return semilinear_solution(grid); };
  return run(common, arguments, problem);
}

}  // namespace terrace::app
