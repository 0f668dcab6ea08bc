#include <terrace/kernels/aggregation/network.hpp>
#include <terrace/kernels/grid/stencil_products.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

struct Rows {
  const int* first_link;
  const Network::Link* links;
  const float* shifts;

  explicit Rows(const Network& a)
      : first_link(a.first_link.data()), links(a.links.data()), shifts(a.shifts.data()) {}

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T apply(const T* x, int node) const {
    const T own = x[node];
    const Network::Link* link = links + first_link[node];
    const int count = first_link[node + 1] - first_link[node];
    const auto flux = [&](int n) { return link[n].weight * (own - x[link[n].to]); };
    T sum = shifts[node] * own;
    // Most nodes have a lattice's links.
    if (count == 6) return ((sum + flux(0)) + flux(1)) + flux(2) + ((flux(3) + flux(4)) + flux(5));
    if (count == 4) return (sum + flux(0)) + flux(1) + (flux(2) + flux(3));
    T other = 0;
    int n = 0;
    for (; n + 1 < count; n += 2) {
      sum += flux(n);
      other += flux(n + 1);
    }
    return (n < count ? sum + flux(n) : sum) + other;
  }
};

detail::Items all_nodes(const Network& a) { return {a.nodes, a.links.size()}; }

template <bool Forward, class T>
void relax_colour(const Network& a, int colour, const T* b, T* x, float weight) {
  const Rows rows(a);
  const int* first_node = a.first_node.data() + Index{colour} * a.cells.per_colour();
  const float* inverse_diagonal = a.inverse_diagonal.data();
  detail::for_each_item(
      a.context, "terrace::network::colour", {a.cells.per_colour(), a.links.size() / 2},
      KOKKOS_LAMBDA(int cell) {
        const int first = first_node[cell];
        const int count = first_node[cell + 1] - first;
        for (int n = 0; n < count; ++n) {
          const int node = first + (Forward ? n : count - 1 - n);
          x[node] += weight * inverse_diagonal[node] * (b[node] - rows.apply(x, node));
        }
      });
}

}  // namespace

template <class T>
void sweep(const Network& a, const Vector<T>& b, Vector<T>& x, double weight, SweepOrder order) {
  for (int n = 0; n < 2; ++n) {
    if (order == SweepOrder::forward) {
      relax_colour<true>(a, n, b.data(), x.data(), static_cast<float>(weight));
    } else {
      relax_colour<false>(a, 1 - n, b.data(), x.data(), static_cast<float>(weight));
    }
  }
}

template <class T>
void sweep_from_zero(const Network& a, const Vector<T>& b, Vector<T>& x, double weight) {
  fill(x, 0);
  sweep(a, b, x, weight, SweepOrder::forward);
}

template <class T>
void residual(const Network& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) {
  const Rows rows(a);
  const T* source = b.data();
  const T* in = x.data();
  T* out = r.data();
  detail::for_each_item(
      a.context, "terrace::network::residual", all_nodes(a),
      KOKKOS_LAMBDA(int node) { out[node] = source[node] - rows.apply(in, node); });
}

template <class T>
Products products(const Network& a, const Vector<T>& b, const Vector<T>& x, const Vector<T>& y) {
  const Rows rows(a);
  const T* sources = b.data();
  const T* first = x.data();
  const T* second = y.data();
  const auto sums = detail::sum_over_items<4>(
      a.context, "terrace::network::products", all_nodes(a), KOKKOS_LAMBDA(int node) {
        return detail::product_terms(sources[node], first[node], second[node],
                                     rows.apply(first, node));
      });
  return {sums[0], sums[1], sums[2], sums[3]};
}

#define TERRACE_INSTANTIATE(T)                                                            \
  template void sweep(const Network&, const Vector<T>&, Vector<T>&, double, SweepOrder);  \
  template void sweep_from_zero(const Network&, const Vector<T>&, Vector<T>&, double);    \
  template void residual(const Network&, const Vector<T>&, const Vector<T>&, Vector<T>&); \
  template Products products(const Network&, const Vector<T>&, const Vector<T>&, const Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
