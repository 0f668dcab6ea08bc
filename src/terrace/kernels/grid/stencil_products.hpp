#pragma once

#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/kernels/products.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {

template <class T>
Products products(const Stencil<T>& a, const Vector<T>& b, const Vector<T>& x, const Vector<T>& y);

namespace detail {

KOKKOS_FORCEINLINE_FUNCTION Sums<4> product_terms(double b, double x, double y, double a_x) {
  return {{b * x, b * y, x * a_x, y * a_x}};
}

/// For any point arithmetic with `apply(field, point)`.
template <class T, class Operator>
Products launch_products(const Operator& a, const Vector<T>& source, const Vector<T>& first,
                         const Vector<T>& second) {
  require_alike("products", source, first, second);
  const T* b = source.data();
  const T* x = first.data();
  const T* y = second.data();
  Sums<4> sums{};
  reduce_into<Tail::padded>(
      sums, source.context(), "terrace::stencil::products", source.layout(),
      KOKKOS_LAMBDA(Point p) {
        return product_terms(b[p.index], x[p.index], y[p.index], a.apply(x, p));
      });
  note_streams(source.context(), y);
  source.context().settle();
  return {sums[0], sums[1], sums[2], sums[3]};
}

}  // namespace detail
}  // namespace terrace
