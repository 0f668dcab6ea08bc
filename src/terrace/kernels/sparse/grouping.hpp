#pragma once

// A counting sort, which transposes matrices and orders rows.

#include <terrace/kernels/sparse/launch.hpp>

namespace terrace::detail {

template <class T>
KOKKOS_INLINE_FUNCTION void exchange_values(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

/// Sorts `count` keys, each with its value, by heapsort, which needs no stack.
template <class Key, class Value>
KOKKOS_INLINE_FUNCTION void sort_pairs(Key* keys, Value* values, Offset count) {
  Offset in_order = 1;
  while (in_order < count && !(keys[in_order] < keys[in_order - 1])) ++in_order;
  if (in_order >= count) return;
  Offset parent = count / 2;
  for (Offset end = count; end > 1;) {
    if (parent > 0) {
      --parent;
    } else {
      --end;
      exchange_values(keys[0], keys[end]);
      exchange_values(values[0], values[end]);
    }
    for (Offset at = parent, child = 2 * at + 1; child < end; at = child, child = 2 * at + 1) {
      if (child + 1 < end && keys[child] < keys[child + 1]) ++child;
      if (!(keys[at] < keys[child])) break;
      exchange_values(keys[at], keys[child]);
      exchange_values(values[at], values[child]);
    }
  }
}

/// Returns the count before.
KOKKOS_FORCEINLINE_FUNCTION int count_one(int* count, bool is_shared) {
  if (is_shared) return Kokkos::atomic_fetch_add(count, 1);
  return (*count)++;
}

/// Items, each with any number of keys, listed by key. An item's keys are those at its entries.
struct Groups {
  DeviceArray<Offset> starts;  ///< of each key's members
  DeviceArray<int> members;    ///< rising within a group
};

/// The first half of the sort. CPU threads count on their own, so that the order is fixed. GPU
/// threads share one set of counts.
struct KeyCounts {
  Parts parts;
  bool is_shared;
  Index stride;                ///< from one part's counts to the next's
  DeviceArray<int> earlier;    ///< how many of each key the parts before hold
  DeviceArray<Offset> starts;  ///< of each key's members
  Index total;
};

KeyCounts count_keys(const Context& context, const Items& items, const Offset* offsets,
                     const int* keys, int key_count);

/// Item i has the entries from offsets[i] to offsets[i + 1], or just entry i without offsets.
/// Negative keys are left out. `place(entry, position)` tells where each entry went.
template <class Place>
Groups group_by_key(const Context& context, const Items& items, const Offset* offsets,
                    const int* keys, int key_count, const Place& place) {
  const KeyCounts counted = count_keys(context, items, offsets, keys, key_count);
  const Parts parts = counted.parts;
  const bool is_shared = counted.is_shared;
  const Index stride = counted.stride;
  int* counts = counted.earlier.data();
  const Offset* starts = counted.starts.data();
  Groups groups{counted.starts, allocate<int>(context, counted.total, "sorting")};
  int* members = groups.members.data();
  const auto all_entries = allocate<Offset>(context, is_shared ? counted.total : 0, "sorting");
  Offset* entries = all_entries.data();

  for_each_item(
      context, "terrace::sparse::place_keys", {parts.count(), items.links},
      KOKKOS_LAMBDA(int part) {
        int* own = counts + part * stride;
        for (int i = parts.begin(part), last = parts.end(part); i < last; ++i) {
          const Offset end = offsets ? offsets[i + 1] : i + 1;
          for (Offset n = offsets ? offsets[i] : i; n < end; ++n) {
            const int key = keys[n];
            if (key < 0) continue;
            const Offset position = starts[key] + count_one(own + key, is_shared);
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
      context, "terrace::sparse::order_groups", {key_count, counted.total}, KOKKOS_LAMBDA(int key) {
        const Offset first = starts[key];
        sort_pairs(entries + first, members + first, starts[key + 1] - first);
        for (Offset at = first; at < starts[key + 1]; ++at) place(entries[at], at);
      });
  context.fence();
  return groups;
}

struct PlaceNothing {
  KOKKOS_INLINE_FUNCTION void operator()(Offset /*entry*/, Offset /*position*/) const {}
};

}  // namespace terrace::detail
