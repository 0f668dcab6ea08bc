#pragma once

// Threads for reading files, which may happen before Kokkos is initialized. They are OpenMP's, as
// others would inherit the one core that OpenMP binds the caller to. Without OpenMP there is one.

#include <functional>

namespace terrace::detail {

/// As many as there are, but no more than `pieces` of work can keep busy.
int host_threads(double pieces);

/// Runs `work(n)` for each n below `count`, side by side. Rethrows the exception of the least n.
void for_each_part(int count, const std::function<void(int)>& work);

/// A thread's way through a stream of pieces, with buffers of its own.
class StreamWorker {
 public:
  virtual ~StreamWorker() = default;

  /// Takes the next piece, or returns false at the end. One thread at a time.
  virtual bool fetch() = 0;
  /// Side by side with the other threads.
  virtual void process() = 0;
  /// One thread at a time, in the order of the pieces.
  virtual void deliver() = 0;
};

/// The first exception in the order of the pieces ends the stream, and is rethrown.
void run_stream(int workers, const std::function<StreamWorker&(int)>& worker);

}  // namespace terrace::detail
