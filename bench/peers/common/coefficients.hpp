// The benchmark's diffusion coefficients, which the peers and Terrace both solve with.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/box.hpp"

namespace peers {

/// One field for all axes, or one per axis for a diagonal tensor.
using Coefficients = std::vector<Field>;

/// By the name of the benchmark's problem, such as "diffusion-jumps".
std::map<std::string, std::function<Coefficients(Box const&)>> coefficient_generators();

}  // namespace peers
