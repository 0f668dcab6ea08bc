#pragma once

// The one header that needs MPI. Terrace must have been built with TERRACE_ENABLE_MPI.

#include <mpi.h>

#include <terrace/kernels/ranks/communicator.hpp>

namespace terrace {

/// Duplicates an application's communicator, so Terrace's messages never meet the application's.
/// Terrace calls MPI only from the thread that calls Terrace: MPI_THREAD_FUNNELED suffices.
Communicator from_mpi(MPI_Comm communicator, const RankOptions& options = {});

/// Another duplicate, for MPI-IO and for other libraries. MPI_COMM_SELF for a process alone.
MPI_Comm to_mpi(const Communicator& communicator);

}  // namespace terrace
