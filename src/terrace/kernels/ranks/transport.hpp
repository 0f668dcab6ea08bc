#pragma once

#include <optional>
#include <string>
#include <terrace/kernels/ranks/communicator.hpp>

namespace terrace::detail {

struct Message {
  int rank;
  void* data;
  std::size_t bytes;
};

/// What a Communicator needs from MPI, which keeps it out of every other file.
class Transport {
 public:
  struct Place {
    int rank, size, size_on_node;
  };

  virtual ~Transport() = default;

  virtual Place place() const = 0;
  virtual bool reads_device_memory() const = 0;

  /// Starts messages, which match in the order of posting. `memory` is kept until they have ended.
  virtual void post(const std::vector<Message>& sends, const std::vector<Message>& receives,
                    std::shared_ptr<void> memory) = 0;

  // These two return false if another rank has failed. `recover` must then follow.
  virtual bool wait() = 0;
  virtual bool reduce(Reduction reduction, double* values, int count) = 0;

  // These two block, so they must directly follow a reduction.
  /// `starts` has an entry for each rank, and then the total.
  virtual void gather(const void* own, void* all, const std::vector<int>& starts) = 0;
  /// From the bytes that this rank has for others, those that they have for it.
  virtual std::map<int, std::size_t> announce(const std::map<int, std::size_t>& sizes) = 0;

  /// Brings all ranks here and ends the communication in flight. Those that have failed give their
  /// message. Returns that of the lowest, with its number.
  virtual std::string recover(const std::optional<std::string>& own_failure) = 0;
};

}  // namespace terrace::detail
