#pragma once

#include <string>
#include <vector>

namespace terrace {

/// The bytes of a NumPy file that holds `values` with this shape, the last axis contiguous.
std::string encode_npy(const std::vector<double>& values, const std::vector<std::size_t>& shape);

}  // namespace terrace
