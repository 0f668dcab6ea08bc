#include "coefficient_files.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>
#include <xtensor/xadapt.hpp>
#include <xtensor/xnpy.hpp>

#include "common/coefficients.hpp"

namespace terrace::bench {

CoefficientFiles::CoefficientFiles(const std::string& problem, const std::string& sides) {
  const auto generators = peers::coefficient_generators();
  if (generators.count(problem) == 0) return;
  const peers::Box box{nlohmann::json::parse('[' + sides + ']').get<std::vector<int>>()};
  const std::vector<std::size_t> shape(box.points.begin(), box.points.end());
  for (const peers::Field& field : generators.at(problem)(box)) {
    const std::string name = std::to_string(getpid()) + '-' + std::to_string(paths_.size());
    paths_.push_back(std::filesystem::temp_directory_path() / ("terrace-bench-" + name + ".npy"));
    xt::dump_npy(paths_.back().string(), xt::adapt(field, shape));
  }
}

CoefficientFiles::~CoefficientFiles() {
  std::error_code ignored;
  for (const auto& path : paths_) std::filesystem::remove(path, ignored);
}

}  // namespace terrace::bench
