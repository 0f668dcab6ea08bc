#pragma once

// The small vectors and matrices that densities compute with.

#include <terrace/kernels/energy/unrolled.hpp>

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

namespace detail {

template <class Term, int... N>
TERRACE_FLAT_FUNCTION auto sum_of(const Term& term, std::integer_sequence<int, N...>) {
  return (... + term(N));
}

}  // namespace detail

template <class A, class B, int N>
TERRACE_FLAT_FUNCTION auto dot(const Vec<A, N>& a, const Vec<B, N>& b) {
  return detail::sum_of([&](int n) { return a[n] * b[n]; }, std::make_integer_sequence<int, N>());
}

/// The sum of the products of corresponding entries.
template <class A, class B, int Rows, int Columns>
TERRACE_FLAT_FUNCTION auto dot(const Mat<A, Rows, Columns>& a, const Mat<B, Rows, Columns>& b) {
  return detail::sum_of([&](int n) { return dot(a[n], b[n]); },
                        std::make_integer_sequence<int, Rows>());
}

template <class T, int N>
TERRACE_FLAT_FUNCTION T trace(const Mat<T, N, N>& a) {
  return detail::sum_of([&](int n) -> const T& { return a[n][n]; },
                        std::make_integer_sequence<int, N>());
}

template <class T, int N>
TERRACE_FLAT_FUNCTION T determinant(const Mat<T, N, N>& a) {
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
