#pragma once

#include <optional>
#include <terrace/kernels/room.hpp>
#include <utility>

namespace terrace {

/// lower <= x <= upper, entry by entry. Either may be absent, and entries may be infinite.
struct Bounds {
  explicit Bounds(std::optional<Vector<double>> lower,
                  std::optional<Vector<double>> upper = std::nullopt)
      : lower(std::move(lower)), upper(std::move(upper)) {}

  std::optional<Vector<double>> lower, upper;
};

/// Copies the bounds into a box. Throws an Error if their shape is not the box's, or if they cross.
void read_bounds(const Bounds& bounds, Box& box);

}  // namespace terrace
