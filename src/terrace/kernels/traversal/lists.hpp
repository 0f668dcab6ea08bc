#pragma once

// Arrays and launches for irregular data. An item's work is a loop of its own, so items take a
// thread each on every back end, and are never held back by a Batch.

#include <algorithm>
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
  const DeviceArray<T>& array() const { return entries_; }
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

  /// How many one thread takes.
  int run_length(const Context& context) const {
    if (context.traversal() == Traversal::points) return 1;
    return std::max(0, count - 1) / static_cast<int>(context.space().concurrency()) + 1;
  }
  ThreadPolicy policy(const Context& context, int run) const {
    return {context.space(), 0, (Index{count} + run - 1) / run};
  }
};

template <class Kernel>
struct ItemLoop {
  Kernel kernel;
  int count, run;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t task) const {
    const int first = static_cast<int>(task) * run;
    const int end = count - first < run ? count : first + run;
    // The compiler can keep a local copy in registers, since no store can alias it.
    const Kernel own = kernel;
    for (int item = first; item < end; ++item) own(item);
  }
};

template <class Kernel>
void for_each_item(const Context& context, const char* label, const Items& items,
                   const Kernel& kernel) {
  context.flush();
  if (kRunsOnHost && items.are_few()) return ItemLoop<Kernel>{kernel, items.count, items.count}(0);
  const int run = items.run_length(context);
  Kokkos::parallel_for(label, items.policy(context, run),
                       ItemLoop<Kernel>{kernel, items.count, run});
}

template <int N, Reduction reduction, class Kernel>
struct ItemReduction : ArrayReduction<N, reduction> {
  Kernel kernel;
  int count;
  /// A CPU thread keeps its totals in registers over a run of items.
  int run;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t task, double* totals) const {
    const int first = static_cast<int>(task) * run;
    const int end = count - first < run ? count : first + run;
    const Kernel own = kernel;
    Sums<N> part;
    this->init(part.values);
    for (int item = first; item < end; ++item) this->add(own(item), part.values);
    this->add(part, totals);
  }
};

template <int N, Reduction reduction, class Kernel>
Sums<N> reduce_over_items(const Context& context, const char* label, const Items& items,
                          const Kernel& kernel) {
  context.flush();
  Sums<N> totals{};
  const bool is_serial = kRunsOnHost && items.are_few();
  const int run = is_serial ? items.count : items.run_length(context);
  const ItemReduction<N, reduction, Kernel> loop{{}, kernel, items.count, run};
  loop.init(totals.values);
  if (is_serial) {
    loop(0, totals.values);
  } else {
    run_reduction<N>(context, label, items.policy(context, run), loop, totals.values);
  }
  context.combine_later(reduction, totals.values, N);
  context.settle();
  return totals;
}

template <int N, class Kernel>
Sums<N> sum_over_items(const Context& context, const char* label, const Items& items,
                       const Kernel& kernel) {
  return reduce_over_items<N, Reduction::sum>(context, label, items, kernel);
}

/// Sets starts[n] to the sum of `size(m)` over m < n, for n up to `count`. Returns the total.
template <class Start, class Size>
Index counts_to_starts(const Context& context, const char* label, Index count, Start* starts,
                       const Size& size) {
  Index total = 0;
  context.flush();
  Kokkos::parallel_scan(
      label, ThreadPolicy(context.space(), 0, count + 1),
      KOKKOS_LAMBDA(std::int64_t item, Index & start, bool is_final) {
        const Index own = item < count ? static_cast<Index>(size(item)) : 0;
        if (is_final) starts[item] = static_cast<Start>(start);
        start += own;
      },
      total);
  context.fence();
  return total;
}

/// Turns counts into the starts of consecutive ranges. The list's last entry holds no count, and
/// gets the total, which is also returned.
inline int counts_to_starts(const Context& context, const List<int>& list) {
  int* entries = list.data();
  const Index total = counts_to_starts(
      context, "terrace::list::starts", list.size() - 1, entries,
      KOKKOS_LAMBDA(Index item) { return entries[item]; });
  require(total <= std::numeric_limits<int>::max(), "a coarse level would have ", total,
          " entries, which is more than one process can index");
  return static_cast<int>(total);
}

}  // namespace terrace::detail
