#pragma once

// Value, gradient and Hessian of  f(u) = u·A u / 2 + weight * sum of W(x_p, u_p) - source·u.

#include <functional>
#include <optional>
#include <terrace/kernels/grid/sample.hpp>
#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/measures.hpp>

namespace terrace {

/// An energy density W and its derivatives with respect to u, at one point.
template <class T>
struct BasicDensity {
  T value;
  T first;
  T second;
};
using Density = BasicDensity<double>;

namespace detail {

template <class T, class Function>
struct DensityKernel {
  Coordinates position;
  Function density;
  T weight;
  const T* u;
  T* first;
  T* second;

  KOKKOS_FORCEINLINE_FUNCTION Sums<2> operator()(const Point& p) const {
    const auto w = density(position(p), u[p.index]);
    first[p.index] = weight * static_cast<T>(w.first);
    second[p.index] = weight * static_cast<T>(w.second);
    const double value = weight * w.value;
    return {{value, math::abs(value)}};
  }
};

}  // namespace detail

/// The one kernel that is compiled with the user's functor. It writes weight * W' and weight * W'',
/// and sums weight * W and its magnitude.
template <class T>
using DensityPass = std::function<void(const Grid&, double weight, const Vector<T>& u,
                                       Vector<T>& first, Vector<T>& second, detail::Sums<2>&)>;

/// `density` is a device functor `BasicDensity<T>(Position, T u)`.
template <class T, class Function>
DensityPass<T> density_pass(const Function& density) {
  return [density](const Grid& grid, double weight, const Vector<T>& u, Vector<T>& first,
                   Vector<T>& second, detail::Sums<2>& sums) {
    detail::reduce_into<detail::Tail::exact>(
        sums, grid.context(), "terrace::energy::density", grid.layout(),
        detail::DensityKernel<T, Function>{detail::Coordinates(grid), density,
                                           static_cast<T>(weight), u.data(), first.data(),
                                           second.data()});
  };
}

template <class T>
struct GridEnergy {
  Stencil<T> quadratic;  ///< A, with constant coefficients
  DensityPass<T> density;
  double weight = 1;
  std::optional<Vector<T>> source{};
};

/// One pass over memory. The Hessian is A with `curvature` as its shifts.
template <class T>
Evaluation evaluate_energy(const GridEnergy<T>& energy, const Vector<T>& u,
                           const Vector<T>& previous, Vector<T>& gradient, Vector<T>& curvature);

}  // namespace terrace
