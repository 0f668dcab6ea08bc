#pragma once

#include <cstdint>
#include <cstring>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace::detail {

/// nvcc drops the attribute from a type that depends on T.
template <class T>
struct QuadTypes;

template <>
struct QuadTypes<float> {
  using Lanes = float __attribute__((vector_size(16)));
  using Mask = std::int32_t __attribute__((vector_size(16)));
};

template <>
struct QuadTypes<double> {
  using Lanes = double __attribute__((vector_size(32)));
  using Mask = std::int64_t __attribute__((vector_size(32)));
};

/// Four sums of products on a CPU. Filling a vector from plain loads takes half the time of a
/// gather instruction, which is what compilers make of a loop.
template <class T>
class Quad {
 public:
  /// Adds weights[n] * x[indices[n]] to sum n.
  template <class Weight>
  void add(const Weight* weights, const int* indices, const T* x) {
    Lanes terms;
    multiply(weights, indices, x, terms);
    sums_ += terms;
  }

  /// The same for n below `count`. The other four are read too.
  template <class Weight>
  void add_first(int count, const Weight* weights, const int* indices, const T* x) {
    Lanes terms;
    multiply(weights, indices, x, terms);
    sums_ += Mask{0, 1, 2, 3} < count ? terms : Lanes{};
  }

  void operator+=(const Quad& other) { sums_ += other.sums_; }
  T operator[](int n) const { return sums_[n]; }
  T total() const { return (sums_[0] + sums_[2]) + (sums_[1] + sums_[3]); }

 private:
  using Lanes = typename QuadTypes<T>::Lanes;
  using Mask = typename QuadTypes<T>::Mask;

  template <class Weight>
  static void multiply(const Weight* weights, const int* indices, const T* x, Lanes& terms) {
    // Loads are the limit, so one fetches two indices.
    std::uint64_t pairs[2];
    std::memcpy(&pairs[0], indices, sizeof(std::uint64_t));
    std::memcpy(&pairs[1], indices + 2, sizeof(std::uint64_t));
    constexpr int kFirst = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 32;
    const auto at = [&](int pair, int shift) {
      return x[static_cast<std::uint32_t>(pairs[pair] >> shift)];
    };
    terms = Lanes{weights[0], weights[1], weights[2], weights[3]} *
            Lanes{at(0, kFirst), at(0, 32 - kFirst), at(1, kFirst), at(1, 32 - kFirst)};
  }

  Lanes sums_{};
};

/// A compressed row times x. A CPU takes `Run` entries at a time and masks those of the next rows,
/// so that rows of about that length need no branch. The arrays end at `limit`.
template <int Run, class T, class Weight>
KOKKOS_FORCEINLINE_FUNCTION T row_times(const Offset* offsets, const int* indices,
                                        const Weight* weights, Offset limit, int row, const T* x) {
  Offset n = offsets[row];
  const Offset end = offsets[row + 1];
  if constexpr (kRunsOnHost) {
    if (end + Run <= limit) {
      Quad<T> sums[Run / 4];
      do {
        prefetch(weights + n, 2048);
        prefetch(indices + n, 1024);
        TERRACE_UNROLL
        for (int quad = 0; quad < Run / 4; ++quad, n += 4) {
          sums[quad].add_first(static_cast<int>(end - n), weights + n, indices + n, x);
        }
      } while (n < end);
      TERRACE_UNROLL
      for (int quad = 1; quad < Run / 4; ++quad) sums[0] += sums[quad];
      return sums[0].total();
    }
  }
  T sum = 0;
  for (; n < end; ++n) sum += weights[n] * x[indices[n]];
  return sum;
}

}  // namespace terrace::detail
