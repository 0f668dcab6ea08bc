#pragma once

// A counting sort, which transposes matrices and orders rows.

#include <terrace/kernels/sparse/launch.hpp>

namespace terrace::detail {

/// Sorts `count` keys by heapsort, which needs no stack. `exchange(m, n)` must swap two of them.
template <class Key, class Exchange>
KOKKOS_INLINE_FUNCTION void sort_keys(const Key* keys, Index count, const Exchange& exchange) {
  Index parent = count / 2;
  for (Index end = count; end > 1;) {
    if (parent > 0) {
      --parent;
    } else {
      exchange(0, --end);
    }
    for (Index at = parent, child = 2 * at + 1; child < end; at = child, child = 2 * at + 1) {
      if (child + 1 < end && keys[child] < keys[child + 1]) ++child;
      if (!(keys[at] < keys[child])) break;
      exchange(at, child);
    }
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION void exchange_values(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

/// Items, each with any number of keys, listed by key. An item's keys are those at its entries.
struct Groups {
  DeviceArray<Offset> starts;  ///< of each key's members
  DeviceArray<int> members;    ///< rising within a group
};

/// Item i has the entries from offsets[i] to offsets[i + 1], or just entry i without offsets.
/// Negative keys are left out. `place(entry, position)` tells where each entry went.
template <class Place>
Groups group_by_key(const Context& context, const Items& items, const Offset* offsets,
                    const int* keys, int key_count, const Place& place) {
  // CPU threads count on their own, so that the order is fixed. GPU threads share one set of
  // counts.
  const bool is_shared = context.traversal() == Traversal::points;
  const Index affordable = std::max<Index>(1, 2 * items.links / std::max(1, key_count));
  const Parts parts(context, items.count,
                    static_cast<int>(std::min<Index>(
                        affordable, std::max(1, Parts::for_threads(context, items).count()))));
  const int sets = is_shared ? 1 : parts.count();
  const Index stride = is_shared ? 0 : key_count;
  const auto all_counts = allocate<int>(context, Index{sets} * key_count, "sorting");
  int* counts = all_counts.data();
  const Items tasks{parts.count(), items.links};
  const Items all_keys{key_count, key_count};
  for_each_item(
      context, "terrace::sparse::clear_counts", all_keys, KOKKOS_LAMBDA(int key) {
        for (int set = 0; set < sets; ++set) counts[set * stride + key] = 0;
      });
  for_each_item(
      context, "terrace::sparse::count_keys", tasks, KOKKOS_LAMBDA(int part) {
        int* own = counts + part * stride;
        const Offset end = offsets ? offsets[parts.end(part)] : parts.end(part);
        for (Offset n = offsets ? offsets[parts.begin(part)] : parts.begin(part); n < end; ++n) {
          if (keys[n] < 0) continue;
          is_shared ? Kokkos::atomic_fetch_add(own + keys[n], 1) : own[keys[n]]++;
        }
      });

  Groups groups;
  groups.starts = allocate<Offset>(context, Index{key_count} + 1, "sorting");
  Offset* starts = groups.starts.data();
  for_each_item(
      context, "terrace::sparse::merge_counts", all_keys, KOKKOS_LAMBDA(int key) {
        int total = 0;
        for (int set = 0; set < sets; ++set) {
          const int count = counts[set * stride + key];
          counts[set * stride + key] = total;
          total += count;
        }
        starts[key] = total;
      });
  const Index total = accumulate(
      context, "terrace::sparse::group_starts", key_count, starts,
      KOKKOS_LAMBDA(int key) { return starts[key]; });
  groups.members = allocate<int>(context, total, "sorting");
  int* members = groups.members.data();
  const auto all_entries = allocate<Offset>(context, is_shared ? total : 0, "sorting");
  Offset* entries = all_entries.data();

  for_each_item(
      context, "terrace::sparse::place_keys", tasks, KOKKOS_LAMBDA(int part) {
        int* own = counts + part * stride;
        for (int i = parts.begin(part), last = parts.end(part); i < last; ++i) {
          const Offset end = offsets ? offsets[i + 1] : i + 1;
          for (Offset n = offsets ? offsets[i] : i; n < end; ++n) {
            const int key = keys[n];
            if (key < 0) continue;
            const Offset position =
                starts[key] + (is_shared ? Kokkos::atomic_fetch_add(own + key, 1) : own[key]++);
            members[position] = i;
            if (is_shared) {
              entries[position] = n;
            } else {
              place(n, position);
            }
          }
        }
      });
  if (!is_shared) return groups;
  for_each_item(
      context, "terrace::sparse::order_groups", Items{key_count, total}, KOKKOS_LAMBDA(int key) {
        const Offset first = starts[key];
        sort_keys(entries + first, starts[key + 1] - first, [&](Index m, Index n) {
          exchange_values(entries[first + m], entries[first + n]);
          exchange_values(members[first + m], members[first + n]);
        });
        for (Offset at = first; at < starts[key + 1]; ++at) place(entries[at], at);
      });
  context.fence();
  return groups;
}

struct PlaceNothing {
  KOKKOS_INLINE_FUNCTION void operator()(Offset /*entry*/, Offset /*position*/) const {}
};

}  // namespace terrace::detail
