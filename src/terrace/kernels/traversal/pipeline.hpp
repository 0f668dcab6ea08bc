#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/layout.hpp>
#include <type_traits>
#include <vector>

namespace terrace::detail {

inline constexpr int kMaxSums = 16;
inline constexpr int kCacheLine = 64;

/// Memory that a later tile will need: one cache line at `address + n * entry_bytes` for the chunk
/// that starts at entry n.
struct Prefetch {
  std::uintptr_t address = 0;
  int entry_bytes = 0;
};

/// Half-open ranges of planes, rows and columns.
struct Tile {
  int begin[3];
  int end[3];
  Prefetch prefetch{};
};

/// One kernel, with its type erased. It may touch points at most one plane and one row away.
struct Stage {
  const char* label;
  void (*run)(const void* kernel, const Tile& tile, double* partial);
  const void* kernel;
  int width;
  Reduction reduction = Reduction::sum;
  int result_count = 0;
  double* results = nullptr;
  bool can_prefetch = false;
  Prefetch prefetch{};
};

/// Runs CPU kernels on the threads. Inside a Batch it collects kernels on one grid and runs them as
/// a wavefront, each one plane behind the last, so that data is read from memory once.
class Pipeline {
 public:
  explicit Pipeline(int threads);

  template <class Kernel>
  void submit(const Context& context, const Layout& layout, Stage stage, const Kernel& kernel) {
    make_room(context, layout);
    ++submitted_;
    if constexpr (std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= sizeof(KernelCopy)) {
      if (open_batches_ > 0) {
        stage.kernel = new (&copies_[stages_.size()]) Kernel(kernel);
        stages_.push_back(stage);
        return;
      }
    }
    stage.kernel = &kernel;
    stages_.push_back(stage);
    flush(context);
  }

  /// Says that the last kernel streams through a field on its grid.
  void note_stream(const void* data, int entry_bytes);

  void flush(const Context& context);
  void discard();
  /// Drops the held kernels that came after `submitted()` returned `mark`.
  void discard_since(long mark);
  long submitted() const { return submitted_; }
  void open_batch() { ++open_batches_; }
  void close_batch(const Context& context);

 private:
  struct alignas(64) KernelCopy {
    std::byte bytes[1024];
  };
  struct alignas(64) Partial {
    double values[kMaxSums];
  };

  struct Stream {
    Prefetch field;
    int first_stage;
  };

  void assign_prefetches(int first, int count);
  int planes_per_tile() const;
  int bands() const;
  void make_room(const Context& context, const Layout& layout);
  void run_stage(int stage, int task, Tile tile);
  void run_share(int stage, int task, int tasks);
  void run_wavefront(int first, int count, int task, int low, int high, int narrowing);
  void run_group(const Context& context, int first, int count, int tasks);
  void collect_results(const Context& context, int tasks);

  int threads_;
  int open_batches_ = 0;
  long submitted_ = 0;
  Layout layout_;
  std::vector<Stage> stages_;
  std::vector<Stream> streams_;
  std::vector<KernelCopy> copies_;
  std::vector<Partial> partials_;
};

/// The value that leaves a reduction unchanged.
KOKKOS_INLINE_FUNCTION constexpr double neutral(Reduction reduction) {
  return reduction == Reduction::sum ? 0.0 : -1.7976931348623157e308;
}

/// A maximum keeps a NaN, as a sum does.
KOKKOS_INLINE_FUNCTION constexpr double merge(Reduction reduction, double a, double b) {
  if (reduction == Reduction::sum) return a + b;
  return b > a || b != b ? b : a;
}

}  // namespace terrace::detail
