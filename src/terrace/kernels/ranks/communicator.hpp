#pragma once

#include <cstddef>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <terrace/kernels/layout.hpp>
#include <terrace/kernels/ranks/traffic.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace terrace {

namespace detail {
class Transport;
}

enum class Reduction { sum, maximum };

/// The same on all ranks.
struct RankOptions {
  /// Whether messages pass through host memory. Unless it is set, they do where MPI does not say
  /// that it can read the GPU's.
  std::optional<bool> stage_on_host{};
  /// A coarse level with fewer unknowns per rank moves onto fewer ranks.
  Index least_unknowns = 12000;
  /// How long a rank that has failed waits for the others to hear of it. They cannot while they are
  /// blocked in the application's own MPI calls, so it then prints its message and aborts the job.
  double failure_seconds = 120;
};

/// Host arrays by the rank that they go to, or came from.
template <class T>
using Parcels = std::map<int, std::vector<T>>;

/// The ranks that share a problem; `from_mpi` in mpi.hpp makes one. Copies share one state. All
/// ranks must make the same calls in the same order, whether or not they hold any data.
class Communicator {
 public:
  /// This process alone, without MPI.
  Communicator();
  Communicator(std::unique_ptr<detail::Transport> transport, const RankOptions& options);

  int rank() const;
  int size() const;
  bool is_alone() const { return size() == 1; }
  /// The ranks that share this one's host memory, itself included.
  int size_on_node() const;
  const RankOptions& options() const;

  /// In place. A maximum keeps a NaN.
  void reduce(Reduction reduction, double* values, int count) const;
  double sum(double value) const;
  double maximum(double value) const;
  bool any(bool condition) const;

  /// The arrays of all ranks, one after another.
  template <class T>
  std::vector<T> gather_all(const std::vector<T>& own) const {
    return from_bytes<T>(gather_bytes(own.data(), own.size() * sizeof(T)));
  }

  /// Sends each parcel to its rank, which need not expect it. Empty ones are dropped.
  template <class T>
  Parcels<T> deliver(const Parcels<T>& outgoing) const {
    static_assert(std::is_trivially_copyable_v<T>);
    Parcels<std::byte> packed;
    for (const auto& [to, parcel] : outgoing) {
      const auto* first = reinterpret_cast<const std::byte*>(parcel.data());
      if (!parcel.empty()) packed[to].assign(first, first + parcel.size() * sizeof(T));
    }
    Parcels<T> incoming;
    for (auto& [from, bytes] : deliver_bytes(std::move(packed))) {
      incoming[from] = from_bytes<T>(std::exchange(bytes, {}));
    }
    return incoming;
  }

  /// Runs `work` on every rank. If it throws on any, this throws on all: the same exception where
  /// it was raised, and elsewhere an Error with its message. The ranks can go on afterwards.
  ///
  /// A rank hears of a failure at its next communication, even one that comes before this call. To
  /// catch the exception and go on, call `agree` ahead of the `try`.
  template <class Work>
  auto together(const Work& work) const {
    try {
      if constexpr (std::is_void_v<decltype(work())>) {
        work();
        agree();
      } else {
        auto result = work();
        agree();
        return result;
      }
    } catch (...) {
      share_failure();
      throw;
    }
  }

  /// Returns once all ranks are here, or throws if one has failed. A blocking MPI call is safe
  /// directly after it.
  void agree() const;

  /// Since construction, on this rank.
  Traffic& traffic() const;

  /// Null without MPI.
  detail::Transport* transport() const;
  /// Waits for the messages that the transport has been given.
  void wait_for_messages() const;

 private:
  template <class T>
  static std::vector<T> from_bytes(const std::vector<std::byte>& bytes) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
    return values;
  }

  std::vector<std::byte> gather_bytes(const void* own, std::size_t bytes) const;
  Parcels<std::byte> deliver_bytes(Parcels<std::byte> outgoing) const;
  void share_failure() const;
  void fail_unless(bool has_completed) const;

  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace terrace
