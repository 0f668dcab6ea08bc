#include <algorithm>
#include <optional>
#include <terrace/kernels/aggregation/network.hpp>
#include <terrace/kernels/grid/stencil_products.hpp>
#include <terrace/kernels/upload.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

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

detail::Items own_nodes(const Network& a) { return {a.nodes, a.links.size()}; }

// Runs `kernel(cell)` on a range of the cells at seams.
template <class Kernel>
void for_each_border_cell(const Network& a, const char* label, int first, int end,
                          const Kernel& kernel) {
  const int* border = a.seams->border.data() + first;
  const Index links = a.links.size() * (end - first) / std::max(a.cells.numbers(), 1);
  detail::for_each_item(
      a.context, label, {end - first, links}, KOKKOS_LAMBDA(int n) { kernel(border[n]); });
}

template <bool Forward, class T>
struct RelaxCell {
  Rows rows;
  const int* first_node;
  const float* inverse_diagonal;
  const T* b;
  T* x;
  float weight;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int cell) const {
    const int first = first_node[cell];
    const int count = first_node[cell + 1] - first;
    for (int n = 0; n < count; ++n) {
      const int node = first + (Forward ? n : count - 1 - n);
      x[node] += weight * inverse_diagonal[node] * (b[node] - rows.apply(x, node));
    }
  }
};

enum class Ghosts { stale, current };

template <bool Forward, class T>
void relax_colour(const Network& a, int colour, const Vector<T>& b, Vector<T>& x, double weight,
                  Ghosts ghosts = Ghosts::stale) {
  const char* label = "terrace::network::colour";
  const RelaxCell<Forward, T> relax{
      Rows(a),  a.first_node.data(),       a.inverse_diagonal.data(), b.data(),
      x.data(), static_cast<float>(weight)};
  const int first = colour * a.cells.per_colour();
  const detail::Items cells{a.cells.per_colour(), a.links.size() / 2};
  if (!a.seams || ghosts == Ghosts::current) {
    return detail::for_each_item(
        a.context, label, cells, KOKKOS_LAMBDA(int n) { relax(first + n); });
  }
  detail::Seams& seams = *a.seams;
  const bool* is_border = seams.is_border.data();
  seams.nodes.start(x.data());
  detail::for_each_item(
      a.context, label, cells, KOKKOS_LAMBDA(int n) {
        if (!is_border[first + n]) relax(first + n);
      });
  seams.nodes.finish(x.data());
  const int ends[] = {0, seams.red_border, static_cast<int>(seams.border.size())};
  for_each_border_cell(a, label, ends[colour], ends[colour + 1], relax);
}

// The boundary has one node. Ghost cells have none unless another rank says so.
void reset_outer_counts(const Network& a) {
  int* counts = a.first_node.data() + a.cells.numbers();
  const int outer = 1 + a.cells.ghosts();
  detail::for_each_item(
      a.context, "terrace::network::outer_counts", {outer, outer},
      KOKKOS_LAMBDA(int n) { counts[n] = n == 0 ? 1 : 0; });
}

Index sum_over_ranks(const Context& context, int count) {
  return static_cast<Index>(context.ranks().sum(count));
}

}  // namespace

Network::Network(const Context& context, Partition cell_partition)
    : context(context),
      dimension(cell_partition.shape().dimension),
      partition(std::make_shared<const Partition>(std::move(cell_partition))),
      cells(detail::cells_of(*partition, context.ranks().rank())),
      first_node(context, Index{cells.all_numbers()} + 1) {}

void Network::number_nodes(const Reach& ghost_cells) {
  reset_outer_counts(*this);
  std::optional<detail::ListCopy> ghosts;
  if (partition->pieces().size() > 1) {
    ghosts = detail::cell_copy(context, *partition, *partition, ghost_cells);
    ghosts->run(first_node.data(), first_node.data());
  }
  const int total = counts_to_starts(context, first_node);
  const auto boundary = std::make_pair(cells.numbers(), cells.numbers() + 1);
  nodes = download(context, Kokkos::subview(first_node.array(), boundary)).front();
  ghost_nodes = total - nodes - 1;
  all_nodes = sum_over_ranks(context, nodes);
  if (!ghosts) return;
  seams = std::make_shared<detail::Seams>(context, *partition, std::move(*ghosts), first_node);
}

void Network::allocate_rows() {
  first_link = {context, Index{nodes} + 1};
  shifts = {context, nodes};
  inverse_diagonal = {context, nodes};
}

void Network::allocate_links() {
  const int count = counts_to_starts(context, first_link);
  links = {context, count};
  sides = {context, count};
  all_links = sum_over_ranks(context, count);
}

template <class T>
void sweep(const Network& a, const Vector<T>& b, Vector<T>& x, double weight, SweepOrder order) {
  for (int n = 0; n < 2; ++n) {
    if (order == SweepOrder::forward) {
      relax_colour<true>(a, n, b, x, weight);
    } else {
      relax_colour<false>(a, 1 - n, b, x, weight);
    }
  }
}

template <class T>
void sweep_from_zero(const Network& a, const Vector<T>& b, Vector<T>& x, double weight) {
  Vector<T> with_ghosts(x.context(), x.view());
  fill(with_ghosts, 0);
  relax_colour<true>(a, 0, b, x, weight, Ghosts::current);
  relax_colour<true>(a, 1, b, x, weight);
}

// The nodes at seams are done twice, which is cheaper than telling them from the others.
template <class T>
void residual(const Network& a, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) {
  const char* label = "terrace::network::residual";
  const Rows rows(a);
  const T* source = b.data();
  const T* in = x.data();
  T* out = r.data();
  const auto at_node = KOKKOS_LAMBDA(int node) { out[node] = source[node] - rows.apply(in, node); };
  if (a.seams) a.seams->nodes.start(in);
  detail::for_each_item(a.context, label, own_nodes(a), at_node);
  if (!a.seams) return;
  a.seams->nodes.finish(const_cast<T*>(in));
  const int* first_node = a.first_node.data();
  for_each_border_cell(
      a, label, 0, static_cast<int>(a.seams->border.size()), KOKKOS_LAMBDA(int cell) {
        for (int node = first_node[cell]; node < first_node[cell + 1]; ++node) at_node(node);
      });
}

template <class T>
Products products(const Network& a, const Vector<T>& b, const Vector<T>& x, const Vector<T>& y) {
  const Rows rows(a);
  const T* sources = b.data();
  const T* first = x.data();
  const T* second = y.data();
  update_ghosts(a, x);
  const auto sums = detail::sum_over_items<4>(
      a.context, "terrace::network::products", own_nodes(a), KOKKOS_LAMBDA(int node) {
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
