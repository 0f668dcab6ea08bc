#pragma once

// Every test of a compiler, a back end or a library version lives here.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <limits>
#include <type_traits>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define TERRACE_SIMD
#define TERRACE_UNROLL
#define TERRACE_FLATTEN
#define TERRACE_FLAT_FUNCTION KOKKOS_FORCEINLINE_FUNCTION
#else
#define TERRACE_SIMD _Pragma("omp simd")
#define TERRACE_UNROLL _Pragma("GCC unroll 32")
// The sanitizer keeps jets in memory, and a flattened density would then take minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#define TERRACE_FLATTEN
#else
#define TERRACE_FLATTEN __attribute__((flatten))
#endif
// A device function into which all its callees are inlined. GCC would not do so if it were itself
// forced inline.
#define TERRACE_FLAT_FUNCTION TERRACE_FLATTEN KOKKOS_INLINE_FUNCTION
// glibc's libmvec has all the functions of math.hpp from 2.35 on.
#if defined(__x86_64__) && defined(__GLIBC__) && defined(KOKKOS_COMPILER_GNU) && !defined(__clang__)
#if __GLIBC_PREREQ(2, 35)
#define TERRACE_HAS_LIBMVEC
#endif
#endif
#endif

namespace terrace {

using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using MemorySpace = ExecutionSpace::memory_space;

/// Host memory for messages. A GPU copies fastest to and from pinned pages.
#if defined(KOKKOS_ENABLE_CUDA)
using StagingSpace = Kokkos::CudaHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION < 40000
using StagingSpace = Kokkos::Experimental::HIPHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP)
using StagingSpace = Kokkos::HIPHostPinnedSpace;
#else
using StagingSpace = Kokkos::HostSpace;
#endif

inline constexpr bool kRunsOnHost =
    std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

/// Kokkos's version as major * 10000 + minor * 100 + patch.
inline constexpr int kKokkosVersion = KOKKOS_VERSION;

/// What a reduction's `join` takes: Kokkos wanted volatile until 3.7, and refuses it from 4.0 on.
using JoinedValue = std::conditional_t<(kKokkosVersion < 30700), volatile double, double>;

/// The position of the lowest one in a word that is not zero.
KOKKOS_FORCEINLINE_FUNCTION int lowest_set_bit(unsigned long long word) {
#if defined(__CUDA_ARCH__)
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

/// Free bytes on the GPU; no limit where there is none.
inline std::size_t free_device_bytes() {
  std::size_t free_bytes = std::numeric_limits<std::size_t>::max();
  [[maybe_unused]] std::size_t total_bytes = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  static_cast<void>(cudaMemGetInfo(&free_bytes, &total_bytes));
#elif defined(KOKKOS_ENABLE_HIP)
  static_cast<void>(hipMemGetInfo(&free_bytes, &total_bytes));
#endif
  return free_bytes;
}

}  // namespace terrace
