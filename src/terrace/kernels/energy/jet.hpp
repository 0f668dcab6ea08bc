#pragma once

// Forward-mode differentiation to second order.

#include <terrace/kernels/math.hpp>
#include <type_traits>

namespace terrace::math {

/// A derivative that may be zero by construction. Compilers may not drop a product with 0.0, but
/// they know these flags once a density is inlined, and then drop the work and the flags alike.
template <class T>
struct Sparse {
  T value = 0;
  bool present = false;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Sparse<T> operator+(Sparse<T> a, Sparse<T> b) {
  if (!a.present) return b;
  return b.present ? Sparse<T>{a.value + b.value, true} : a;
}
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Sparse<T> operator*(Sparse<T> a, Sparse<T> b) {
  return a.present && b.present ? Sparse<T>{a.value * b.value, true} : Sparse<T>{};
}
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Sparse<T> operator*(T a, Sparse<T> b) {
  return b.present ? Sparse<T>{a * b.value, true} : b;
}

/// A number with its first and second derivatives with respect to N variables.
template <class T, int N>
struct Jet {
  static constexpr int kPairs = N * (N + 1) / 2;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int pair(int i, int j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
  }

  T value = 0;
  Sparse<T> firsts[N];
  Sparse<T> seconds[kPairs];

  Jet() = default;
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  KOKKOS_FORCEINLINE_FUNCTION Jet(Number constant) : value(static_cast<T>(constant)) {}

  KOKKOS_FORCEINLINE_FUNCTION static Jet variable(T value, int number) {
    Jet jet(value);
    jet.firsts[number] = {1, true};
    return jet;
  }

  /// f(this), from f and its two derivatives at `value`.
  KOKKOS_FORCEINLINE_FUNCTION Jet chain(T f, T first, T second) const {
    Jet result(f);
    TERRACE_UNROLL
    for (int i = 0; i < N; ++i) {
      result.firsts[i] = first * firsts[i];
      TERRACE_UNROLL
      for (int j = 0; j <= i; ++j) {
        result.seconds[pair(i, j)] = first * seconds[pair(i, j)] + (second * firsts[i]) * firsts[j];
      }
    }
    return result;
  }

  /// The Jet with another value, and derivatives `factor` times these.
  KOKKOS_FORCEINLINE_FUNCTION Jet linear(T f, T factor) const {
    Jet result(f);
    TERRACE_UNROLL
    for (int i = 0; i < N; ++i) result.firsts[i] = factor * firsts[i];
    TERRACE_UNROLL
    for (int n = 0; n < kPairs; ++n) result.seconds[n] = factor * seconds[n];
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Jet operator+(const Jet& a, const Jet& b) {
    Jet sum(a.value + b.value);
    TERRACE_UNROLL
    for (int i = 0; i < N; ++i) sum.firsts[i] = a.firsts[i] + b.firsts[i];
    TERRACE_UNROLL
    for (int n = 0; n < kPairs; ++n) sum.seconds[n] = a.seconds[n] + b.seconds[n];
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Jet operator*(const Jet& a, const Jet& b) {
    Jet product(a.value * b.value);
    TERRACE_UNROLL
    for (int i = 0; i < N; ++i) {
      product.firsts[i] = b.value * a.firsts[i] + a.value * b.firsts[i];
      TERRACE_UNROLL
      for (int j = 0; j <= i; ++j) {
        const int n = pair(i, j);
        product.seconds[n] = (b.value * a.seconds[n] + a.value * b.seconds[n]) +
                             (a.firsts[i] * b.firsts[j] + a.firsts[j] * b.firsts[i]);
      }
    }
    return product;
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Jet operator/(const Jet& a, const Jet& b) {
    const T inverse = 1 / b.value;
    return a * b.chain(inverse, -inverse * inverse, 2 * inverse * inverse * inverse);
  }

  // Numbers convert to Jets without derivatives, so these serve mixed operands too.
  KOKKOS_FORCEINLINE_FUNCTION friend Jet operator+(const Jet& a) { return a; }
  KOKKOS_FORCEINLINE_FUNCTION friend Jet operator-(const Jet& a) { return a.linear(-a.value, -1); }
  KOKKOS_FORCEINLINE_FUNCTION friend Jet operator-(const Jet& a, const Jet& b) { return a + -b; }
  KOKKOS_FORCEINLINE_FUNCTION Jet& operator+=(const Jet& b) { return *this = *this + b; }
  KOKKOS_FORCEINLINE_FUNCTION Jet& operator-=(const Jet& b) { return *this = *this - b; }
  KOKKOS_FORCEINLINE_FUNCTION Jet& operator*=(const Jet& b) { return *this = *this * b; }
  KOKKOS_FORCEINLINE_FUNCTION Jet& operator/=(const Jet& b) { return *this = *this / b; }

#define TERRACE_COMPARISON(op)                                                      \
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator op(const Jet& a, const Jet& b) { \
    return a.value op b.value;                                                      \
  }
  TERRACE_COMPARISON(<)
  TERRACE_COMPARISON(<=)
  TERRACE_COMPARISON(>)
  TERRACE_COMPARISON(>=)
  TERRACE_COMPARISON(==)
  TERRACE_COMPARISON(!=)
#undef TERRACE_COMPARISON

  /// Keeps a parameter out of template deduction, so that it may be a plain number.
  using Operand = Jet;
};

// `f` is the function's value at v.
#define TERRACE_JET_FUNCTION(name, first, second)                  \
  template <class T, int N>                                        \
  KOKKOS_FORCEINLINE_FUNCTION Jet<T, N> name(const Jet<T, N>& x) { \
    const T v = x.value;                                           \
    const T f = name(v);                                           \
    const T slope = first;                                         \
    return x.chain(f, slope, second);                              \
  }
TERRACE_JET_FUNCTION(sqrt, T(0.5) / f, -2 * slope * slope * slope)
TERRACE_JET_FUNCTION(exp, f, f)
TERRACE_JET_FUNCTION(expm1, exp(v), slope)
TERRACE_JET_FUNCTION(log, 1 / v, -(slope* slope))
TERRACE_JET_FUNCTION(log1p, 1 / (1 + v), -(slope* slope))
TERRACE_JET_FUNCTION(sin, cos(v), -f)
TERRACE_JET_FUNCTION(cos, -sin(v), -f)
TERRACE_JET_FUNCTION(sinh, cosh(v), f)
TERRACE_JET_FUNCTION(cosh, sinh(v), f)
TERRACE_JET_FUNCTION(tanh, 1 - f * f, -2 * f * slope)
TERRACE_JET_FUNCTION(abs, v < 0 ? T(-1) : T(1), T(0))
#undef TERRACE_JET_FUNCTION

/// At x = 0, a second derivative that is infinite counts as zero. It is then multiplied by zero in
/// |grad u|^p = pow(dot(grad, grad), p / 2), whose Hessian is finite for p >= 2.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Jet<T, N> pow(const Jet<T, N>& x, double exponent) {
  const T p = static_cast<T>(exponent);
  const T v = x.value;
  const bool at_zero = v == 0;
  const T lowered = pow(v, p - 1);
  const T quotient = lowered / v;
  const T f = at_zero ? (p > 0 ? T(0) : (p == 0 ? T(1) : lowered)) : lowered * v;
  const T twice_lowered = at_zero ? T(p == 2) : quotient;
  return x.chain(f, p * lowered, p * (p - 1) * twice_lowered);
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Jet<T, N> pow(const Jet<T, N>& x, const Jet<T, N>& exponent) {
  return exp(exponent * log(x));
}

/// `condition ? a : b`, in a form that vectorizes. Both are evaluated, and the other may be NaN.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Jet<T, N> select(bool condition, const Jet<T, N>& a,
                                             const typename Jet<T, N>::Operand& b) {
  const auto pick = [condition](Sparse<T> x, Sparse<T> y) {
    return Sparse<T>{condition ? x.value : y.value, x.present || y.present};
  };
  Jet<T, N> result(condition ? a.value : b.value);
  TERRACE_UNROLL
  for (int i = 0; i < N; ++i) result.firsts[i] = pick(a.firsts[i], b.firsts[i]);
  TERRACE_UNROLL
  for (int n = 0; n < Jet<T, N>::kPairs; ++n) result.seconds[n] = pick(a.seconds[n], b.seconds[n]);
  // A kink is curvature too: the result is not linear, even if both of its pieces are.
  TERRACE_UNROLL
  for (int i = 0; i < N; ++i)
    result.seconds[Jet<T, N>::pair(i, i)].present |= result.firsts[i].present;
  return result;
}

#define TERRACE_JET_EXTREME(name, op)                                        \
  template <class T, int N>                                                  \
  KOKKOS_FORCEINLINE_FUNCTION Jet<T, N> name(Jet<T, N> a, Jet<T, N> b) {     \
    return select(a op b, a, b);                                             \
  }                                                                          \
  template <class T, int N>                                                  \
  KOKKOS_FORCEINLINE_FUNCTION Jet<T, N> name(const Jet<T, N>& a, double b) { \
    return name(a, Jet<T, N>(b));                                            \
  }                                                                          \
  template <class T, int N>                                                  \
  KOKKOS_FORCEINLINE_FUNCTION Jet<T, N> name(double a, const Jet<T, N>& b) { \
    return name(b, Jet<T, N>(a));                                            \
  }
TERRACE_JET_EXTREME(max, >)
TERRACE_JET_EXTREME(min, <)
#undef TERRACE_JET_EXTREME

}  // namespace terrace::math
