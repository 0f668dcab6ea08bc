#include <algorithm>
#include <terrace/kernels/allocate.hpp>
#include <terrace/kernels/ranks/exchange.hpp>
#include <utility>

namespace terrace::detail {
namespace {

using DeviceBytes = Kokkos::View<char*, MemorySpace, Kokkos::MemoryUnmanaged>;
using HostBytes = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

std::vector<Peer> without_idle(std::vector<Peer> peers) {
  const auto is_idle = [](const Peer& peer) { return peer.count == 0; };
  peers.erase(std::remove_if(peers.begin(), peers.end(), is_idle), peers.end());
  return peers;
}

std::size_t total(const std::vector<Peer>& peers) {
  std::size_t count = 0;
  for (const Peer& peer : peers) count += peer.count;
  return count;
}

// Lists the messages of other ranks, and returns this rank's own part of the buffer.
Message address(const std::vector<Peer>& peers, int own_rank, char* buffer, std::size_t entry_bytes,
                std::vector<Message>& messages) {
  Message own{own_rank, nullptr, 0};
  messages.clear();
  for (const Peer& peer : peers) {
    const Message message{peer.rank, buffer, peer.count * entry_bytes};
    (peer.rank == own_rank ? own : messages.emplace_back()) = message;
    buffer += message.bytes;
  }
  return own;
}

}  // namespace

struct Exchange::Buffers {
  std::size_t entry_bytes;
  DeviceArray<char> out, in;
  Kokkos::View<char*, StagingSpace> staged_out{}, staged_in{};
};

Exchange::Exchange(Context context, std::vector<Peer> sends, std::vector<Peer> receives)
    : context_(std::move(context)),
      sends_(without_idle(std::move(sends))),
      receives_(without_idle(std::move(receives))) {
  const Communicator& ranks = context_.ranks();
  is_staged_ = !ranks.is_alone() &&
               ranks.options().stage_on_host.value_or(!ranks.transport()->reads_device_memory());
}

void Exchange::reserve(std::size_t entry_bytes) {
  if (is_empty() || (buffers_ && buffers_->entry_bytes >= entry_bytes)) return;
  const std::size_t out = total(sends_) * entry_bytes;
  const std::size_t in = total(receives_) * entry_bytes;
  Buffers buffers{entry_bytes, allocate<char>(context_, static_cast<Index>(out), "messages"),
                  allocate<char>(context_, static_cast<Index>(in), "messages")};
  if (is_staged_) {
    const auto staging =
        Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("terrace::staging"));
    buffers.staged_out = decltype(buffers.staged_out)(staging, out);
    buffers.staged_in = decltype(buffers.staged_in)(staging, in);
  }
  buffers_ = std::make_shared<Buffers>(std::move(buffers));
}

void* Exchange::outbox(std::size_t entry_bytes) {
  reserve(entry_bytes);
  return buffers_->out.data();
}

void Exchange::send(std::size_t entry_bytes) {
  const Communicator& ranks = context_.ranks();
  const ExecutionSpace& space = context_.space();
  Buffers& buffers = *buffers_;
  entry_bytes_ = entry_bytes;
  char* out = is_staged_ ? buffers.staged_out.data() : buffers.out.data();
  char* in = is_staged_ ? buffers.staged_in.data() : buffers.in.data();
  const Message from_self = address(sends_, ranks.rank(), out, entry_bytes, outgoing_);
  const Message to_self = address(receives_, ranks.rank(), in, entry_bytes, incoming_);
  if (is_staged_) {
    const std::size_t bytes = total(sends_) * entry_bytes;
    Kokkos::deep_copy(space, HostBytes(out, bytes), DeviceBytes(buffers.out.data(), bytes));
  }
  const bool has_others = !outgoing_.empty() || !incoming_.empty();
  if (has_others || is_staged_) space.fence();
  if (has_others) {
    ranks.transport()->post(outgoing_, incoming_, buffers_);
    Traffic& traffic = ranks.traffic();
    ++traffic.exchanges;
    traffic.messages += static_cast<long>(outgoing_.size());
    for (const Message& message : outgoing_) traffic.bytes += static_cast<long>(message.bytes);
  }
  const DeviceBytes from(static_cast<char*>(from_self.data), from_self.bytes);
  const DeviceBytes to(static_cast<char*>(to_self.data), to_self.bytes);
  if (kRunsOnHost || is_staged_) {
    std::copy_n(from.data(), from.size(), to.data());
  } else if (from.size() > 0) {
    Kokkos::deep_copy(space, to, from);
  }
}

const void* Exchange::receive() {
  if (!outgoing_.empty() || !incoming_.empty()) context_.ranks().wait_for_messages();
  if (is_staged_) {
    const std::size_t bytes = total(receives_) * entry_bytes_;
    Kokkos::deep_copy(context_.space(), DeviceBytes(buffers_->in.data(), bytes),
                      HostBytes(buffers_->staged_in.data(), bytes));
  }
  return buffers_->in.data();
}

}  // namespace terrace::detail
