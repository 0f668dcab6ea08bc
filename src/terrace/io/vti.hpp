#pragma once

#include <terrace/io/array.hpp>

namespace terrace {

/// Evenly spaced points in one to three dimensions. Each member has an entry per axis.
struct Lattice {
  Shape points;
  std::vector<double> origin;
  std::vector<double> spacing;
};

/// The bytes of a VTK image file with one array, "u". In `values` the components of a point are
/// adjacent, and the last axis comes next. The first axis becomes x.
std::string encode_vti(const std::vector<double>& values, const Lattice& lattice, int components);

}  // namespace terrace
