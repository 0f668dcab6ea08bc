#pragma once

// The small vectors and matrices that densities compute with.

#include <terrace/kernels/portability.hpp>

namespace terrace {

template <class T, int N>
struct Vec {
  T entries[N];

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int n) { return entries[n]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int n) const { return entries[n]; }
};

/// In a gradient, row a holds the derivatives of component a.
template <class T, int Rows, int Columns>
using Mat = Vec<Vec<T, Columns>, Rows>;

template <class A, class B, int N>
KOKKOS_FORCEINLINE_FUNCTION auto dot(const Vec<A, N>& a, const Vec<B, N>& b) {
  auto sum = a[0] * b[0];
  TERRACE_UNROLL
  for (int n = 1; n < N; ++n) sum += a[n] * b[n];
  return sum;
}

/// The sum of the products of corresponding entries.
template <class A, class B, int Rows, int Columns>
KOKKOS_FORCEINLINE_FUNCTION auto dot(const Mat<A, Rows, Columns>& a,
                                     const Mat<B, Rows, Columns>& b) {
  auto sum = dot(a[0], b[0]);
  TERRACE_UNROLL
  for (int n = 1; n < Rows; ++n) sum += dot(a[n], b[n]);
  return sum;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION T trace(const Mat<T, N, N>& a) {
  T sum = a[0][0];
  TERRACE_UNROLL
  for (int n = 1; n < N; ++n) sum += a[n][n];
  return sum;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION T determinant(const Mat<T, N, N>& a) {
  static_assert(N <= 3, "determinants go up to 3 x 3");
  if constexpr (N == 1) {
    return a[0][0];
  } else if constexpr (N == 2) {
    return a[0][0] * a[1][1] - a[0][1] * a[1][0];
  } else {
    return a[0][0] * (a[1][1] * a[2][2] - a[1][2] * a[2][1]) +
           a[0][1] * (a[1][2] * a[2][0] - a[1][0] * a[2][2]) +
           a[0][2] * (a[1][0] * a[2][1] - a[1][1] * a[2][0]);
  }
}

}  // namespace terrace
