#pragma once

#include <filesystem>
#include <terrace/kernels/grid/grid.hpp>

namespace terrace {

/// Throws an Error unless `path` has a known extension and can be written.
void require_field_file(const std::filesystem::path& path);

/// Writes a field in the format that the extension names. A `.npy` file holds the unknowns alone,
/// in float64, with axes in the order given to the Grid.
void write_field(const std::filesystem::path& path, const Grid& grid, const Vector<double>& field);

}  // namespace terrace
