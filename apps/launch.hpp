#pragma once

// How this process was started: alone, or as one of the ranks of mpirun or srun.

#include <memory>
#include <optional>
#include <string>
#include <terrace/kernels/ranks/communicator.hpp>

namespace terrace::app {

/// Runs MPI if a launcher has started several ranks. One rank does without, since MPI takes longer
/// to start than a small solve.
class Launch {
 public:
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  /// Whether this is the rank that prints.
  bool is_first() const { return rank_ == 0; }

  /// Throws if the ranks that were launched cannot reach one another.
  Communicator ranks(const RankOptions& options) const;

  /// This rank's part of the cores that it may run on, if other ranks may run on them too.
  std::optional<int> shared_cores() const { return shared_cores_; }

 private:
  int rank_ = 0;
  /// Set while MPI runs, which it ends.
  std::shared_ptr<void> mpi_;
  std::optional<int> shared_cores_;
};

/// Its name and version, or "none".
std::string mpi_library();

}  // namespace terrace::app
