#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace terrace::bench {

/// The coefficients that the peers generate for a problem, as temporary .npy files for Terrace.
class CoefficientFiles {
 public:
  /// There are none unless `problem` is a diffusion problem. `sides` is like "200,200,200".
  CoefficientFiles(const std::string& problem, const std::string& sides);
  ~CoefficientFiles();
  CoefficientFiles(const CoefficientFiles&) = delete;
  CoefficientFiles& operator=(const CoefficientFiles&) = delete;

  const std::vector<std::filesystem::path>& paths() const { return paths_; }

 private:
  std::vector<std::filesystem::path> paths_;
};

}  // namespace terrace::bench
