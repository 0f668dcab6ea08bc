#pragma once

#include <terrace/problems/energy.hpp>
#include <terrace/problems/model_problems.hpp>

namespace terrace::detail {

/// The problem of `Density<D>{parameters...}`, compiled for each D from `Lowest` to 3.
template <template <int> class Density, int Lowest, class... Parameters>
ModelProblem model_problem(const char* name, const Grid& grid, Parameters... parameters) {
  require(grid.dimension() >= Lowest, name, " needs ", Lowest, Lowest < 3 ? " or 3" : "",
          " dimensions, not ", grid.dimension());
  if constexpr (Lowest < 3) {
    if (grid.dimension() > Lowest)
      return model_problem<Density, Lowest + 1>(name, grid, parameters...);
  }
  return {grid, kComponentsOf<Density<Lowest>>,
          [=] { return std::make_unique<Energy>(grid, Density<Lowest>{parameters...}); }};
}

}  // namespace terrace::detail
