#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/ranks/mpi.hpp>
#include <thread>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "launch.hpp"
#include "launcher.hpp"

namespace terrace::app {
namespace {

constexpr int kMostCores = 1024;

// 1 for each core that this rank may run on.
std::vector<int> allowed_cores() {
  std::vector<int> allowed(kMostCores);
#ifdef _OPENMP
  // An OpenMP that binds has already narrowed this thread's mask to the first of its places.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cores(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) allowed[core % kMostCores] = 1;
  }
#endif
#ifdef __linux__
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof(mask), &mask);
  for (int core = 0; core < kMostCores; ++core) allowed[core] |= CPU_ISSET(core, &mask) ? 1 : 0;
#else
  std::fill_n(allowed.begin(), std::min<int>(kMostCores, std::thread::hardware_concurrency()), 1);
#endif
  return allowed;
}

std::optional<int> divide_cores() {
  const std::vector<int> allowed = allowed_cores();
  std::vector<int> users(kMostCores);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Allreduce(allowed.data(), users.data(), kMostCores, MPI_INT, MPI_SUM, node);
  MPI_Comm_free(&node);
  int cores = 0;
  int most_users = 0;
  for (int core = 0; core < kMostCores; ++core) {
    cores += allowed[core];
    most_users = std::max(most_users, allowed[core] * users[core]);
  }
  if (most_users <= 1) return std::nullopt;
  return std::max(1, cores / most_users);
}

}  // namespace

Launch::Launch() {
  if (!launched_rank() || launched_ranks() == 1) return;
  // Terrace uses no shared file pointers. This provider of Open MPI's makes a file beside each one
  // that is opened, and overruns a buffer on a long path.
  setenv("OMPI_MCA_sharedfp", "^lockedfile", /*overwrite=*/0);
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  mpi_ = {this, [](void* /*launch*/) { MPI_Finalize(); }};
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  if (size == 1) rank_ = static_cast<int>(launched_rank().value_or(0));
  shared_cores_ = divide_cores();
}

Communicator Launch::ranks(const RankOptions& options) const {
  if (!mpi_) return {};
  Communicator world = from_mpi(MPI_COMM_WORLD, options);
  require(!world.is_alone() || (is_first() && !launched_ranks()),
          "several ranks were launched, but MPI does not connect them; use a launcher that suits ",
          mpi_library());
  return world;
}

std::string mpi_library() {
  std::vector<char> text(MPI_MAX_LIBRARY_VERSION_STRING);
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name = text.data();
  std::replace(name.begin(), name.end(), '\t', ' ');
  return name.substr(0, name.find_first_of(",\n"));
}

}  // namespace terrace::app
