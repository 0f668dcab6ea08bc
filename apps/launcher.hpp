#pragma once

// What a launcher tells its processes through their environment.

#include <cstdlib>
#include <initializer_list>
#include <optional>

namespace terrace::app {

inline std::optional<long> first_setting(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* text = std::getenv(name)) return std::strtol(text, nullptr, 10);
  }
  return std::nullopt;
}

// Slurm comes last: under mpirun in a batch job, its numbers are those of mpirun's daemons.

inline std::optional<long> launched_ranks() {
  return first_setting({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

inline std::optional<long> launched_rank() {
  if (const auto rank = first_setting({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID",
                                       "PALS_RANKID", "ALPS_APP_PE"})) {
    return rank;
  }
  // A batch script has a SLURM_PROCID too, but is no step.
  return launched_ranks() ? first_setting({"SLURM_PROCID"}) : std::nullopt;
}

}  // namespace terrace::app
