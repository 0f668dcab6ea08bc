#include <HYPRE_utilities.h>

#include <terrace/hypre/version.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {

std::string hypre_version() {
  HYPRE_Int major = 0, minor = 0, patch = 0;
  HYPRE_VersionNumber(&major, &minor, &patch, nullptr);
  return join_text(major, '.', minor, '.', patch);
}

}  // namespace terrace
