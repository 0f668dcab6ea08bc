#pragma once

// Arrays and launches for irregular data. An item's work is a loop of its own, so items take a
// thread each on every back end, and are never held back by a Batch.

#include <limits>
#include <terrace/kernels/allocate.hpp>
#include <terrace/kernels/traversal/points.hpp>
#include <terrace/kernels/vector.hpp>

namespace terrace::detail {

/// Entries where kernels run, not initialized. Copies share them.
template <class T>
class List {
 public:
  List() = default;
  List(const Context& context, Index count)
      : entries_(allocate<T>(context, count, "the coarse levels")) {}

  T* data() const { return entries_.data(); }
  Index size() const { return static_cast<Index>(entries_.extent(0)); }

 private:
  DeviceArray<T> entries_;
};

/// `count` items that together visit about `links` links.
struct Items {
  int count;
  Index links;

  /// Whether waking the threads would cost more than it saves.
  bool are_few() const { return links < 10000; }
  ThreadPolicy policy(const Context& context) const { return {context.space(), 0, count}; }
};

template <class Kernel>
void for_each_item(const Context& context, const char* label, const Items& items,
                   const Kernel& kernel) {
  context.flush();
  if constexpr (kRunsOnHost) {
    if (items.are_few()) {
      for (int item = 0; item < items.count; ++item) kernel(item);
      return;
    }
  }
  Kokkos::parallel_for(label, items.policy(context), kernel);
}

template <int N, class Kernel>
struct ItemSums {
  using value_type = double[];

  Kernel kernel;
  unsigned value_count = N;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item, double* totals) const {
    const Sums<N> terms = kernel(static_cast<int>(item));
    for (int n = 0; n < N; ++n) totals[n] += terms[n];
  }
};

template <int N, class Kernel>
Sums<N> sum_over_items(const Context& context, const char* label, const Items& items,
                       const Kernel& kernel) {
  context.flush();
  Sums<N> totals{};
  const ItemSums<N, Kernel> sums{kernel};
  if (kRunsOnHost && items.are_few()) {
    for (int item = 0; item < items.count; ++item) sums(item, totals.values);
  } else {
    Kokkos::parallel_reduce(
        label, items.policy(context), sums,
        Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(totals.values, N));
    context.fence();
  }
  context.combine(Reduction::sum, totals.values, N);
  return totals;
}

/// Turns counts into the starts of consecutive ranges. The list's last entry holds no count, and
/// gets the total, which is also returned.
inline int counts_to_starts(const Context& context, const List<int>& list) {
  int* entries = list.data();
  const Index last = list.size() - 1;
  Index total = 0;
  Kokkos::parallel_scan(
      "terrace::list::starts", ThreadPolicy(context.space(), 0, last + 1),
      KOKKOS_LAMBDA(std::int64_t item, Index & start, bool is_final) {
        const int count = item < last ? entries[item] : 0;
        if (is_final) entries[item] = static_cast<int>(start);
        start += count;
      },
      total);
  context.fence();
  require(total <= std::numeric_limits<int>::max(), "a coarse level would have ", total,
          " entries, which is more than one process can index");
  return static_cast<int>(total);
}

}  // namespace terrace::detail
