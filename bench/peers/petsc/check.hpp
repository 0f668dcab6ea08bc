// PETSc's error codes as exceptions.
#pragma once

#include <petscsys.h>

#include <stdexcept>

namespace peers {

/// Not for callbacks: an exception must not cross PETSc's C frames, so they use PetscCall.
inline void check(PetscErrorCode code) {
  if (code != 0) {
    throw std::runtime_error("PETSc failed; see its trace above");
  }
}

}  // namespace peers
