#pragma once

#include <string>
#include <terrace/kernels/layout.hpp>
#include <vector>

namespace terrace {

/// The extents of a plain array on the host, whose last axis is contiguous.
using Shape = std::vector<Index>;

/// As NumPy prints it, such as "(30, 11)" or "(5,)".
std::string shape_text(const Shape& shape);

enum class Infinities { refused, allowed };

/// The same array with its first `count` axes in reverse order.
std::vector<double> reverse_axes(const std::vector<double>& values, const Shape& shape,
                                 std::size_t count);

}  // namespace terrace
