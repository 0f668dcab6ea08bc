#pragma once

// NumPy files of which each rank holds a box. The boxes cover the array once.

#include <terrace/io/array_parts.hpp>
#include <terrace/io/npy.hpp>

namespace terrace {

void write_npy(const Communicator& ranks, const std::filesystem::path& path, const Shape& shape,
               const ArrayBox& box, const std::vector<double>& values);

/// With the last axis contiguous, whatever the file's order.
std::vector<double> read_npy(const Communicator& ranks, const NpyReader& reader,
                             const ArrayBox& box);

}  // namespace terrace
