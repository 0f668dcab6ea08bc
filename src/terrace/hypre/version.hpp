#pragma once

#include <string>

namespace terrace {

/// Of the hypre that is linked, such as "2.26.0". It starts neither hypre nor MPI.
std::string hypre_version();

}  // namespace terrace
