#pragma once

#include <memory>
#include <terrace/kernels/portability.hpp>

namespace terrace {

namespace detail {
class Pipeline;
}

/// How kernels visit their points. The arithmetic is the same in both.
enum class Traversal {
  rows,    ///< Vectorized rows, several kernels to a pass. CPUs only.
  points,  ///< A thread per point.
};

enum class Reduction { sum, maximum };

/// Where Terrace runs. Copies share one state, which one host thread may use at a time.
class Context {
 public:
  /// Uses Kokkos's default instance. Kokkos must be initialized, and outlive every Terrace object.
  Context();
  explicit Context(const ExecutionSpace& space,
                   Traversal traversal = kRunsOnHost ? Traversal::rows : Traversal::points);

  const ExecutionSpace& space() const;
  Traversal traversal() const;

  /// Waits for all the work launched so far.
  void fence() const;

  /// Launches the kernels that an open Batch has held back.
  void flush() const;

  /// Turns this process's partial results into global ones. Every sum and maximum in Terrace
  /// passes through here; one process holds all the data, so they are only counted.
  void combine(Reduction reduction, double* values, int count) const;
  long reductions() const;

  detail::Pipeline& pipeline() const;

  bool operator==(const Context& other) const { return state_ == other.state_; }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// For drivers, not applications. While one is alive, CPU kernels on the same grid are held back
/// and then run in a single pass over memory, with unchanged results. Their vectors must live until
/// then.
class Batch {
 public:
  explicit Batch(const Context& context);
  ~Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

 private:
  Context context_;
  int exceptions_at_start_;
  long kernels_at_start_;
};

}  // namespace terrace
