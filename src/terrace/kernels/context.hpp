#pragma once

#include <memory>
#include <terrace/kernels/portability.hpp>
#include <terrace/kernels/ranks/communicator.hpp>

namespace terrace {

namespace detail {
class Pipeline;
}

/// How kernels visit their points. The arithmetic is the same in both.
enum class Traversal {
  rows,    ///< Vectorized rows, several kernels to a pass. CPUs only.
  points,  ///< A thread per point.
};

inline constexpr Traversal kUsualTraversal = kRunsOnHost ? Traversal::rows : Traversal::points;

/// Where Terrace runs. Copies share one state, which one host thread may use at a time.
class Context {
 public:
  /// Uses Kokkos's default instance. Kokkos must be initialized, and outlive every Terrace object.
  Context();
  explicit Context(const ExecutionSpace& space, Traversal traversal = kUsualTraversal);
  /// Grids, vectors and matrices are then spread over the ranks, and sums are taken over them all.
  explicit Context(const Communicator& ranks);
  Context(const Communicator& ranks, const ExecutionSpace& space,
          Traversal traversal = kUsualTraversal);

  const ExecutionSpace& space() const;
  Traversal traversal() const;
  const Communicator& ranks() const;

  /// The same execution space for data that concerns this rank alone.
  Context local() const;

  /// Waits for all the work launched so far.
  void fence() const;

  /// Launches the kernels that an open Batch has held back.
  void flush() const;

  /// Notes that a kernel leaves this rank's partial results in `values`.
  void combine_later(Reduction reduction, double* values, int count) const;
  /// Flushes, and makes all such results global. The sums share one reduction, as do the maxima.
  void settle() const;
  long reductions() const { return ranks().traffic().reductions; }

  /// `sums()` returns an array or a vector of sums that it has taken, such as dot products, and
  /// must decide nothing from them. They share one reduction.
  template <class TakeSums>
  auto in_one_reduction(const TakeSums& sums) const {
    auto values = [&] {
      const PartialSums partial(*this);
      return sums();
    }();
    combine_later(Reduction::sum, values.data(), static_cast<int>(values.size()));
    settle();
    return values;
  }

  detail::Pipeline& pipeline() const;

  bool operator==(const Context& other) const { return state_ == other.state_; }

 private:
  friend class Batch;

  class PartialSums {
   public:
    explicit PartialSums(const Context& context);
    ~PartialSums();
    PartialSums(const PartialSums&) = delete;
    PartialSums& operator=(const PartialSums&) = delete;

   private:
    const Context& context_;
  };

  struct State;
  std::shared_ptr<State> state_;
};

/// For drivers, not applications. While one is alive, CPU kernels on the same grid are held back
/// and then run in a single pass over memory, with unchanged results. Their vectors must live until
/// then.
class Batch {
 public:
  explicit Batch(const Context& context, bool is_wanted = true);
  /// Throws if another rank has failed.
  ~Batch() noexcept(false);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

 private:
  Context context_;
  bool is_open_;
  int exceptions_at_start_;
  long kernels_at_start_;
};

}  // namespace terrace
