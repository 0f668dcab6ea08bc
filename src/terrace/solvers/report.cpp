#include <terrace/solvers/report.hpp>

namespace terrace {

const char* to_string(Status status) {
  constexpr const char* kNames[] = {"converged", "max_iterations", "rounding_limit", "stalled",
                                    "diverged",  "non_finite",     "interrupted",    "unbounded"};
  return kNames[static_cast<int>(status)];
}

}  // namespace terrace
