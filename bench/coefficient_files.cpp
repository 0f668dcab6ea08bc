#include "coefficient_files.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>
#include <xtensor/xadapt.hpp>
#include <xtensor/xnpy.hpp>

#include "common/coefficients.hpp"

namespace terrace::bench {

std::vector<std::filesystem::path> write_coefficients(const std::string& problem,
                                                      const std::string& sides,
                                                      const std::filesystem::path& stem) {
  const auto generators = peers::coefficient_generators();
  if (generators.count(problem) == 0) return {};
  const peers::Box box{nlohmann::json::parse('[' + sides + ']').get<std::vector<int>>()};
  const std::vector<std::size_t> shape(box.points.begin(), box.points.end());
  std::vector<std::filesystem::path> paths;
  for (const peers::Field& field : generators.at(problem)(box)) {
    paths.emplace_back(stem.string() + '-' + std::to_string(paths.size()) + ".npy");
    xt::dump_npy(paths.back().string(), xt::adapt(field, shape));
  }
  return paths;
}

CoefficientFiles::CoefficientFiles(const std::string& problem, const std::string& sides)
    : paths_(write_coefficients(problem, sides,
                                std::filesystem::temp_directory_path() /
                                    ("terrace-bench-" + std::to_string(getpid())))) {}

CoefficientFiles::~CoefficientFiles() {
  std::error_code ignored;
  for (const auto& path : paths_) std::filesystem::remove(path, ignored);
}

}  // namespace terrace::bench
