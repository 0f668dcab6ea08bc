// A system from Matrix Market files with hypre's BoomerAMG, or with AMS if it has a gradient.

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "hypre/matrix_system.hpp"

namespace peers {
namespace {

void declare_options(CLI::App& app, MatrixProblem& problem) {
  auto const file = [&](char const* name, std::string& path, char const* help) {
    return app.add_option(name, path, help)->check(CLI::ExistingFile);
  };
  file("matrix", problem.matrix, "The matrix")->required();
  file("--rhs", problem.rhs, "The right-hand side, by default all ones");
  file("--gradient", problem.gradient, "The discrete gradient of an H(curl) problem")
      ->needs(file("--coordinates", problem.coordinates, "Of the gradient's nodes"));
  app.add_option("--block-size", problem.block_size, "Consecutive unknowns per node")
      ->check(CLI::Range(1, 16));
  app.add_flag("--nonsymmetric", problem.nonsymmetric, "Use GMRES in place of CG");
}

std::vector<Setting> settings(MatrixProblem const& problem) {
  auto const ams = [&](int cycle_type, bool listed) {
    return Setting{"ams-" + std::to_string(cycle_type), listed,
                   [=] { return measure_ams(problem, cycle_type); }};
  };
  if (!problem.gradient.empty()) {
    return {ams(1, true), ams(7, false), ams(11, false), ams(13, false), ams(14, true)};
  }
  auto const boomeramg = [&](char const* name, bool listed, BoomerAmgOptions options) {
    return Setting{name, listed, [=] { return measure_boomeramg(problem, options); }};
  };
  bool const blocks = problem.block_size > 1;
  return {boomeramg("default", true, {0}), boomeramg("aggressive", true, {1}),
          boomeramg("functions", blocks, {0, problem.block_size}),
          boomeramg("functions-aggressive", blocks, {1, problem.block_size})};
}

}  // namespace
}  // namespace peers

int main(int argc, char** argv) {
  peers::MatrixProblem problem;
  return peers::run(peers::Program{"Times hypre on a matrix file",
                                   [&](CLI::App& app) { peers::declare_options(app, problem); },
                                   [&] { return peers::settings(problem); }, HYPRE_RELEASE_VERSION},
                    argc, argv);
}
