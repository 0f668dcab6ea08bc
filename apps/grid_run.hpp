#pragma once

// The steps that every command on a grid takes.

#include <terrace/kernels/grid/grid.hpp>

#include "run.hpp"

namespace terrace::app {

/// The bytes per point that a method needs at least, on the finest level and on each coarser one.
struct Footprint {
  double finest;
  double coarse;
};

/// The sides that --n and --dim ask for.
std::vector<Index> requested_points(const GridArguments& arguments, int usual_dimension = 2);

/// Refuses what cannot work before anything large is allocated. Vectors beyond the footprint are
/// checked as they are made.
void require_feasible(const GridArguments& arguments, const Grid& grid, const Footprint& footprint);

/// Writes the answer and prints the report.
ExitStatus conclude(const GridArguments& arguments, const Grid& grid, const Vector<double>& x,
                    const Report& report, std::optional<double> relative_error = std::nullopt);

}  // namespace terrace::app
