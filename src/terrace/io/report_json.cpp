#include <terrace/io/report_json.hpp>

namespace terrace {
namespace {

using Json = nlohmann::ordered_json;

Json measures(const Iterate& iterate) {
  if (!iterate.objective) return {{"relative_residual", iterate.relative_norm}};
  return {{"relative_gradient", iterate.relative_norm}, {"objective", *iterate.objective}};
}

}  // namespace

Json report_json(const Report& report) {
  Json json = {{"status", to_string(report.status)},    {"reason", report.reason},
               {"iterations", report.iterations()},     {"setup_seconds", report.setup_seconds},
               {"solve_seconds", report.solve_seconds}, {"ranks", report.ranks}};
  json.update(measures(report.history.back()));
  for (const Iterate& iterate : report.history) {
    Json entry = {{"iteration", iterate.iteration}, {"seconds", iterate.seconds}};
    entry.update(measures(iterate));
    json["history"].push_back(entry);
  }
  json["levels"] = Json::array();
  for (const LevelReport& level : report.levels) {
    Json entry = {{"name", level.name},
                  {"unknowns", level.unknowns},
                  {"visits", level.visits},
                  {"seconds", level.seconds},
                  {"ranks", level.ranks},
                  {"compute_seconds", level.compute_seconds},
                  {"halo_seconds", level.traffic.halo_seconds},
                  {"reduction_seconds", level.traffic.reduction_seconds},
                  {"exchanges", level.traffic.exchanges},
                  {"messages", level.traffic.messages},
                  {"bytes", level.traffic.bytes},
                  {"reductions", level.traffic.reductions}};
    if (level.entries > 0) entry["entries"] = level.entries;
    if (report.history.back().objective) {
      entry.update({{"recursive_steps", level.recursive_steps},
                    {"taylor_steps", level.taylor_steps},
                    {"rejected_steps", level.rejected_steps},
                    {"hessian_products", level.hessian_products},
                    {"double_evaluations", level.double_evaluations},
                    {"float_evaluations", level.float_evaluations}});
    }
    json["levels"].push_back(entry);
  }
  return json;
}

}  // namespace terrace
