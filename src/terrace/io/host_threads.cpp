#include <algorithm>
#include <atomic>
#include <exception>
#include <terrace/io/host_threads.hpp>
#include <thread>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace terrace::detail {
namespace {

template <class Work>
std::exception_ptr failure_of(const Work& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

// Waits are shorter than the time that a sleeping thread takes to wake.
void await(const std::atomic<long>& turn, long ticket) {
  while (turn != ticket) std::this_thread::yield();
}

}  // namespace

int host_threads([[maybe_unused]] double pieces) {
#ifdef _OPENMP
  // More would only wait for the steps that one thread takes at a time.
  constexpr double kMostUseful = 8;
  return std::min(omp_get_max_threads(), static_cast<int>(std::clamp(pieces, 1.0, kMostUseful)));
#else
  return 1;
#endif
}

void for_each_part(int count, const std::function<void(int)>& work) {
  std::vector<std::exception_ptr> failures(count);
#ifdef _OPENMP
#pragma omp parallel for schedule(static, 1) if (count > 1)
#endif
  for (int part = 0; part < count; ++part) failures[part] = failure_of([&] { work(part); });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void run_stream(int workers, const std::function<StreamWorker&(int)>& worker) {
  std::atomic<long> tickets{0}, fetching{0}, delivering{0};
  std::atomic<bool> ended{false};
  std::exception_ptr first_failure;
  for_each_part(workers, [&](int number) {
    StreamWorker& own = worker(number);
    while (!ended) {
      const long ticket = tickets++;
      bool has_piece = false;
      await(fetching, ticket);
      std::exception_ptr failure = failure_of([&] { has_piece = !ended && own.fetch(); });
      if (!has_piece) ended = true;
      ++fetching;
      if (has_piece) failure = failure_of([&] { own.process(); });
      await(delivering, ticket);
      if (!first_failure) {
        first_failure = failure || !has_piece ? failure : failure_of([&] { own.deliver(); });
        if (first_failure) ended = true;
      }
      ++delivering;
    }
  });
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace terrace::detail
