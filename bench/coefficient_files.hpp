#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace terrace::bench {

/// Writes the coefficients that the peers generate as STEM-0.npy and so on, for Terrace. There are
/// none unless `problem` is a diffusion problem. `sides` is like "200,200,200".
std::vector<std::filesystem::path> write_coefficients(const std::string& problem,
                                                      const std::string& sides,
                                                      const std::filesystem::path& stem);

/// The same as temporary files.
class CoefficientFiles {
 public:
  CoefficientFiles(const std::string& problem, const std::string& sides);
  ~CoefficientFiles();
  CoefficientFiles(const CoefficientFiles&) = delete;
  CoefficientFiles& operator=(const CoefficientFiles&) = delete;

  const std::vector<std::filesystem::path>& paths() const { return paths_; }

 private:
  std::vector<std::filesystem::path> paths_;
};

}  // namespace terrace::bench
