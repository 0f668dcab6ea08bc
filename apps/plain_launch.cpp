// For builds without MPI.

#include <terrace/kernels/error.hpp>

#include "launch.hpp"
#include "launcher.hpp"

namespace terrace::app {

Launch::Launch() : rank_(static_cast<int>(launched_rank().value_or(0))) {}

Communicator Launch::ranks(const RankOptions& /*options*/) const {
  require(is_first() && launched_ranks().value_or(1) == 1,
          "this terrace was built without MPI, so it cannot run on several ranks; "
          "configure with -DTERRACE_ENABLE_MPI=ON");
  return {};
}

std::string mpi_library() { return "none"; }

}  // namespace terrace::app
