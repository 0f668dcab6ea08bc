// Usage: study_coefficients PROBLEM SIDES FOLDER
// Writes the peers' coefficients for a problem such as diffusion-jumps 200,200,200 into the folder.

#include <iostream>

#include "coefficient_files.hpp"

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: study_coefficients PROBLEM SIDES FOLDER");
  const auto stem = std::filesystem::path(argv[3]) / "axis";
  if (terrace::bench::write_coefficients(argv[1], argv[2], stem).empty()) {
    throw std::invalid_argument(std::string(argv[1]) + " has no coefficients");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "study_coefficients: " << error.what() << '\n';
  return 2;
}
