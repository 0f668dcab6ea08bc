#pragma once

#include <filesystem>
#include <terrace/kernels/grid/grid.hpp>
#include <terrace/kernels/profiling.hpp>
#include <terrace/solvers/nonlinear/checkpoints.hpp>

namespace terrace {

/// The same on all ranks.
struct CheckpointOptions {
  /// They may be the same file.
  std::optional<std::filesystem::path> write_to{}, resume_from{};
  /// Whichever comes first.
  std::optional<int> every_iterations{};
  std::optional<double> every_seconds = 600;
  /// The name and parameters of the problem. A checkpoint with other ones is refused.
  std::string problem{};
};

/// Keeps the latest checkpoint of a minimization in one file, which any number of ranks can read.
class CheckpointFile final : public Checkpoints {
 public:
  /// Both throw unless the file can be written, and remove what a killed run has left of a write.
  CheckpointFile(const Grid& grid, CheckpointOptions options);
  /// For flat vectors, whose entries must have the same order, rank after rank, in every run.
  CheckpointFile(Context context, CheckpointOptions options);

  std::optional<SolveState> restore(Vector<double>& x) override;
  bool is_due(int iteration) override;
  void save(const Vector<double>& x, const SolveState& state) override;

 private:
  Context context_;
  std::optional<Grid> grid_;
  CheckpointOptions options_;
  Stopwatch since_last_;
};

}  // namespace terrace
