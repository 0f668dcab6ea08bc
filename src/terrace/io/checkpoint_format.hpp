#pragma once

// The bytes of a checkpoint, as docs/checkpoints.md gives them. All ranks call both functions.

#include <terrace/io/field_part.hpp>
#include <terrace/solvers/nonlinear/checkpoints.hpp>

namespace terrace::detail {

/// What a checkpoint must have in common with the solve that resumes from it.
struct CheckpointSubject {
  std::string problem;
  Shape points;
  int components;
  /// This rank's, without the components.
  ArrayBox box;
};

/// This rank's part of the iterate has the components of a point side by side.
struct CheckpointContents {
  SolveState state;
  std::vector<double> values;
};

void write_checkpoint(const Communicator& ranks, const std::filesystem::path& path,
                      const CheckpointSubject& subject, const CheckpointContents& contents);

CheckpointContents read_checkpoint(const Communicator& ranks, const std::filesystem::path& path,
                                   const CheckpointSubject& subject);

}  // namespace terrace::detail
