// PETSc may be started again and again while MPI, which it did not start, stays up.
#pragma once

#include <petscsys.h>

#include <string>

#include "petsc/check.hpp"

namespace peers {

/// Must outlive every PETSc object.
class PetscSession {
 public:
  /// `options` has the syntax of PETSc's command line. PETSC_OPTIONS overrides it, for trying
  /// others.
  explicit PetscSession(std::string const& options) {
    check(PetscOptionsInsertString(nullptr, options.c_str()));
    check(PetscInitializeNoArguments());
  }
  PetscSession(PetscSession const&) = delete;
  PetscSession& operator=(PetscSession const&) = delete;
  ~PetscSession() { PetscFinalize(); }
};

}  // namespace peers
