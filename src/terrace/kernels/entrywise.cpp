#include <cstdint>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/math.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {

using detail::for_each_point;
using detail::Point;
using detail::reduce;
using detail::Sums;
using detail::Tail;

// A hash of the index rather than a generator, whose stream would depend on the threads. On a grid
// it is the index in the whole, so that the ranks do not matter either.
void fill_signs(Vector<double>& x, unsigned seed) {
  constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
  const Layout& layout = x.layout();
  const std::uint64_t row = layout.whole[2];
  const std::uint64_t plane = row * layout.whole[1];
  const std::uint64_t own = row > 0
                                ? layout.start[0] * plane + layout.start[1] * row + layout.start[2]
                                : x.context().ranks().rank() * kGolden;
  for (int n = 0; n < layout.components; ++n) {
    Vector<double> part = x.component(n);
    double* out = part.data();
    const std::uint64_t start = (std::uint64_t{seed} << 40) + own +
                                n * (row > 0 ? plane * layout.whole[0] : layout.storage);
    for_each_point<Tail::masked>(
        x.context(), "terrace::vector::fill_signs", part.layout(), KOKKOS_LAMBDA(Point p) {
          std::uint64_t bits = start + p.i * plane + p.j * row + p.k + 1;
          for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29)) * kGolden;
          out[p.index] = (bits >> 63) == 0 ? 1.0 : -1.0;
        });
  }
}

void multiply(const Vector<double>& x, const Vector<double>& y, Vector<double>& z) {
  require_alike("multiply", z, x, y);
  const double* first = x.data();
  const double* second = y.data();
  double* out = z.data();
  for_each_point<Tail::masked>(
      z.context(), "terrace::vector::multiply", z.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = first[p.index] * second[p.index]; });
}

void divide(const Vector<double>& x, const Vector<double>& y, Vector<double>& z) {
  require_alike("divide", z, x, y);
  const double* top = x.data();
  const double* bottom = y.data();
  double* out = z.data();
  for_each_point<Tail::masked>(
      z.context(), "terrace::vector::divide", z.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = top[p.index] / bottom[p.index]; });
}

void raise_to_magnitude(const Vector<double>& x, Vector<double>& y) {
  require_alike("raise_to_magnitude", y, x);
  const double* in = x.data();
  double* out = y.data();
  for_each_point<Tail::masked>(
      y.context(), "terrace::vector::raise_to_magnitude", y.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = math::max(math::abs(in[p.index]), out[p.index]); });
}

void replace_below(Vector<double>& x, double least, double replacement) {
  double* out = x.data();
  for_each_point<Tail::masked>(
      x.context(), "terrace::vector::replace_below", x.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = out[p.index] < least ? replacement : out[p.index]; });
}

double min_entry(const Vector<double>& x) {
  const double* in = x.data();
  return -reduce<1, Tail::masked, Reduction::maximum>(
      x.context(), "terrace::vector::min_entry", x.layout(),
      KOKKOS_LAMBDA(Point p) { return Sums<1>{{-in[p.index]}}; })[0];
}

double weighted_square(const Vector<double>& weights, const Vector<double>& x) {
  require_alike("weighted_square", x, weights);
  const double* weight = weights.data();
  const double* in = x.data();
  return reduce<1, Tail::masked>(
      x.context(), "terrace::vector::weighted_square", x.layout(),
      KOKKOS_LAMBDA(Point p) { return Sums<1>{{weight[p.index] * in[p.index] * in[p.index]}}; })[0];
}

// These reach any entry of `whole`, so they must not share a pass with the kernels around them.
void gather(const Vector<double>& whole, const Offsets& offsets, Vector<double>& part) {
  const double* in = whole.data();
  const Index* offset = offsets.data();
  double* out = part.data();
  part.context().flush();
  for_each_point<Tail::exact>(
      part.context(), "terrace::vector::gather", part.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] = in[offset[p.index]]; });
  part.context().flush();
}

void scatter(const Vector<double>& part, const Offsets& offsets, Vector<double>& whole) {
  const double* in = part.data();
  const Index* offset = offsets.data();
  double* out = whole.data();
  part.context().flush();
  for_each_point<Tail::exact>(
      part.context(), "terrace::vector::scatter", part.layout(),
      KOKKOS_LAMBDA(Point p) { out[offset[p.index]] = in[p.index]; });
  part.context().flush();
}

}  // namespace terrace
