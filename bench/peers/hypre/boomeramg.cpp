#include "hypre/boomeramg.hpp"

#include <cstddef>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "hypre/ij.hpp"
#include "hypre/session.hpp"

namespace peers {
namespace {

IjMatrix assemble(Diffusion const& problem, Share rows) {
  std::vector<HYPRE_Int> sizes;
  std::vector<HYPRE_BigInt> columns;
  std::vector<double> values;
  auto const add = [&](std::size_t column, double value) {
    ++sizes.back();
    columns.push_back(static_cast<HYPRE_BigInt>(column));
    values.push_back(value);
  };
  for (std::size_t point = rows.first; point < rows.end; ++point) {
    sizes.push_back(0);
    add(point, problem.diagonal(point));
    for (int axis = 0; axis < problem.box.dimension(); ++axis) {
      for (int const step : {-1, 1}) {
        if (auto const other = problem.box.neighbour(axis, point, step)) {
          add(*other, -problem.link(axis, point, step));
        }
      }
    }
  }
  return {rows, rows, std::move(sizes), columns.data(), values.data()};
}

}  // namespace

// hypre's defaults supply HMIS coarsening, extended+i interpolation of four entries a row, and
// Gauss-Seidel forwards on the way down and backwards on the way up.
BoomerAmg::BoomerAmg(BoomerAmgOptions const& options) {
  HYPRE_BoomerAMGCreate(amg_.out());
  HYPRE_BoomerAMGSetTol(amg_.get(), 0.0);
  HYPRE_BoomerAMGSetMaxIter(amg_.get(), 1);
  HYPRE_BoomerAMGSetAggNumLevels(amg_.get(), options.aggressive_levels);
  HYPRE_BoomerAMGSetNumFunctions(amg_.get(), options.functions);
  HYPRE_BoomerAMGSetKeepTranspose(amg_.get(), 1);
}

Measurement measure_boomeramg(Diffusion const& problem, BoomerAmgOptions const& options) {
  HypreSession const session;
  OwnedPoints const points(problem.box);
  Share const rows{points.first, points.end};
  IjMatrix const a = assemble(problem, rows);
  IjVector const b(rows, 1.0);
  IjVector x(rows, 0.0);
  BoomerAmg const amg(options);
  Measurement measurement = measure_cg({a, b, x}, amg.preconditioner(), max_iterations);
  measurement.relative_residual = problem.relative_residual(join_slabs(x.own_values()));
  return measurement;
}

}  // namespace peers
