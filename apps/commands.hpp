#pragma once

#include <optional>
#include <string>
#include <terrace/solvers/linear/multigrid_options.hpp>
#include <terrace/solvers/nonlinear/minimize_options.hpp>
#include <terrace/solvers/stopping.hpp>
#include <vector>

namespace terrace::app {

enum ExitStatus { kDone = 0, kNotConverged = 1, kBadInput = 2 };

/// What the commands on a grid have in common.
struct GridArguments {
  std::optional<int> dimension;
  std::vector<Index> points;
  std::optional<std::string> out;
  bool json = false;
  Stopping stopping;
};

struct SolveArguments {
  std::vector<std::string> coefficients;
  std::optional<std::string> rhs;
  std::vector<double> lengths;
  MultigridOptions options;
};

ExitStatus solve_poisson(const GridArguments& common, const SolveArguments& arguments);
ExitStatus solve_diffusion(const GridArguments& common, const SolveArguments& arguments);
ExitStatus minimize_semilinear(const GridArguments& arguments, const MinimizeOptions& options);
ExitStatus show_info(bool json);

}  // namespace terrace::app
