#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/portability.hpp>
#include <terrace/kernels/profiling.hpp>
#include <terrace/kernels/ranks/mpi.hpp>
#include <terrace/kernels/ranks/transport.hpp>
#include <thread>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace terrace {
namespace {

using detail::Message;

bool mpi_reads_device_memory() {
  int is_aware = 0;
#if defined(CRAY_MPICH_VERSION)
  const char* setting = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  is_aware = setting != nullptr && std::string(setting) == "1" ? 1 : 0;
#elif defined(KOKKOS_ENABLE_CUDA) && defined(OMPI_HAVE_MPI_EXT_CUDA)
  is_aware = MPIX_Query_cuda_support();
#elif defined(KOKKOS_ENABLE_HIP) && defined(OMPI_HAVE_MPI_EXT_ROCM)
  is_aware = MPIX_Query_rocm_support();
#elif defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_GPU_SUPPORT_CUDA)
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_aware);
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_GPU_SUPPORT_HIP)
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &is_aware);
#endif
  return kRunsOnHost || is_aware != 0;
}

// No return code is checked, so errors must be fatal whatever the application has chosen.
class OwnCommunicator {
 public:
  explicit OwnCommunicator(MPI_Comm given) {
    MPI_Comm_dup(given, &handle_);
    MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
  }
  ~OwnCommunicator() {
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (is_finalized == 0) MPI_Comm_free(&handle_);
  }
  OwnCommunicator(const OwnCommunicator&) = delete;
  OwnCommunicator& operator=(const OwnCommunicator&) = delete;

  operator MPI_Comm() const { return handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

bool has_ended(MPI_Request* requests, std::size_t count) {
  int flag = 0;
  MPI_Testall(static_cast<int>(count), requests, &flag, MPI_STATUSES_IGNORE);
  return flag != 0;
}

// Spins at first, and then lets the rank that it waits for have the core, should they share one.
template <class Done, class GiveUp>
bool poll(const Done& is_done, const GiveUp& gives_up) {
  constexpr int kSpins = 200;
  for (int spins = 0; !is_done();) {
    if (spins < kSpins) {
      ++spins;
    } else if (gives_up()) {
      return false;
    } else {
      std::this_thread::yield();
    }
  }
  return true;
}

// A rank never blocks where another may have failed: it polls, and listens for a notice. Notices
// flood a binary tree of the ranks, so each rank sends at most three however many fail.
class MpiTransport final : public detail::Transport {
 public:
  MpiTransport(MPI_Comm given, double failure_seconds)
      : data_(given), control_(given), lent_(given), failure_seconds_(failure_seconds) {
    MPI_Comm_rank(data_, &place_.rank);
    MPI_Comm_size(data_, &place_.size);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(data_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &place_.size_on_node);
    MPI_Comm_free(&node);
  }

  MPI_Comm lent() const { return lent_; }
  Place place() const override { return place_; }
  bool reads_device_memory() const override { return reads_device_memory_; }

  void post(const std::vector<Message>& sends, const std::vector<Message>& receives,
            std::shared_ptr<void> memory) override {
    memory_.push_back(std::move(memory));
    start(receives, MPI_Irecv, receives_);
    start(sends, MPI_Isend, sends_);
  }

  bool wait() override {
    const bool has_completed = poll(
        [&] {
          return has_ended(receives_.data(), receives_.size()) &&
                 has_ended(sends_.data(), sends_.size());
        },
        [&] { return listen(); });
    if (has_completed) forget_messages();
    return has_completed;
  }

  bool reduce(Reduction reduction, double* values, int count) override {
    operands_.assign(values, values + count);
    start_reduction(reduction);
    // If the failed rank got past this reduction, so will all. They may be in a blocking call next.
    if (!poll([&] { return has_ended(&reduction_, 1); },
              [&] { return listen() && *reductions_at_failure_ <= reductions_; })) {
      return false;
    }
    ++reductions_;
    std::copy(operands_.begin(), operands_.end(), values);
    return true;
  }

  void gather(const void* own, void* all, const std::vector<int>& starts) override {
    std::vector<int> counts(place_.size);
    for (int n = 0; n < place_.size; ++n) counts[n] = starts[n + 1] - starts[n];
    MPI_Allgatherv(own, counts[place_.rank], MPI_BYTE, all, counts.data(), starts.data(), MPI_BYTE,
                   data_);
  }

  std::map<int, std::size_t> announce(const std::map<int, std::size_t>& sizes) override {
    std::vector<MPI_Request> sends;
    for (const auto& [to, bytes] : sizes) {
      MPI_Issend(&bytes, sizeof(bytes), MPI_BYTE, to, kAnnouncement, data_, &sends.emplace_back());
    }
    std::map<int, std::size_t> expected;
    receive_until_all_sent(kAnnouncement, sends,
                           [&](int from, int /*bytes*/) -> void* { return &expected[from]; });
    return expected;
  }

  std::string recover(const std::optional<std::string>& own_failure) override {
    const long reductions = std::max(reductions_, reductions_at_failure_.value_or(0));
    std::vector<MPI_Request> notices;
    for (const long neighbour :
         {(place_.rank + 1L) / 2 - 1, 2L * place_.rank + 1, 2L * place_.rank + 2}) {
      if (neighbour < 0 || neighbour >= place_.size) continue;
      MPI_Isend(&reductions, 1, MPI_LONG, static_cast<int>(neighbour), 0, control_,
                &notices.emplace_back());
    }
    const int origin = meet(own_failure);
    for (std::size_t n = reductions_at_failure_ ? 1 : 0; n < notices.size(); ++n) receive_notice();
    MPI_Waitall(static_cast<int>(notices.size()), notices.data(), MPI_STATUSES_IGNORE);
    reductions_at_failure_.reset();
    std::string message = own_failure.value_or("");
    int length = static_cast<int>(message.size());
    MPI_Bcast(&length, 1, MPI_INT, origin, control_);
    message.resize(length);
    MPI_Bcast(message.data(), length, MPI_CHAR, origin, control_);
    end_messages();
    return join_text(message, " (on rank ", origin, ")");
  }

 private:
  static constexpr int kAnnouncement = 0;

  template <class Call>
  void start(const std::vector<Message>& messages, Call call, std::vector<MPI_Request>& requests) {
    constexpr std::size_t kMostBytes = std::size_t{1} << 30;
    for (const Message& message : messages) {
      for (std::size_t done = 0; done < message.bytes; done += kMostBytes) {
        call(static_cast<char*>(message.data) + done,
             static_cast<int>(std::min(kMostBytes, message.bytes - done)), MPI_BYTE, message.rank,
             tag_, data_, &requests.emplace_back());
      }
    }
  }

  void start_reduction(Reduction reduction) {
    kind_ = reduction;
    MPI_Iallreduce(MPI_IN_PLACE, operands_.data(), static_cast<int>(operands_.size()), MPI_DOUBLE,
                   reduction == Reduction::sum ? MPI_SUM : MPI_MAX, data_, &reduction_);
  }

  void forget_messages() {
    sends_.clear();
    receives_.clear();
    memory_.clear();
  }

  long receive_notice() {
    long reductions = 0;
    MPI_Recv(&reductions, 1, MPI_LONG, MPI_ANY_SOURCE, 0, control_, MPI_STATUS_IGNORE);
    return reductions;
  }

  // Returns whether a failure is known.
  bool listen() {
    if (reductions_at_failure_) return true;
    int has_arrived = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, control_, &has_arrived, MPI_STATUS_IGNORE);
    if (has_arrived != 0) reductions_at_failure_ = receive_notice();
    return has_arrived != 0;
  }

  // The consensus of Hoefler, Siebert and Lumsdaine: a rank joins a barrier once its sends have
  // ended, and receives until the barrier ends.
  template <class Target>
  void receive_until_all_sent(int tag, std::vector<MPI_Request>& sends, const Target& target) {
    MPI_Request barrier = MPI_REQUEST_NULL;
    bool has_joined = false;
    const auto step = [&] {
      int has_arrived = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, tag, data_, &has_arrived, &status);
      if (has_arrived != 0) {
        int bytes = 0;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        MPI_Recv(target(status.MPI_SOURCE, bytes), bytes, MPI_BYTE, status.MPI_SOURCE, tag, data_,
                 MPI_STATUS_IGNORE);
      }
      if (!has_joined && has_ended(sends.data(), sends.size())) {
        MPI_Ibarrier(data_, &barrier);
        has_joined = true;
      }
      return has_joined && has_ended(&barrier, 1);
    };
    poll(step, [] { return false; });
  }

  // Waits for all ranks, and completes a reduction that only some have begun, since MPI cannot
  // cancel one. Returns the lowest rank that has failed.
  int meet(const std::optional<std::string>& own_failure) {
    const bool is_reducing = reduction_ != MPI_REQUEST_NULL;
    int facts[] = {own_failure ? -place_.rank : -place_.size,
                   is_reducing ? static_cast<int>(operands_.size()) : 0,
                   is_reducing ? static_cast<int>(kind_) : 0};
    MPI_Request meeting = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, facts, 3, MPI_INT, MPI_MAX, control_, &meeting);
    const Stopwatch watch;
    if (!poll([&] { return has_ended(&meeting, 1); },
              [&] { return own_failure && watch.seconds() > failure_seconds_; })) {
      std::fprintf(stderr, "terrace: error: %s (on rank %d; the other ranks do not answer)\n",
                   own_failure->c_str(), place_.rank);
      MPI_Abort(control_, 2);
    }
    if (facts[1] > 0 && !is_reducing) {
      operands_.assign(facts[1], 0);
      start_reduction(static_cast<Reduction>(facts[2]));
    }
    poll([&] { return has_ended(&reduction_, 1); }, [] { return false; });
    return -facts[0];
  }

  // A short message may still be on its way afterwards, so later ones take another tag.
  void end_messages() {
    constexpr int kLargestTag = 32767;
    for (MPI_Request& receive : receives_) {
      if (receive != MPI_REQUEST_NULL) MPI_Cancel(&receive);
    }
    MPI_Waitall(static_cast<int>(receives_.size()), receives_.data(), MPI_STATUSES_IGNORE);
    std::vector<char> unwanted;
    receive_until_all_sent(tag_, sends_, [&](int /*from*/, int bytes) -> void* {
      unwanted.resize(bytes);
      return unwanted.data();
    });
    forget_messages();
    tag_ = tag_ % kLargestTag + 1;
  }

  OwnCommunicator data_, control_, lent_;
  double failure_seconds_;
  Place place_{};
  bool reads_device_memory_ = mpi_reads_device_memory();

  int tag_ = 1;
  std::vector<MPI_Request> sends_, receives_;
  std::vector<std::shared_ptr<void>> memory_;

  MPI_Request reduction_ = MPI_REQUEST_NULL;
  Reduction kind_ = Reduction::sum;
  std::vector<double> operands_;
  long reductions_ = 0;  ///< that have ended on this rank
  /// Set by a notice: the reductions that are known to end.
  std::optional<long> reductions_at_failure_;
};

}  // namespace

Communicator from_mpi(MPI_Comm communicator, const RankOptions& options) {
  int is_initialized = 0;
  int is_finalized = 0;
  MPI_Initialized(&is_initialized);
  MPI_Finalized(&is_finalized);
  require(is_initialized != 0 && is_finalized == 0,
          "terrace::from_mpi must be called between MPI_Init and MPI_Finalize");
  require(communicator != MPI_COMM_NULL, "terrace::from_mpi was given MPI_COMM_NULL");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(communicator, &joins_two_groups);
  require(joins_two_groups == 0, "terrace::from_mpi was given an intercommunicator");
  Communicator ranks(std::make_unique<MpiTransport>(communicator, options.failure_seconds),
                     options);
  ranks.together([&] {
    const auto least = static_cast<double>(options.least_unknowns);
    require(ranks.maximum(least) == least, "least_unknowns differs between the ranks");
    require(least >= 1, "least_unknowns must be positive, not ", least);
  });
  return ranks;
}

MPI_Comm to_mpi(const Communicator& communicator) {
  const auto* transport = dynamic_cast<const MpiTransport*>(communicator.transport());
  return transport != nullptr ? transport->lent() : MPI_COMM_SELF;
}

}  // namespace terrace
