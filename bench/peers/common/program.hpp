// The command line and the JSON report that all peer programs share.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/box.hpp"

namespace CLI {
class App;
}

namespace peers {

/// Only --rtol changes it, before any solve.
inline double relative_tolerance = 1e-8;

/// One solve from a zero start.
struct Measurement {
  double setup_seconds = 0.0;
  double solve_seconds = 0.0;
  int iterations = 0;
  /// Recomputed from the answer, not the peer's own estimate.
  double relative_residual = 0.0;
  /// Further keys of the report.
  std::map<std::string, double> extras;

  [[nodiscard]] double seconds() const { return setup_seconds + solve_seconds; }
};

/// A named way to run the peer.
struct Setting {
  std::string name;
  /// Among the best at this size. The others run only when asked for by name.
  bool listed = true;
  std::function<Measurement()> measure;
};

struct Program {
  std::string description;
  /// Adds the options that name the problem.
  std::function<void(CLI::App&)> declare_options;
  /// Called once the options are parsed.
  std::function<std::vector<Setting>()> settings;
  /// Of the library, for the report.
  std::string version{};
};

/// A program whose problems are on a box.
struct BoxProgram {
  std::string description;
  int max_dimension = 3;
  /// The settings of each problem, by its name.
  std::map<std::string, std::function<std::vector<Setting>(Box const&)>> problems;
  std::string version{};
};

/// The whole of `main`, MPI start-up included. Returns 0 done, 1 not converged, 2 bad input.
int run(Program const& program, int argc, char** argv);
int run(BoxProgram const& program, int argc, char** argv);

}  // namespace peers
