#include <HYPRE_utilities.h>
#include <mpi.h>

#include <cstdlib>
#include <terrace/hypre/start.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {
namespace {

bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

void start_mpi() {
  require(!mpi_has_ended(), "hypre needs MPI, which has been finalized");
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  std::atexit([] {
    if (!mpi_has_ended()) MPI_Finalize();
  });
}

}  // namespace

void start_hypre() {
  start_mpi();
  // It does nothing the second time. Its state on CPUs is one small block, which needs no ending.
  HYPRE_Init();
}

}  // namespace terrace
