#pragma once

#include <functional>
#include <optional>
#include <string>
#include <terrace/problems/model_problems.hpp>
#include <terrace/solvers/linear/multigrid_options.hpp>
#include <terrace/solvers/linear/sparse_options.hpp>
#include <terrace/solvers/nonlinear/minimize_options.hpp>
#include <terrace/solvers/stopping.hpp>
#include <vector>

namespace terrace::app {

enum ExitStatus { kDone = 0, kNotConverged = 1, kBadInput = 2 };

/// What all solving commands have in common.
struct RunArguments {
  std::optional<std::string> out;
  bool json = false;
  Stopping stopping;
};

/// What the commands on a grid have in common.
struct GridArguments : RunArguments {
  std::optional<int> dimension;
  std::vector<Index> points;
};

enum class Provider { native, hypre };

struct Providers {
  Provider solver = Provider::native;
  Provider hierarchy = Provider::native;

  bool use_hypre() const { return solver == Provider::hypre || hierarchy == Provider::hypre; }

  template <class Field>
  void describe(const Field& field) {
    const auto providers = choices<Provider>("native", "hypre");
    field("solver", solver, providers, "whose setup and iteration");
    field("hierarchy", hierarchy, providers, "whose levels the native solver cycles");
  }
};

struct MatrixArguments : RunArguments {
  std::string matrix;
  std::optional<std::string> rhs, near_null_space, gradient, coordinates;
  SparseOptions options;
  Providers providers;
};

struct SolveArguments {
  std::vector<std::string> coefficients;
  std::optional<std::string> rhs;
  std::vector<double> lengths;
  MultigridOptions options;
};

struct MinimizeArguments {
  std::optional<std::string> start, lower, upper;
  std::optional<std::string> checkpoint, checkpoint_every, resume;
  /// Its name and parameters.
  std::string problem;
  MinimizeOptions options;
};

using ModelFactory = std::function<ModelProblem(const Context&, const std::vector<Index>& points)>;

ExitStatus solve_poisson(const Context& context, const GridArguments& common,
                         const SolveArguments& arguments);
ExitStatus solve_diffusion(const Context& context, const GridArguments& common,
                           const SolveArguments& arguments);
ExitStatus solve_matrix(const Context& context, const MatrixArguments& arguments);
ExitStatus minimize_model(const Context& context, const GridArguments& common,
                          const MinimizeArguments& arguments, const ModelFactory& make,
                          int usual_dimension);
ExitStatus minimize_semilinear(const Context& context, const GridArguments& common,
                               const MinimizeArguments& arguments);
ExitStatus show_info(const Context& context, bool json);

}  // namespace terrace::app
