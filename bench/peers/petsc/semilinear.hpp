// The manufactured problem -Lap u + e^u = g, with g sampled on every level.
#pragma once

#include <vector>

#include "common/box.hpp"

namespace peers {

/// u* = sin(2 pi x(1-x)) sin(2 pi y(1-y)).
Field exact_solution(Box const& box);

/// -Lap u + e^u.
Field semilinear_operator(Box const& box, Field const& u);

struct Level {
  Box box;
  /// All of g: DMDA decides only later which rows a rank owns.
  Field source;
};

/// The nested levels, finest first. Coarse sources are injected.
std::vector<Level> make_levels(Level finest);

}  // namespace peers
