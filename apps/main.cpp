#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <terrace/kernels/error.hpp>

#include "commands.hpp"

namespace {

using namespace terrace;
using namespace terrace::app;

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

// CLI11 would read "010" as octal, and drop an empty side.
std::vector<Index> parse_points(const std::string& text) {
  const Range<Index> side{1, kMaxExtent};
  std::vector<Index> points;
  std::istringstream list(text + ',');
  for (std::string word; std::getline(list, word, ',');) {
    const auto count = side.parse(word);
    require(count && side.contains(*count), "each side of --n must be ", side.description(),
            ", not '", word, "'");
    points.push_back(*count);
  }
  return points;
}

template <class Options>
CLI::App* add_grid_command(CLI::App& parent, const std::string& name, const std::string& help,
                           GridArguments& arguments, Options& options) {
  CLI::App* command = parent.add_subcommand(name, help);
  command
      ->add_option_function<std::string>(
          "--n", [&](const std::string& text) { arguments.points = parse_points(text); },
          "interior points per side, such as 255 or 300,200,50")
      ->type_name("N[,N[,N]]")
      ->required();
  command->add_option("--dim", arguments.dimension, "dimensions; 2 unless --n lists the sides")
      ->check(CLI::Range(1, 3));
  command->add_option("--out", arguments.out, "write the solution to this .npy file");
  command->add_flag("--json", arguments.json, "print the report as one JSON object");
  add_options(*command, arguments.stopping, "Stopping");
  add_options(*command, options, "Method");
  return command;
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

int run(int argc, char** argv) {
  CLI::App app("Multilevel solvers and optimization on Kokkos", "terrace");
  app.require_subcommand(1);
  app.set_version_flag("--version", TERRACE_VERSION);
  GridArguments arguments;
  MultigridOptions multigrid;
  MinimizeOptions minimize;
  const CLI::App* poisson = add_grid_command(
      *app.add_subcommand("solve", "Solve a linear system")->require_subcommand(1), "poisson",
      "-Laplacian u = 1 on the unit box, zero on the boundary", arguments, multigrid);
  const CLI::App* semilinear = add_grid_command(
      *app.add_subcommand("minimize", "Minimize an energy")->require_subcommand(1), "semilinear",
      "-Laplacian u + exp(u) = g on the unit box, with a known solution", arguments, minimize);
  app.add_subcommand("info", "Show versions, back end, threads and ranks")
      ->add_flag("--json", arguments.json, "print one JSON object");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error(describe_failure(app, error));
  }
  if (poisson->parsed()) return solve_poisson(arguments, multigrid);
  if (semilinear->parsed()) return minimize_semilinear(arguments, minimize);
  return show_info(arguments.json);
}

}  // namespace

int main(int argc, char** argv) {
  // A write past the file size limit then fails with a message, and its temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = run(argc, argv);
    require(std::fflush(stdout) == 0, "cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "terrace: error: %s\n", error.what());
    return kBadInput;
  }
}
