#include "common/memory.hpp"

#include <malloc.h>
#include <mpi.h>

#include <fstream>
#include <string>

namespace peers {

void reset_peak_memory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
}

// Not from getrusage, which also remembers the peak at the end of each thread.
double peak_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kilobytes = 0;
  status >> kilobytes;
  MPI_Allreduce(MPI_IN_PLACE, &kilobytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return 1024 * kilobytes;
}

}  // namespace peers
