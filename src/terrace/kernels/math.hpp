#pragma once

// Elementary functions for kernels and energies. They run on every back end, and vectorize on CPUs
// without -ffast-math, which would break the checks for NaN.

#include <cmath>
#include <terrace/kernels/portability.hpp>

namespace terrace::math {

#ifdef TERRACE_HAS_LIBMVEC
// The C library's own symbols, redeclared so that GCC calls their vector variants.
#define TERRACE_ELEMENTARY(name)                                                           \
  double name(double) noexcept __asm__(#name) __attribute__((const, simd("notinbranch"))); \
  float name(float) noexcept __asm__(#name "f") __attribute__((const, simd("notinbranch")));
double pow(double, double) noexcept __asm__("pow") __attribute__((const, simd("notinbranch")));
float pow(float, float) noexcept __asm__("powf") __attribute__((const, simd("notinbranch")));
#else
#define TERRACE_ELEMENTARY(name)                                     \
  KOKKOS_INLINE_FUNCTION double name(double x) { return ::name(x); } \
  KOKKOS_INLINE_FUNCTION float name(float x) { return ::name##f(x); }
KOKKOS_INLINE_FUNCTION double pow(double x, double y) { return ::pow(x, y); }
KOKKOS_INLINE_FUNCTION float pow(float x, float y) { return ::powf(x, y); }
#endif

TERRACE_ELEMENTARY(exp)
TERRACE_ELEMENTARY(expm1)
TERRACE_ELEMENTARY(log)
TERRACE_ELEMENTARY(log1p)
TERRACE_ELEMENTARY(sin)
TERRACE_ELEMENTARY(cos)
TERRACE_ELEMENTARY(sinh)
TERRACE_ELEMENTARY(cosh)
TERRACE_ELEMENTARY(tanh)
#undef TERRACE_ELEMENTARY

KOKKOS_INLINE_FUNCTION double sqrt(double x) { return ::sqrt(x); }
KOKKOS_INLINE_FUNCTION float sqrt(float x) { return ::sqrtf(x); }
KOKKOS_INLINE_FUNCTION double abs(double x) { return ::fabs(x); }
KOKKOS_INLINE_FUNCTION float abs(float x) { return ::fabsf(x); }

template <class T>
KOKKOS_INLINE_FUNCTION T max(T a, T b) {
  return a > b ? a : b;
}

template <class T>
KOKKOS_INLINE_FUNCTION T min(T a, T b) {
  return a < b ? a : b;
}

inline constexpr double kPi = 3.14159265358979323846;

}  // namespace terrace::math
