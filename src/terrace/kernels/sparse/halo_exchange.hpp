#pragma once

// Values on their way between the owners of items and their ghosts, `width` for each item. Work
// between a start and its finish overlaps the messages. A Halo has one exchange each way at a time.

#include <terrace/kernels/ranks/exchange.hpp>
#include <terrace/kernels/sparse/halo.hpp>
#include <terrace/kernels/traversal/lists.hpp>

namespace terrace::detail {

template <class T>
struct ArrayValues {
  const T* values;
  int width;

  KOKKOS_INLINE_FUNCTION T operator()(int item, int c) const {
    return values[Index{item} * width + c];
  }
};

/// Sets `out` to `value(items[n], c)`, or without items to `value(n, c)`.
template <class T, class Value>
void collect(const Context& context, int count, const int* items, int width, const Value& value,
             T* out) {
  for_each_item(
      context, "terrace::sparse::collect", {count, Index{count} * width}, KOKKOS_LAMBDA(int n) {
        for (int c = 0; c < width; ++c) out[Index{n} * width + c] = value(items ? items[n] : n, c);
      });
}

template <class T>
const T* arrivals(Exchange& exchange) {
  const void* values = nullptr;
  exchange.finish([&](const void* buffer) { values = buffer; });
  return static_cast<const T*>(values);
}

/// Sends `value(item, c)` to the ghosts.
template <class T, class Value>
void start_sharing_each(const Halo& halo, int width, const Value& value) {
  const Halo::Copies& copies = halo.copies();
  halo.to_ghosts().start(sizeof(T) * width, [&](void* buffer) {
    collect(halo.context(), copies.total, copies.originals, width, value, static_cast<T*>(buffer));
  });
}

template <class T>
void start_sharing(const Halo& halo, const T* own, int width = 1) {
  start_sharing_each<T>(halo, width, ArrayValues<T>{own, width});
}

/// The values of the ghosts alone, which last until the next start.
template <class T>
const T* finish_sharing(const Halo& halo) {
  return arrivals<T>(halo.to_ghosts());
}

template <class T>
const T* ghost_values(const Halo& halo, const T* own, int width = 1) {
  start_sharing(halo, own, width);
  return finish_sharing<T>(halo);
}

/// For an array over all local numbers.
template <class T>
void fill_ghosts(const Halo& halo, T* values, int width = 1) {
  if (halo.is_empty()) return;
  collect(halo.context(), halo.ghost_count(), nullptr, width,
          ArrayValues<T>{ghost_values(halo, values, width), width},
          values + Index{halo.own()} * width);
}

/// An array over all local numbers. Without ghosts it is `own` itself.
template <class T>
DeviceArray<const T> with_ghosts(const Halo& halo, const DeviceArray<const T>& own, int width = 1) {
  if (halo.is_empty()) return own;
  const auto all = allocate<T>(halo.context(), Index{halo.size()} * width, "ghost values");
  collect(halo.context(), halo.own(), nullptr, width, ArrayValues<T>{own.data(), width},
          all.data());
  fill_ghosts(halo, all.data(), width);
  return all;
}

/// The same in the Halo's scratch, so that it allocates only once.
template <class T>
const T* with_ghosts_in_scratch(const Halo& halo, const T* own) {
  if (halo.is_empty()) return own;
  T* all = static_cast<T*>(halo.scratch(sizeof(T)));
  start_sharing(halo, own);
  collect(halo.context(), halo.own(), nullptr, 1, ArrayValues<T>{own, 1}, all);
  collect(halo.context(), halo.ghost_count(), nullptr, 1,
          ArrayValues<T>{finish_sharing<T>(halo), 1}, all + halo.own());
  return all;
}

/// The same with zeros for the ghosts.
template <class T>
const T* with_zero_ghosts(const Halo& halo, const T* own, int width = 1) {
  if (halo.ghost_count() == 0) return own;
  T* all = static_cast<T*>(halo.scratch(sizeof(T) * width));
  const int count = halo.own() * width;
  for_each_item(
      halo.context(), "terrace::sparse::zero_ghosts", {halo.size() * width, count},
      KOKKOS_LAMBDA(int n) { all[n] = n < count ? own[n] : 0; });
  return all;
}

/// Sends the values of the ghosts alone to their owners.
template <class T>
void start_returning(const Halo& halo, const T* ghosts, int width = 1) {
  halo.to_owners().start(sizeof(T) * width, [&](void* buffer) {
    collect(halo.context(), halo.ghost_count(), nullptr, width, ArrayValues<T>{ghosts, width},
            static_cast<T*>(buffer));
  });
}

/// Calls `take(item, values)` for each ghost of an own item, in the order of the ranks.
template <class T, class Take>
void finish_returning(const Halo& halo, int width, const Take& take) {
  if (halo.is_empty()) return;
  const T* values = arrivals<T>(halo.to_owners());
  const Halo::Copies copies = halo.copies();
  for_each_item(
      halo.context(), "terrace::sparse::take_returns",
      {copies.item_count, Index{copies.total} * width}, KOKKOS_LAMBDA(int n) {
        for (int m = copies.starts[n]; m < copies.starts[n + 1]; ++m) {
          take(copies.items[n], values + Index{copies.by_item[m]} * width);
        }
      });
}

template <class T>
void add_returns(const Halo& halo, T* own, int width = 1) {
  finish_returning<T>(
      halo, width, KOKKOS_LAMBDA(int item, const T* values) {
        for (int c = 0; c < width; ++c) own[Index{item} * width + c] += values[c];
      });
}

}  // namespace terrace::detail
