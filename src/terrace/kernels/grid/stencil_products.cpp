#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/grid/stencil_products.hpp>

namespace terrace {

template <class T>
Products products(const Stencil<T>& a, const Vector<T>& b, const Vector<T>& x, const Vector<T>& y) {
  require_alike("products", a, b);
  const Batch batch(a.context());
  request_ghosts(a, x);
  return detail::visit_stencil(
      a, [&](const auto& point) { return detail::launch_products(point, b, x, y); });
}

#define TERRACE_INSTANTIATE(T)                                                      \
  template Products products(const Stencil<T>&, const Vector<T>&, const Vector<T>&, \
                             const Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
