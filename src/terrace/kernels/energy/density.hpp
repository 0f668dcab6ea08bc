#pragma once

// What a user's density W(x, u, grad u) looks like, and how Terrace calls it.

#include <terrace/kernels/energy/jet.hpp>
#include <terrace/kernels/energy/tensor.hpp>
#include <terrace/kernels/grid/boundary.hpp>
#include <terrace/kernels/layout.hpp>

namespace terrace {

/// Where a density is evaluated: a Position, and the coefficient fields there.
class Site : public Position {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Site(Position position, const double* coefficients, int count,
                                   Index stride)
      : Position(position), coefficients_(coefficients), count_(count), stride_(stride) {}

  /// NaN for a field that the density has not declared.
  KOKKOS_FORCEINLINE_FUNCTION double coefficient(int number) const {
    return number >= 0 && number < count_ ? coefficients_[number * stride_] : double{NAN};
  }

 private:
  const double* coefficients_;
  int count_;
  Index stride_;
};

/// Hand-written derivatives. Entries that are not set are zero, and `second` is symmetric:
///
///     Derivatives<2> w(value);
///     w.first(w.grad(0)) = ...;
///     w.second(w.grad(0), w.u()) = ...;
template <int Dimension, int Components = 1>
class Derivatives {
 public:
  using Jet = math::Jet<double, Components*(Dimension + 1)>;

  KOKKOS_FORCEINLINE_FUNCTION explicit Derivatives(double value) : jet_(value) {}

  /// The numbers of the variables.
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int u(int component = 0) {
    return component * (Dimension + 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int grad(int component, int axis) {
    return u(component) + 1 + axis;
  }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int grad(int axis) { return grad(0, axis); }

  KOKKOS_FORCEINLINE_FUNCTION double& first(int variable) { return jet_.firsts.use(variable); }
  KOKKOS_FORCEINLINE_FUNCTION double& second(int variable, int other) {
    return jet_.seconds.use(Jet::pair(variable, other));
  }

  KOKKOS_FORCEINLINE_FUNCTION const Jet& jet() const { return jet_; }

 private:
  Jet jet_;
};

namespace detail {

template <class Function, class = void>
inline constexpr int kComponentsOf = 1;
template <class Function>
inline constexpr int kComponentsOf<Function, std::void_t<decltype(Function::components)>> =
    Function::components;

template <class Function, class = void>
inline constexpr int kCoefficientsOf = 0;
template <class Function>
inline constexpr int kCoefficientsOf<Function, std::void_t<decltype(Function::coefficients)>> =
    Function::coefficients;

template <class Function, class = void>
inline constexpr bool kIsHandWritten = false;
template <class Function>
inline constexpr bool kIsHandWritten<Function, std::void_t<decltype(&Function::derivatives)>> =
    true;

template <class Function>
struct DensityTraits {
  static constexpr int kDimension = Function::dimension;
  static constexpr int kComponents = kComponentsOf<Function>;
  static constexpr int kVariables = kComponents * (kDimension + 1);
  using Numbering = Derivatives<kDimension, kComponents>;

  static_assert(kDimension >= 1 && kDimension <= 3, "a density's dimension is 1, 2 or 3");
  static_assert(kComponents >= 1 && kComponents <= 12, "a density has 1 to 12 components");
};

/// W and its derivatives at a state, whose entries are numbered as in Derivatives.
template <class T, class Function, int N>
TERRACE_FLAT_FUNCTION math::Jet<T, N> differentiate(const Function& density, const Site& site,
                                                    const Vec<T, N>& state) {
  using Traits = DensityTraits<Function>;
  using Number = std::conditional_t<kIsHandWritten<Function>, T, math::Jet<T, N>>;
  const auto seed = [&](Number& variable, int number) {
    if constexpr (kIsHandWritten<Function>) {
      variable = state[number];
    } else {
      variable.value = state[number];
      variable.firsts.use(number) = 1;
    }
  };
  const auto call = [&](const auto& u, const auto& grad) -> math::Jet<T, N> {
    if constexpr (kIsHandWritten<Function>) {
      return density.derivatives(site, u, grad).jet();
    } else {
      return density(site, u, grad);
    }
  };
  Vec<Number, Traits::kComponents> u;
  Mat<Number, Traits::kComponents, Traits::kDimension> grad;
  unrolled<Traits::kComponents>([&](int a) {
    seed(u[a], Traits::Numbering::u(a));
    unrolled<Traits::kDimension>([&](int i) { seed(grad[a][i], Traits::Numbering::grad(a, i)); });
  });
  if constexpr (Traits::kComponents == 1) {
    return call(u[0], grad[0]);
  } else {
    return call(u, grad);
  }
}

}  // namespace detail
}  // namespace terrace
