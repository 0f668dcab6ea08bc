#include <algorithm>
#include <climits>
#include <cmath>
#include <exception>
#include <numeric>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/profiling.hpp>
#include <terrace/kernels/ranks/communicator.hpp>
#include <terrace/kernels/ranks/transport.hpp>

namespace terrace {
namespace {

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is no std::exception was thrown";
  }
}

}  // namespace

struct Communicator::State {
  std::unique_ptr<detail::Transport> transport{};
  RankOptions options{};
  detail::Transport::Place place{0, 1, 1};
  Traffic traffic{};
  /// The last exception that all ranks know of.
  std::exception_ptr shared_failure{};
  std::vector<double> with_flags{};
};

Communicator::Communicator() : state_(std::make_shared<State>()) {}

Communicator::Communicator(std::unique_ptr<detail::Transport> transport, const RankOptions& options)
    : Communicator() {
  state_->place = transport->place();
  state_->transport = std::move(transport);
  state_->options = options;
}

int Communicator::rank() const { return state_->place.rank; }
int Communicator::size() const { return state_->place.size; }
int Communicator::size_on_node() const { return state_->place.size_on_node; }
const RankOptions& Communicator::options() const { return state_->options; }
Traffic& Communicator::traffic() const { return state_->traffic; }
detail::Transport* Communicator::transport() const { return state_->transport.get(); }

void Communicator::reduce(Reduction reduction, double* values, int count) const {
  ++traffic().reductions;
  if (is_alone() || count == 0) return;
  const ProfileRegion region("terrace::reduction");
  const Stopwatch watch;
  if (reduction == Reduction::sum) {
    fail_unless(transport()->reduce(reduction, values, count));
  } else {
    // MPI leaves a maximum of NaN undefined, so a flag for each value travels behind them.
    std::vector<double>& all = state_->with_flags;
    all.resize(std::size_t{2} * count);
    for (int n = 0; n < count; ++n) {
      all[n] = std::isnan(values[n]) ? 0 : values[n];
      all[count + n] = std::isnan(values[n]) ? 1 : 0;
    }
    fail_unless(transport()->reduce(reduction, all.data(), 2 * count));
    for (int n = 0; n < count; ++n) values[n] = all[count + n] > 0 ? NAN : all[n];
  }
  traffic().reduction_seconds += watch.seconds();
}

double Communicator::sum(double value) const {
  if (!is_alone()) reduce(Reduction::sum, &value, 1);
  return value;
}

double Communicator::maximum(double value) const {
  if (!is_alone()) reduce(Reduction::maximum, &value, 1);
  return value;
}

bool Communicator::any(bool condition) const { return sum(condition ? 1 : 0) > 0; }

void Communicator::agree() const { sum(0); }

void Communicator::wait_for_messages() const {
  if (!is_alone()) fail_unless(transport()->wait());
}

std::vector<std::byte> Communicator::gather_bytes(const void* own, std::size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(own);
  if (is_alone()) return {first, first + bytes};
  std::vector<double> sizes(size());
  sizes[rank()] = static_cast<double>(bytes);
  reduce(Reduction::sum, sizes.data(), size());
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  require(total <= INT_MAX, "cannot gather ", total, " bytes on every rank");
  std::vector<int> starts(sizes.size() + 1);
  for (int n = 0; n < size(); ++n) starts[n + 1] = starts[n] + static_cast<int>(sizes[n]);
  std::vector<std::byte> all(starts.back());
  agree();
  const Stopwatch watch;
  transport()->gather(own, all.data(), starts);
  traffic().reduction_seconds += watch.seconds();
  return all;
}

Parcels<std::byte> Communicator::deliver_bytes(Parcels<std::byte> outgoing) const {
  std::map<int, std::size_t> sizes;
  for (const auto& [to, parcel] : outgoing) {
    require(to >= 0 && to < size(), "there is no rank ", to, " among ", size());
    if (to != rank()) sizes[to] = parcel.size();
  }
  if (is_alone()) return outgoing;
  agree();
  const Stopwatch watch;
  const std::map<int, std::size_t> expected = transport()->announce(sizes);
  const auto boxes = std::make_shared<std::pair<Parcels<std::byte>, Parcels<std::byte>>>();
  Parcels<std::byte>& sent = boxes->first = std::move(outgoing);
  Parcels<std::byte>& incoming = boxes->second;
  incoming.insert(sent.extract(rank()));
  std::vector<detail::Message> sends, receives;
  for (auto& [to, parcel] : sent) {
    sends.push_back({to, parcel.data(), parcel.size()});
    ++traffic().messages;
    traffic().bytes += static_cast<long>(parcel.size());
  }
  for (const auto& [from, bytes] : expected) {
    incoming[from].resize(bytes);
    receives.push_back({from, incoming[from].data(), bytes});
  }
  transport()->post(sends, receives, boxes);
  wait_for_messages();
  ++traffic().exchanges;
  traffic().halo_seconds += watch.seconds();
  return std::move(incoming);
}

void Communicator::share_failure() const {
  const std::exception_ptr failure = std::current_exception();
  if (is_alone() || failure == state_->shared_failure) return;
  state_->shared_failure = failure;
  transport()->recover(message_of(failure));
}

void Communicator::fail_unless(bool has_completed) const {
  if (has_completed) return;
  state_->shared_failure = std::make_exception_ptr(Error(transport()->recover(std::nullopt)));
  std::rethrow_exception(state_->shared_failure);
}

}  // namespace terrace
