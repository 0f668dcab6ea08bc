// `terrace solve matrix` beside hypre on the systems of bench/systems: setup plus solve to 1e-8 on
// all the cores. Also the reading of a file, beside SciPy. scripts/bench provides the Python.

#include <CLI/CLI.hpp>
#include <iostream>

#include "comparisons.hpp"
#include "process.hpp"
#include "runs.hpp"

namespace {

using namespace terrace::bench;
using nlohmann::json;

constexpr const char* kPeer = "peer_hypre_matrix";
constexpr const char* kIterationLimit = "--max-iterations=5000";  // as for the peer

// --NAME PATH for each of these files that the system has.
Words file_options(const json& system, const Words& names) {
  Words words;
  for (const std::string& name : names) {
    if (system.contains(name)) words.insert(words.end(), {"--" + name, system.at(name)});
  }
  return words;
}

double read_seconds(const json& result) { return result.at("read_seconds"); }

class Comparisons {
 public:
  explicit Comparisons(const Repeats& repeats) : repeats_(repeats) {}

  void add(const json& system) {
    if (system.contains("gzipped")) {
      add_reading(system, "matrix", "plain");
      add_reading(system, "gzipped", "gzipped");
    } else if (system.contains("gradient")) {
      const Words mesh = file_options(system, {"gradient", "coordinates"});
      Comparison& row = add_row(curl_, system);
      add_peer(system, mesh, row, nullptr);
      add_terrace(system, "hiptmair-xu", mesh, row);
    } else {
      Comparison& row = add_row(plain_, system);
      Comparison* hinted = system.contains("near-null-space") ? &add_row(hinted_, system) : nullptr;
      Words facts = {"--block-size", system.at("block-size").dump()};
      if (!system.at("symmetric")) facts.emplace_back("--nonsymmetric");
      add_peer(system, facts, row, hinted);
      add_terrace(system, "default", {}, row);
      if (hinted != nullptr) {
        add_terrace(system, "near-null-space", file_options(system, {"near-null-space"}), *hinted);
      }
    }
  }

  void print() const {
    for (const Table* table : {&plain_, &hinted_, &curl_, &reading_}) table->print();
  }

 private:
  static Comparison& add_row(Table& table, const json& system) {
    return table.rows.emplace_back(Comparison{system.at("name"), system.at("rows")});
  }

  // Settings that use the block size compete only where Terrace is told more than the matrix too.
  void add_peer(const json& system, const Words& options, Comparison& row, Comparison* hinted) {
    const Words arguments = joined({system.at("matrix").get<std::string>()}, options);
    for (const std::string& setting : listed_settings(kPeer, arguments)) {
      const Words words = on_all_ranks(kPeer, joined(arguments, {"--setting", setting}));
      add_benchmark(row.name + "/peer/" + setting, [=, &row](benchmark::State& state) {
        Run run = best_run(state, words, repeats_);
        if (!run.result.is_object()) return;
        run.peak_bytes = run.result.at("peak_bytes");
        if (setting.rfind("functions", 0) != 0) row.rival.consider(setting, run);
        if (hinted != nullptr) hinted->rival.consider(setting, run);
      });
    }
  }

  void add_terrace(const json& system, const char* label, const Words& options, Comparison& row) {
    const Words words = terrace_on_all_cores(
        joined({"solve", "matrix", system.at("matrix"), kIterationLimit, "--json"}, options));
    add_benchmark(row.name + "/terrace/" + label, [=, &row](benchmark::State& state) {
      row.terrace = best_run(state, words, repeats_);
    });
  }

  void add_reading(const json& system, const char* file, const char* label) {
    Comparison& row = add_row(reading_, system);
    row.name.append("/").append(label);
    const std::string path = system.at(file);
    add_benchmark(row.name + "/peer/scipy", [=, &row](benchmark::State& state) {
      const Words words = {"python3", "-m", "systems.time_reading", path};
      row.rival.consider("scipy", best_run(state, words, repeats_, read_seconds));
    });
    add_benchmark(row.name + "/terrace", [=, &row](benchmark::State& state) {
      const Words words = terrace_on_all_cores(
          {"solve", "matrix", path, "--max-levels=1", "--max-iterations=0", "--json"});
      row.terrace = best_run(state, words, repeats_, read_seconds);
    });
  }

  Repeats repeats_;
  Table plain_{"From the matrix alone, beside the better of BoomerAMG's default and aggressive"};
  Table hinted_{"With rigid-body modes, beside BoomerAMG with the number of functions as well"};
  Table curl_{"Hiptmair-Xu beside AMS"};
  Table reading_{"Reading into compressed rows; Terrace's peak includes a setup of one level"};
};

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  CLI::App app("Times terrace solve matrix beside hypre and SciPy");
  Words names;
  double scale = 1;
  int seconds = 3;
  app.add_option("names", names, "Systems, or 'reading'; by default all");
  app.add_option("--scale", scale, "Multiplies the rows of generated systems")
      ->check(CLI::Range(1e-3, 1e2));
  app.add_option("--seconds", seconds, "No further run of a setting starts after this long")
      ->check(CLI::Range(1, 3600));
  CLI11_PARSE(app, argc, argv);

  const ProcessResult systems =
      run_process(joined({"python3", "-m", "systems", "--scale", std::to_string(scale)}, names));
  if (systems.status != 0) return 2;
  Comparisons comparisons({5, std::chrono::seconds{1}, std::chrono::seconds{seconds}});
  for (const json& system : json::parse(systems.output)) comparisons.add(system);
  benchmark::RunSpecifiedBenchmarks();
  comparisons.print();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_matrices: " << error.what() << '\n';
  return 2;
}
