#include "common/program.hpp"

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <iostream>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "common/box.hpp"
#include "common/world.hpp"

namespace peers {
namespace {

constexpr int exit_done = 0;
constexpr int exit_not_converged = 1;
constexpr int exit_bad_input = 2;

struct Arguments {
  std::string setting;
  int repeat = 1;
  bool list = false;
};

CLI::Range positive() { return {1, std::numeric_limits<int>::max()}; }

void declare_options(CLI::App& app, Program const& program, Arguments& arguments) {
  program.declare_options(app);
  app.add_option("--repeat", arguments.repeat, "Report the fastest of this many solves")
      ->check(positive());
  app.add_option("--rtol", relative_tolerance, "Stop at this relative residual")
      ->check(CLI::Range(0.0, 1.0));
  auto* action = app.add_option_group("action")->require_option(1);
  action->add_option("--setting", arguments.setting, "Solve with this setting");
  action->add_flag("--list", arguments.list, "Print the settings worth running at this size");
}

void validate(Box const& box) {
  if (box.points[0] < world_size()) {
    throw CLI::ValidationError("--n", "the first axis needs at least one point per rank");
  }
  auto const times_padded = [](double product, int points) { return product * (points + 2.0); };
  if (std::accumulate(box.points.begin(), box.points.end(), 1.0, times_padded) >
      std::numeric_limits<int>::max()) {
    throw CLI::ValidationError("--n", "too many points for 32-bit indices");
  }
}

nlohmann::json names_of(std::vector<Setting> const& settings, bool listed_only) {
  auto names = nlohmann::json::array();
  for (Setting const& setting : settings) {
    if (setting.listed || !listed_only) {
      names.push_back(setting.name);
    }
  }
  return names;
}

Setting const& find_setting(std::vector<Setting> const& settings, std::string const& name) {
  auto const found = std::find_if(settings.begin(), settings.end(),
                                  [&](Setting const& setting) { return setting.name == name; });
  if (found == settings.end()) {
    throw CLI::ValidationError(
        "--setting", name + " is not in " + names_of(settings, /*listed_only=*/false).dump());
  }
  return *found;
}

Measurement fastest_of(int repeat, Setting const& setting) {
  std::vector<Measurement> runs(repeat);
  std::generate(runs.begin(), runs.end(), setting.measure);
  return *std::min_element(runs.begin(), runs.end(),
                           [](auto const& a, auto const& b) { return a.seconds() < b.seconds(); });
}

void print(nlohmann::json const& value) {
  if (world_rank() == 0) {
    std::cout << value << '\n' << std::flush;
  }
}

int report(Measurement const& measurement, std::string const& version) {
  bool const converged = measurement.relative_residual <= relative_tolerance;
  nlohmann::json object = {{"seconds", measurement.seconds()},
                           {"setup_seconds", measurement.setup_seconds},
                           {"solve_seconds", measurement.solve_seconds},
                           {"iterations", measurement.iterations},
                           {"relative_residual", measurement.relative_residual},
                           {"converged", converged},
                           {"ranks", world_size()},
                           {"version", version}};
  object.update(measurement.extras);
  print(object);
  return converged ? exit_done : exit_not_converged;
}

int parse_and_run(Program const& program, int argc, char** argv) {
  CLI::App app(program.description);
  Arguments arguments;
  declare_options(app, program, arguments);
  try {
    app.parse(argc, argv);
    std::vector<Setting> const settings = program.settings();
    if (arguments.list) {
      print(names_of(settings, /*listed_only=*/true));
      return exit_done;
    }
    return report(fastest_of(arguments.repeat, find_setting(settings, arguments.setting)),
                  program.version);
  } catch (CLI::ParseError const& error) {
    // A request for help also arrives here, with exit code zero.
    int const code = world_rank() == 0 ? app.exit(error) : error.get_exit_code();
    return code == 0 ? exit_done : exit_bad_input;
  }
}

}  // namespace

int run(Program const& program, int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = exit_not_converged;
  try {
    status = parse_and_run(program, argc, argv);
  } catch (std::exception const& error) {
    // The other ranks may be waiting for this one, so they have to be stopped.
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
  return status;
}

int run(BoxProgram const& program, int argc, char** argv) {
  std::string problem;
  Box box;
  auto const declare = [&](CLI::App& app) {
    app.add_option("problem", problem)->required()->check(CLI::IsMember(program.problems));
    app.add_option("--n", box.points, "Interior points per axis, the last one contiguous")
        ->required()
        ->delimiter(',')
        ->expected(2, program.max_dimension)
        ->check(positive());
  };
  auto const settings = [&] {
    validate(box);
    return program.problems.at(problem)(box);
  };
  return run(Program{program.description, declare, settings, program.version}, argc, argv);
}

}  // namespace peers
