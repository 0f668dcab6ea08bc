#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <memory>
#include <terrace/kernels/error.hpp>

#include "commands.hpp"
#include "kokkos_session.hpp"
#include "launch.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace {

using namespace terrace;
using namespace terrace::app;

// What the parsed command line asks for.
using Action = std::function<ExitStatus(const Context&)>;

struct RankFields {
  RankOptions& options;

  template <class Field>
  void describe(const Field& field) {
    field("least-unknowns", options.least_unknowns, Range<Index>{1},
          "a coarse level with fewer per rank moves onto fewer ranks");
  }
};

void finish_output() { require(std::fflush(stdout) == 0, "cannot write to standard output"); }

template <class Options>
void add_options(CLI::App& command, Options& options, const std::string& group) {
  for (const OptionField& field : option_fields(options)) {
    command
        .add_option_function<std::string>("--" + field.name, field.set,
                                          field.help + ": " + field.domain)
        ->type_name("VALUE")
        ->default_str(field.value)
        ->group(group);
  }
}

// CLI11's own lists would read "010" as octal, and drop an empty side.
template <class Number>
CLI::Option* add_sides(CLI::App& command, const std::string& name, std::vector<Number>& sides,
                       const Range<Number>& range, const std::string& help) {
  const auto parse = [name, &sides, range](const std::string& text) {
    std::istringstream list(text + ',');
    for (std::string word; std::getline(list, word, ',');) {
      const auto side = range.parse(word);
      require(side && range.contains(*side), "each side of ", name, " must be ",
              range.description(), ", not '", word, "'");
      sides.push_back(*side);
    }
  };
  return command.add_option_function<std::string>(name, parse, help)->type_name("X[,Y[,Z]]");
}

void add_run_options(CLI::App& command, RunArguments& arguments, const std::string& formats) {
  command.add_option("--out", arguments.out, "write the solution to this " + formats + " file")
      ->type_name("FILE");
  command.add_flag("--json", arguments.json, "print the report as one JSON object");
  add_options(command, arguments.stopping, "Stopping");
}

CLI::App& add_grid_command(CLI::App& parent, const std::string& name, const std::string& help,
                           GridArguments& arguments) {
  CLI::App& command = *parent.add_subcommand(name, help);
  add_sides(command, "--n", arguments.points, {1, kMaxExtent},
            "unknowns per side, such as 255 or 300,200,50")
      ->required();
  command.add_option("--dim", arguments.dimension, "dimensions, if --n is a single number")
      ->check(CLI::Range(1, 3));
  add_run_options(command, arguments, ".npy or .vti");
  return command;
}

void add_matrix_command(CLI::App& solve, MatrixArguments& arguments, Action& action) {
  CLI::App& command = *solve.add_subcommand("matrix", "A x = b for a sparse matrix in a file");
  const auto add_file = [&](const char* name, auto& path, const char* help) {
    return command.add_option(name, path, help)->type_name("FILE");
  };
  add_file("matrix", arguments.matrix, "A, as Matrix Market, plain or gzipped")->required();
  add_file("--rhs", arguments.rhs, "b, as Matrix Market or .npy; ones otherwise");
  add_file("--near-null-space", arguments.near_null_space,
           "a column for each vector that A nearly annihilates, as Matrix Market or .npy");
  CLI::Option* coordinates =
      add_file("--coordinates", arguments.coordinates,
               "a row per node and a column per axis, as Matrix Market or .npy");
  add_file("--gradient", arguments.gradient,
           "the discrete gradient of an H(curl) problem, edges by nodes, as Matrix Market")
      ->needs(coordinates);
  add_run_options(command, arguments, ".npy or .mtx");
  add_options(command, arguments.options, "Method");
  add_options(command, arguments.providers, "Method");
  command.callback(
      [&] { action = [&](const Context& context) { return solve_matrix(context, arguments); }; });
}

void add_solve_commands(CLI::App& solve, GridArguments& common, SolveArguments& arguments,
                        Action& action) {
  const auto add = [&](const char* name, const char* help, auto run) -> CLI::App& {
    CLI::App& command = add_grid_command(solve, name, help, common);
    command.add_option("--rhs", arguments.rhs, "f at each point, as .npy; 1 otherwise")
        ->type_name("FILE");
    add_sides(command, "--lengths", arguments.lengths, {1e-100, 1e100},
              "the sides of the box; 1 otherwise");
    add_options(command, arguments.options, "Method");
    return *command.callback([&, run] {
      action = [&, run](const Context& context) { return run(context, common, arguments); };
    });
  };
  add("poisson", "-Laplacian u = f on a box, zero on the boundary", solve_poisson);
  CLI::App& diffusion =
      add("diffusion", "-div(k grad u) = f on a box, zero on the boundary", solve_diffusion);
  diffusion.get_option("--n")->required(false);
  diffusion
      .add_option("--coefficient", arguments.coefficients,
                  "k at each point, as .npy; one file per axis makes a diagonal tensor")
      ->type_name("FILE")
      ->required();
}

void add_checkpoint_options(CLI::App& command, MinimizeArguments& arguments) {
  const auto add = [&](const char* name, auto& text, const char* type, const char* help) {
    return command.add_option(name, text, help)->type_name(type)->group("Checkpoints");
  };
  CLI::Option* file = add("--checkpoint", arguments.checkpoint, "FILE",
                          "keep the latest state in this file, also on SIGTERM or SIGUSR1");
  add("--checkpoint-every", arguments.checkpoint_every, "10|600s",
      "iterations or seconds between checkpoints; 600s otherwise")
      ->needs(file);
  add("--resume", arguments.resume, "FILE", "go on from a checkpoint")->excludes("--start");
}

void add_minimize_commands(CLI::App& minimize, GridArguments& common, MinimizeArguments& arguments,
                           Action& action) {
  const auto add = [&](const char* name, const char* help, const Action& run) -> CLI::App& {
    CLI::App& command = add_grid_command(minimize, name, help, common);
    command.add_option("--start", arguments.start, "the first iterate, as .npy; 0 otherwise")
        ->type_name("FILE");
    command.add_option("--lower", arguments.lower, "a lower bound, in place of the problem's own")
        ->type_name("NUMBER|FILE");
    command.add_option("--upper", arguments.upper, "an upper bound")->type_name("NUMBER|FILE");
    add_options(command, arguments.options, "Method");
    add_checkpoint_options(command, arguments);
    return *command.callback([&, name, run] {
      arguments.problem = name;
      action = run;
    });
  };
  const auto model = [&](const ModelFactory& make, int dimension) -> Action {
    return [&, make, dimension](const Context& context) {
      return minimize_model(context, common, arguments, make, dimension);
    };
  };
  const auto add_model = [&](const char* name, const char* help, auto make, auto defaults,
                             int dimension) {
    const auto options = std::make_shared<decltype(defaults)>(defaults);
    const ModelFactory with_options = [=](const Context& context,
                                          const std::vector<Index>& points) {
      return make(context, points, *options);
    };
    const Action run = [&, options,
                        solve = model(with_options, dimension)](const Context& context) {
      options->describe([&](const char* parameter, auto value, const auto&... /*rest*/) {
        arguments.problem += fmt::format(" --{} {}", parameter, value);
      });
      return solve(context);
    };
    add_options(add(name, help, run), *options, "Problem");
  };
  add("semilinear", "-Laplacian u + exp(u) = g, with a known solution",
      [&](const Context& context) { return minimize_semilinear(context, common, arguments); });
  add("obstacle", "a membrane over a bump, with a known solution", model(obstacle, 2));
  add_model("minimal-surface", "the least area of a graph, which is Scherk's surface",
            minimal_surface, MinimalSurfaceOptions{}, 2);
  add_model("p-laplacian", "-div(|grad u|^(p - 2) grad u) = 1", p_laplacian, PLaplacianOptions{},
            2);
  add_model("ginzburg-landau", "vortices of a field with two components; not convex",
            ginzburg_landau, GinzburgLandauOptions{}, 2);
  add_model("elasticity", "a neo-Hookean cube that sags from one clamped face", elasticity,
            ElasticityOptions{}, 3);
}

// Adds the names that would have been understood to CLI11's message.
std::string describe_failure(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  std::vector<std::string> names;
  for (const CLI::App* subcommand : command->get_subcommands({})) {
    names.push_back(subcommand->get_name());
  }
  const char* kind = names.empty() ? "options" : "choices";
  if (names.empty()) {
    for (const CLI::Option* option : command->get_options()) names.push_back(option->get_name());
  }
  const std::vector<std::string> extras = app.remaining(true);
  return fmt::format("{}; the {} are {}",
                     extras.empty() ? error.what() : "unknown argument '" + extras.front() + "'",
                     kind, fmt::join(names, ", "));
}

// Every command that runs takes them.
void add_rank_options(CLI::App& command, RankOptions& options) {
  const std::vector<CLI::App*> subcommands = command.get_subcommands({});
  for (CLI::App* subcommand : subcommands) add_rank_options(*subcommand, options);
  if (!subcommands.empty()) return;
  command
      .add_flag_function(
          "--stage-on-host", [&](std::int64_t count) { options.stage_on_host = count > 0; },
          "pass messages through host memory; =false if MPI is GPU-aware and does not say so")
      ->group("Ranks");
  RankFields fields{options};
  add_options(command, fields, "Ranks");
}

int run(const Launch& launch, int argc, char** argv) {
  CLI::App app("Multilevel solvers and optimization on Kokkos", "terrace");
  app.require_subcommand(1);
  app.set_version_flag("--version", TERRACE_VERSION);
  GridArguments common;
  SolveArguments solve;
  MatrixArguments matrix;
  MinimizeArguments minimize;
  RankOptions rank_options;
  Action action;
  CLI::App& linear = *app.add_subcommand("solve", "Solve a linear system")->require_subcommand(1);
  add_solve_commands(linear, common, solve, action);
  add_matrix_command(linear, matrix, action);
  add_minimize_commands(
      *app.add_subcommand("minimize", "Minimize an energy on the unit box")->require_subcommand(1),
      common, minimize, action);
  app.add_subcommand("info", "Show versions, back end, threads and ranks")
      ->callback(
          [&] { action = [&](const Context& context) { return show_info(context, common.json); }; })
      ->add_flag("--json", common.json, "print one JSON object");
  add_rank_options(app, rank_options);

  // The communicator of the solve depends on the options, so another one shares their errors.
  std::optional<KokkosSession> kokkos;
  launch.ranks({}).together([&] {
    try {
      app.parse(argc, argv);
      kokkos.emplace(launch.shared_cores());
    } catch (const CLI::Success& request) {
      if (launch.is_first()) app.exit(request);
      finish_output();
    } catch (const CLI::ParseError& error) {
      throw Error(describe_failure(app, error));
    }
  });
  if (!kokkos) return kDone;
  const Communicator ranks = launch.ranks(rank_options);
  return ranks.together([&] {
    const ExitStatus status = action(Context(ranks));
    finish_output();
    return status;
  });
}

}  // namespace

int main(int argc, char** argv) {
  // A write past the file size limit then fails with a message, and its temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Large blocks get mappings of their own, which go back to the system when freed. SuperLU_DIST,
  // which hypre may bring along, turns that off as it is loaded.
  mallopt(M_MMAP_MAX, 1 << 16);
  mallopt(M_MMAP_THRESHOLD, 6 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
  const Launch launch;
  try {
    return run(launch, argc, argv);
  } catch (const std::exception& error) {
    // Before MPI ends: a launcher kills the job as soon as one rank has left with an error.
    if (launch.is_first()) std::fprintf(stderr, "terrace: error: %s\n", error.what());
    return kBadInput;
  }
}
