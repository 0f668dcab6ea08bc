#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Point;
using detail::Sums;
using detail::Tail;

template <class T, class StencilPoint>
void launch_apply(const StencilPoint& a, T b_factor, const T* b, T a_factor, const T* x,
                  Vector<T>& y) {
  T* out = y.data();
  detail::for_each_point<Tail::padded>(
      y.context(), "terrace::stencil::apply", y.layout(),
      KOKKOS_LAMBDA(Point p) { p.store(out, b_factor * b[p.index] + a_factor * a.apply(x, p)); });
}

// y = b_factor b + a_factor A x
template <class T>
void apply_and_add(const Stencil<T>& a, T b_factor, const Vector<T>& b, T a_factor,
                   const Vector<T>& x, Vector<T>& y) {
  require_alike("applying a stencil", a, b, x, y);
  require_distinct("applying a stencil", x, y);
  const Batch batch(a.context());
  request_ghosts(a, x);
  detail::visit_stencil(a, [&](const auto& point) {
    launch_apply(point, b_factor, b.data(), a_factor, x.data(), y);
  });
}

template <class Out, class StencilPoint>
double launch_scaled_residual(const StencilPoint& a, const double* b, const double* x,
                              double factor, Vector<Out>& r) {
  Out* out = r.data();
  Sums<1> square{};
  detail::reduce_into<Tail::padded>(
      square, r.context(), "terrace::stencil::scaled_residual", r.layout(), KOKKOS_LAMBDA(Point p) {
        const double entry = factor * (b[p.index] - a.apply(x, p));
        p.store(out, static_cast<Out>(entry));
        return Sums<1>{{entry * entry}};
      });
  detail::note_streams(r.context(), b, x, out);
  r.context().settle();
  return square[0];
}

}  // namespace

template <class T>
void apply(const Stencil<T>& a, const Vector<T>& x, Vector<T>& y) {
  apply_and_add(a, T{0}, x, T{1}, x, y);
}

template <class T>
void residual(const Stencil<T>& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) {
  apply_and_add(a, T{1}, b, T{-1}, x, r);
}

void add_product(const Stencil<double>& a, const Stencil<double>& transpose, double factor,
                 const Vector<double>& x, double b_factor, const Vector<double>& b,
                 Vector<double>& y) {
  require_alike("applying a stencil", a, transpose, b, x, y);
  require_distinct("applying a stencil", x, y);
  const Batch batch(a.context());
  request_ghosts(a, x);
  detail::visit_stored_stencil(a, transpose, [&](const auto& point) {
    launch_apply(point, b_factor, b.data(), factor, x.data(), y);
  });
}

template <class Out>
double scaled_residual(const Stencil<double>& a, const Vector<double>& b, const Vector<double>& x,
                       double factor, Vector<Out>& r) {
  require_alike("residual", a, b, x, r);
  require_distinct("residual", x, r);
  const Batch batch(a.context());
  request_ghosts(a, x);
  return detail::visit_stencil(a, [&](const auto& point) {
    return launch_scaled_residual(point, b.data(), x.data(), factor, r);
  });
}

#define TERRACE_INSTANTIATE(T)                                                               \
  template void apply(const Stencil<T>&, const Vector<T>&, Vector<T>&);                      \
  template void residual(const Stencil<T>&, const Vector<T>&, const Vector<T>&, Vector<T>&); \
  template double scaled_residual(const Stencil<double>&, const Vector<double>&,             \
                                  const Vector<double>&, double, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
