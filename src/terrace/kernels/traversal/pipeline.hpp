#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/layout.hpp>
#include <terrace/kernels/traversal/tile.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace terrace::detail {

inline constexpr int kMaxSums = 16;
inline constexpr int kCacheLine = 64;

/// The components of a Vector, from its first owned entry.
struct RawField {
  void* data;
  int entry_bytes;
  int components;
  Index component_stride;
};

/// Fills the ghosts of a field in two halves, between which kernels may work on its interior.
class GhostSource {
 public:
  virtual ~GhostSource() = default;
  virtual void start(const RawField& field) = 0;
  virtual void finish(const RawField& field) = 0;
};

struct GhostUpdate {
  GhostSource* source = nullptr;  ///< none if null
  RawField field{};

  void start() const { source->start(field); }
  void finish() const { source->finish(field); }
};

/// One kernel, with its type erased. It may touch points at most one plane and one row away.
struct Stage {
  const char* label;
  void (*run)(const void* kernel, const Tile& tile, double* partial);
  const void* kernel;
  int width;
  int column_step;
  Reduction reduction = Reduction::sum;
  int result_count = 0;
  double* results = nullptr;
  bool can_prefetch = false;
  Prefetch prefetch{};
  GhostUpdate ghosts{};  ///< that it reads
  Region interior{};     ///< what it can do before any of its pass's ghosts have come
};

/// Runs CPU kernels on the threads. Inside a Batch it collects kernels on one grid and runs them as
/// a wavefront, each one plane behind the last, so that data is read from memory once.
/// The wavefront keeps away from other ranks' points, and the shell that it leaves follows a kernel
/// at a time, with the exchanges in between.
class Pipeline {
 public:
  explicit Pipeline(int threads);

  template <class Kernel>
  void submit(const Context& context, const Layout& layout, Stage stage, const Kernel& kernel) {
    make_room(context, layout);
    ++submitted_;
    stage.ghosts = take_ghost_update();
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

  /// Says that the next kernel reads ghosts, at most one plane and one row deep. Outside a Batch
  /// they are filled at once.
  void update_ghosts(const Context& context, const GhostUpdate& update);
  GhostUpdate take_ghost_update() { return std::exchange(next_ghosts_, {}); }

  void flush(const Context& context);
  void discard();
  /// Drops the held kernels that came after `submitted()` returned `mark`.
  void discard_since(long mark);
  long submitted() const { return submitted_; }
  void open_batch() { ++open_batches_; }
  /// Returns whether it was the outermost.
  bool close_batch() { return --open_batches_ == 0; }
  bool is_batching() const { return open_batches_ > 0; }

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
  void run_held(const Context& context);
  void run_tile(int stage, int task, const Region& region);
  void run_stage(int stage, int task, const Region& region);
  Region all_of(int stage) const;
  void run_share(int stage, int task, int tasks);
  void run_wavefront(int first, int count, int task, int low, int high, int narrowing);
  void run_group(const Context& context, int first, int count, int tasks);
  void run_interior(const Context& context, int first, int count, int tasks);
  void run_shell(const Context& context, int stage, int tasks, const Region& outer,
                 const Region& inner);
  void collect_results(int tasks);

  int threads_;
  int open_batches_ = 0;
  long submitted_ = 0;
  Layout layout_;
  GhostUpdate next_ghosts_;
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
