#pragma once

// On irregular data a CPU's time goes to mispredicted branches and to waiting for memory.

#include <cstdint>
#include <cstring>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace::detail {

/// Compilers make a branch of `?:` wherever they guess that it pays.
template <class Integer>
KOKKOS_FORCEINLINE_FUNCTION Integer select(bool condition, Integer if_true, Integer if_false) {
  return if_false ^ ((if_true ^ if_false) & -static_cast<Integer>(condition));
}

/// `value`, or zero.
KOKKOS_FORCEINLINE_FUNCTION double kept_if(bool condition, double value) {
  std::uint64_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  bits &= -static_cast<std::uint64_t>(condition);
  memcpy(&value, &bits, sizeof(bits));
  return value;
}

/// Asks for the cache line at a distance in bytes from an entry. It may lie outside the array.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const T* entry,
                                          [[maybe_unused]] std::ptrdiff_t bytes = 0) {
  if constexpr (kRunsOnHost) {
    __builtin_prefetch(
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(entry) + bytes));
    // GCC would drop the call of a function that does nothing else.
    asm volatile("");
  }
}

/// For kernels that go through the rows in order: asks for those a few memory latencies on.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_rows_after(const MatrixRows& a, Offset entry) {
  prefetch(a.values + entry, 2048);
  prefetch(a.values + entry, 2048 + 64);
  prefetch(a.indices + entry, 1024);
}

}  // namespace terrace::detail
