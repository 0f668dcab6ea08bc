#pragma once

// A `.npy` file holds the unknowns alone, with axes in the order given to the Grid. Several
// components add a last axis. On several ranks all call `write_field` and `read_field`, and each
// holds only its own part; a field gives the same file however it is spread.

#include <filesystem>
#include <terrace/io/array.hpp>
#include <terrace/kernels/grid/grid.hpp>

namespace terrace {

/// Throws an Error unless `path` has a known extension and can be written.
void require_field_file(const std::filesystem::path& path, const Communicator& ranks = {});

/// Writes a field in float64, as `.npy` or as `.vti` for ParaView, whichever the extension names.
void write_field(const std::filesystem::path& path, const Grid& grid, const Vector<double>& field);

/// The points per side of the grid that the scalar field in a `.npy` file lies on.
std::vector<Index> read_points(const std::filesystem::path& path);

/// Reads a `.npy` file. Another shape than the grid's is an Error, and so is NaN.
Vector<double> read_field(const std::filesystem::path& path, const Grid& grid, int components = 1,
                          Infinities infinities = Infinities::refused);

}  // namespace terrace
