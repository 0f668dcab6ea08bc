#include <algorithm>
#include <cmath>
#include <limits>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/traversal/launch.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

using detail::for_each_point;
using detail::Point;
using detail::reduce;
using detail::Sums;
using detail::Tail;

template <class T>
void fill(Vector<T>& x, double value) {
  T* out = x.data();
  const auto entry = static_cast<T>(value);
  for_each_point<Tail::masked>(
      x.context(), "terrace::vector::fill", x.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = entry; });
}

template <class In, class Out>
void scale(double a, const Vector<In>& x, Vector<Out>& y) {
  require_alike("scale", y, x);
  const In* in = x.data();
  Out* out = y.data();
  const auto factor = static_cast<std::common_type_t<In, Out>>(a);
  for_each_point<Tail::masked>(
      y.context(), "terrace::vector::scale", y.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = static_cast<Out>(factor * in[p.index]); });
}

template <class In, class Out>
double scale_and_dot(double a, const Vector<In>& x, Vector<Out>& y, const Vector<double>& z) {
  require_alike("scale_and_dot", y, x, z);
  const In* in = x.data();
  const double* other = z.data();
  Out* out = y.data();
  return reduce<1, Tail::masked>(
      y.context(), "terrace::vector::scale_and_dot", y.layout(), KOKKOS_LAMBDA(Point p) {
        const double entry = a * in[p.index];
        const double term = entry * other[p.index];
        out[p.index] = static_cast<Out>(entry);
        return Sums<1>{{term}};
      })[0];
}

template <class In, class T>
void add(double a, const Vector<In>& x, double b, const Vector<T>& y, Vector<T>& z) {
  require_alike("add", z, x, y);
  const In* first = x.data();
  const T* second = y.data();
  T* out = z.data();
  for_each_point<Tail::masked>(
      z.context(), "terrace::vector::add", z.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = T(a) * first[p.index] + T(b) * second[p.index]; });
  detail::note_streams(z.context(), first, second, out);
}

template <class T>
double add_and_square(double a, const Vector<T>& x, double b, const Vector<T>& y, double c,
                      Vector<T>& z) {
  require_alike("add_and_square", z, x, y);
  const T* first = x.data();
  const T* second = y.data();
  T* out = z.data();
  return reduce<1, Tail::masked>(
      z.context(), "terrace::vector::add_and_square", z.layout(), KOKKOS_LAMBDA(Point p) {
        const T sum = T(a) * first[p.index] + T(b) * second[p.index] + T(c) * out[p.index];
        out[p.index] = sum;
        return Sums<1>{{double{sum} * sum}};
      })[0];
}

template <class In, class T>
double dot(const Vector<In>& x, const Vector<T>& y) {
  require_alike("dot", x, y);
  const In* first = x.data();
  const T* second = y.data();
  return reduce<1, Tail::masked>(
      x.context(), "terrace::vector::dot", x.layout(),
      KOKKOS_LAMBDA(Point p) { return Sums<1>{{double{first[p.index]} * second[p.index]}}; })[0];
}

template <class In, class T>
std::array<double, 2> dots(const Vector<In>& x, const Vector<T>& y, const Vector<T>& z) {
  require_alike("dots", z, x, y);
  const In* first = x.data();
  const T* second = y.data();
  const T* common = z.data();
  const auto sums = reduce<2, Tail::masked>(
      z.context(), "terrace::vector::dots", z.layout(), KOKKOS_LAMBDA(Point p) {
        const double factor = common[p.index];
        return Sums<2>{{factor * first[p.index], factor * second[p.index]}};
      });
  return {sums[0], sums[1]};
}

Evaluation add_linear_term(double factor, const Vector<double>& linear, const Vector<double>& x,
                           const Vector<double>& previous, Vector<double>& gradient) {
  require_alike("add_linear_term", gradient, linear, x, previous);
  const double* coefficients = linear.data();
  const double* to = x.data();
  const double* from = previous.data();
  double* g = gradient.data();
  const auto sums = reduce<4, Tail::masked>(
      x.context(), "terrace::vector::add_linear_term", x.layout(), KOKKOS_LAMBDA(Point p) {
        const double coefficient = factor * coefficients[p.index];
        const double term = coefficient * to[p.index];
        const double entry = g[p.index] + coefficient;
        const double slope = entry * (to[p.index] - from[p.index]);
        g[p.index] = entry;
        return Sums<4>{{term, math::abs(term), entry * entry, slope}};
      });
  return {sums[0], sums[1], norm_from_square(gradient, sums[2]), sums[3]};
}

void remove_mean(Vector<double>& x) {
  double* data = x.data();
  const auto sum = reduce<1, Tail::masked>(
      x.context(), "terrace::vector::sum", x.layout(),
      KOKKOS_LAMBDA(Point p) { return Sums<1>{{data[p.index]}}; });
  const double mean = sum[0] / static_cast<double>(global_size(x));
  for_each_point<Tail::masked>(
      x.context(), "terrace::vector::remove_mean", x.layout(),
      KOKKOS_LAMBDA(Point p) { data[p.index] -= mean; });
}

template <class T>
double max_norm(const Vector<T>& x) {
  const T* in = x.data();
  const auto largest = reduce<1, Tail::masked, Reduction::maximum>(
      x.context(), "terrace::vector::max_norm", x.layout(),
      KOKKOS_LAMBDA(Point p) { return Sums<1>{{math::abs(in[p.index])}}; });
  return std::max(largest[0], 0.0);
}

template <class T>
double norm_from_square(const Vector<T>& x, double square) {
  if (std::isnan(square) || (square > 1e-280 && std::isfinite(square))) return std::sqrt(square);
  const double largest = max_norm(x);
  if (largest == 0 || std::isinf(largest)) return largest;
  const T* in = x.data();
  const auto relative = reduce<1, Tail::masked>(
      x.context(), "terrace::vector::scaled_norm", x.layout(), KOKKOS_LAMBDA(Point p) {
        const double ratio = in[p.index] / largest;
        return Sums<1>{{ratio * ratio}};
      });
  return largest * std::sqrt(relative[0]);
}

template <class T>
double norm(const Vector<T>& x) {
  return norm_from_square(x, dot(x, x));
}

#define TERRACE_INSTANTIATE_MIXED(In, T)                                                       \
  template void scale(double, const Vector<In>&, Vector<T>&);                                  \
  template void add(double, const Vector<In>&, double, const Vector<T>&, Vector<T>&);          \
  template double scale_and_dot(double, const Vector<In>&, Vector<T>&, const Vector<double>&); \
  template double dot(const Vector<In>&, const Vector<T>&);                                    \
  template std::array<double, 2> dots(const Vector<In>&, const Vector<T>&, const Vector<T>&);
#define TERRACE_INSTANTIATE(T)                                                               \
  TERRACE_INSTANTIATE_MIXED(T, T)                                                            \
  template void fill(Vector<T>&, double);                                                    \
  template double add_and_square(double, const Vector<T>&, double, const Vector<T>&, double, \
                                 Vector<T>&);                                                \
  template double max_norm(const Vector<T>&);                                                \
  template double norm_from_square(const Vector<T>&, double);                                \
  template double norm(const Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)
TERRACE_INSTANTIATE_MIXED(float, double)
template void scale(double, const Vector<double>&, Vector<float>&);
template double scale_and_dot(double, const Vector<double>&, Vector<float>&, const Vector<double>&);

}  // namespace terrace
