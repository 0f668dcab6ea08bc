#pragma once

#include <terrace/io/array_parts.hpp>

namespace terrace {

/// Evenly spaced points in one to three dimensions. Each member has an entry per axis.
struct Lattice {
  Shape points;
  std::vector<double> origin;
  std::vector<double> spacing;
};

/// Writes a VTK image file with one array, "u". In the `values` of this rank's box the components
/// of a point are adjacent, and the last axis comes next. The first axis becomes x.
void write_vti(const Communicator& ranks, const std::filesystem::path& path, const Lattice& lattice,
               int components, const ArrayBox& box, std::vector<double> values);

}  // namespace terrace
