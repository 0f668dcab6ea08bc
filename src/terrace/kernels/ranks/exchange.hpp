#pragma once

#include <memory>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/profiling.hpp>
#include <terrace/kernels/ranks/transport.hpp>
#include <vector>

namespace terrace::detail {

/// A rank, this one included, and the number of entries that go to it or come from it.
struct Peer {
  int rank;
  Index count;
};

/// A fixed pattern of messages, with its buffers where kernels run. Each buffer holds the entries
/// of the peers in the order given. An entry may have any size, which is the same on all ranks.
class Exchange {
 public:
  Exchange(Context context, std::vector<Peer> sends, std::vector<Peer> receives);

  bool is_empty() const { return sends_.empty() && receives_.empty(); }

  /// `pack(void* buffer)` launches the kernel that writes the outgoing entries.
  template <class Pack>
  void start(std::size_t entry_bytes, const Pack& pack) {
    if (is_empty()) return;
    const Booking booking(context_);
    pack(outbox(entry_bytes));
    send(entry_bytes);
  }

  /// `unpack(const void* buffer)` launches the kernel that reads the incoming ones. They stay there
  /// until the next `start`.
  template <class Unpack>
  void finish(const Unpack& unpack) {
    if (is_empty()) return;
    const Booking booking(context_);
    unpack(receive());
  }

  /// Makes the buffers large enough now, rather than on first use.
  void reserve(std::size_t entry_bytes);

 private:
  class Booking {
   public:
    explicit Booking(const Context& context) : context_(context) {}
    ~Booking() { context_.ranks().traffic().halo_seconds += watch_.seconds(); }
    Booking(const Booking&) = delete;
    Booking& operator=(const Booking&) = delete;

   private:
    const Context& context_;
    ProfileRegion region_{"terrace::halo"};
    Stopwatch watch_;
  };

  struct Buffers;

  void* outbox(std::size_t entry_bytes);
  void send(std::size_t entry_bytes);
  const void* receive();

  Context context_;
  std::vector<Peer> sends_, receives_;
  bool is_staged_ = false;
  std::size_t entry_bytes_ = 0;
  /// Shared with the transport, since an exception may end this while messages are in flight.
  std::shared_ptr<Buffers> buffers_;
  std::vector<Message> outgoing_, incoming_;
};

}  // namespace terrace::detail
