#pragma once

#include <functional>
#include <string>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/ranks/communicator.hpp>

namespace terrace {

/// Throws on all ranks unless `describe()` returns the same text on each. Ranks that differ would
/// take different paths, and wait for each other for ever.
template <class Describe>
void require_same_on_ranks(const Communicator& ranks, const char* what, const Describe& describe) {
  if (ranks.is_alone()) return;
  const auto digest =
      static_cast<double>(static_cast<unsigned>(std::hash<std::string>{}(describe())));
  double extremes[] = {digest, -digest};
  ranks.reduce(Reduction::maximum, extremes, 2);
  require(extremes[0] == -extremes[1], "all ranks must give the same ", what);
}

}  // namespace terrace
