#pragma once

// Forward-mode differentiation to second order.

#include <terrace/kernels/energy/unrolled.hpp>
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

// Branches in these would take nvcc minutes to fold.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Sparse<T> operator+(Sparse<T> a, Sparse<T> b) {
  const T sum = a.value + b.value;
  const T first = a.value;
  const T second = b.value;
  const T with_first = b.present ? sum : first;
  return {a.present ? with_first : second, static_cast<bool>(a.present | b.present)};
}
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Sparse<T> operator*(Sparse<T> a, Sparse<T> b) {
  const bool present = a.present & b.present;
  const T product = a.value * b.value;
  return {present ? product : T(0), present};
}
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Sparse<T> operator*(T a, Sparse<T> b) {
  const T product = a * b.value;
  return {b.present ? product : T(0), b.present};
}

template <class T, int N>
struct SparseArray {
  T values[N] = {};
  bool present[N] = {};

  KOKKOS_FORCEINLINE_FUNCTION Sparse<T> operator[](int n) const { return {values[n], present[n]}; }

  KOKKOS_FORCEINLINE_FUNCTION T& use(int n) {
    present[n] = true;
    return values[n];
  }
  /// For an entry that is still absent. Skipping the store keeps the compiler's work small.
  KOKKOS_FORCEINLINE_FUNCTION void set(int n, Sparse<T> entry) {
    if (entry.present) use(n) = entry.value;
  }
};

/// A number with its first and second derivatives with respect to N variables.
template <class T, int N>
struct Jet {
  static constexpr int kPairs = N * (N + 1) / 2;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int pair(int i, int j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
  }

  T value = 0;
  SparseArray<T, N> firsts;
  SparseArray<T, kPairs> seconds;

  Jet() = default;
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  KOKKOS_FORCEINLINE_FUNCTION Jet(Number constant) : value(static_cast<T>(constant)) {}

  /// The Jet with this value, and derivatives `first(i)` and `second(pair(i, j), i, j)`.
  template <class First, class Second>
  TERRACE_FLAT_FUNCTION static Jet from(T value, const First& first, const Second& second) {
    Jet result(value);
    unrolled<N>([&](int i) { result.firsts.set(i, first(i)); });
    unrolled_pairs<N>([&](int n, int i, int j) { result.seconds.set(n, second(n, i, j)); });
    return result;
  }

  /// f(this), from f and its two derivatives at `value`.
  TERRACE_FLAT_FUNCTION Jet chain(T f, T first, T second) const {
    return from(
        f, [&](int i) { return first * firsts[i]; },
        [&](int n, int i, int j) { return first * seconds[n] + (second * firsts[i]) * firsts[j]; });
  }

  /// The Jet with another value, and derivatives `factor` times these.
  TERRACE_FLAT_FUNCTION Jet linear(T f, T factor) const {
    return from(
        f, [&](int i) { return factor * firsts[i]; },
        [&](int n, int, int) { return factor * seconds[n]; });
  }

  TERRACE_FLAT_FUNCTION friend Jet operator+(const Jet& a, const Jet& b) {
    return from(
        a.value + b.value, [&](int i) { return a.firsts[i] + b.firsts[i]; },
        [&](int n, int, int) { return a.seconds[n] + b.seconds[n]; });
  }

  TERRACE_FLAT_FUNCTION friend Jet operator*(const Jet& a, const Jet& b) {
    return from(
        a.value * b.value, [&](int i) { return b.value * a.firsts[i] + a.value * b.firsts[i]; },
        [&](int n, int i, int j) {
          return (b.value * a.seconds[n] + a.value * b.seconds[n]) +
                 (a.firsts[i] * b.firsts[j] + a.firsts[j] * b.firsts[i]);
        });
  }

  TERRACE_FLAT_FUNCTION friend Jet operator/(const Jet& a, const Jet& b) {
    const T inverse = 1 / b.value;
    return a * b.chain(inverse, -inverse * inverse, 2 * inverse * inverse * inverse);
  }

  // Numbers convert to Jets without derivatives, so these serve mixed operands too.
  TERRACE_FLAT_FUNCTION friend Jet operator+(const Jet& a) { return a; }
  TERRACE_FLAT_FUNCTION friend Jet operator-(const Jet& a) { return a.linear(-a.value, -1); }
  TERRACE_FLAT_FUNCTION friend Jet operator-(const Jet& a, const Jet& b) { return a + -b; }
  TERRACE_FLAT_FUNCTION Jet& operator+=(const Jet& b) { return *this = *this + b; }
  TERRACE_FLAT_FUNCTION Jet& operator-=(const Jet& b) { return *this = *this - b; }
  TERRACE_FLAT_FUNCTION Jet& operator*=(const Jet& b) { return *this = *this * b; }
  TERRACE_FLAT_FUNCTION Jet& operator/=(const Jet& b) { return *this = *this / b; }

#define TERRACE_COMPARISON(op)                                                \
  TERRACE_FLAT_FUNCTION friend bool operator op(const Jet& a, const Jet& b) { \
    return a.value op b.value;                                                \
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
#define TERRACE_JET_FUNCTION(name, first, second)            \
  template <class T, int N>                                  \
  TERRACE_FLAT_FUNCTION Jet<T, N> name(const Jet<T, N>& x) { \
    const T v = x.value;                                     \
    const T f = name(v);                                     \
    const T slope = first;                                   \
    return x.chain(f, slope, second);                        \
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
TERRACE_FLAT_FUNCTION Jet<T, N> pow(const Jet<T, N>& x, double exponent) {
  const T p = static_cast<T>(exponent);
  const T v = x.value;
  const bool at_zero = v == 0;
  const T lowered = pow(v, p - 1);
  const T quotient = lowered / v;
  const T f = at_zero ? (p > 0 ? T(0) : (p == 0 ? T(1) : lowered)) : lowered * v;
  const T twice_lowered = at_zero ? T(p == 2) : quotient;
  return x.chain(f, p == 0 ? T(0) : p * lowered, p * (p - 1) * twice_lowered);
}

template <class T, int N>
TERRACE_FLAT_FUNCTION Jet<T, N> pow(const Jet<T, N>& x, const Jet<T, N>& exponent) {
  return exp(exponent * log(x));
}

template <class T, int N>
TERRACE_FLAT_FUNCTION Jet<T, N> pow(double base, const Jet<T, N>& exponent) {
  return exp(exponent * log(base));
}

/// `condition ? a : b`, in a form that vectorizes. Both are evaluated, and the other may be NaN.
template <class T, int N>
TERRACE_FLAT_FUNCTION Jet<T, N> select(bool condition, const Jet<T, N>& a,
                                       const typename Jet<T, N>::Operand& b) {
  const auto pick = [condition](Sparse<T> x, Sparse<T> y) {
    return Sparse<T>{condition ? x.value : y.value, x.present || y.present};
  };
  return Jet<T, N>::from(
      condition ? a.value : b.value, [&](int i) { return pick(a.firsts[i], b.firsts[i]); },
      [&](int n, int, int) { return pick(a.seconds[n], b.seconds[n]); });
}

#define TERRACE_JET_EXTREME(name, op)                                  \
  template <class T, int N>                                            \
  TERRACE_FLAT_FUNCTION Jet<T, N> name(Jet<T, N> a, Jet<T, N> b) {     \
    return select(a op b, a, b);                                       \
  }                                                                    \
  template <class T, int N>                                            \
  TERRACE_FLAT_FUNCTION Jet<T, N> name(const Jet<T, N>& a, double b) { \
    return name(a, Jet<T, N>(b));                                      \
  }                                                                    \
  template <class T, int N>                                            \
  TERRACE_FLAT_FUNCTION Jet<T, N> name(double a, const Jet<T, N>& b) { \
    return name(b, Jet<T, N>(a));                                      \
  }
TERRACE_JET_EXTREME(max, >)
TERRACE_JET_EXTREME(min, <)
#undef TERRACE_JET_EXTREME

}  // namespace terrace::math
