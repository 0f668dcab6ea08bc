#include <terrace/kernels/math.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/edge_transfer.hpp>
#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using namespace detail;
using Edge = EdgeTransfer::Edge;

constexpr const char* kPurpose = "the edges of the mesh";

// Both are -1 for an empty row.
struct Ends {
  int tail = -1, head = -1;
  bool is_valid = true;

  KOKKOS_INLINE_FUNCTION Ends(const MatrixRows& gradient, int edge) {
    for (Offset n = gradient.offsets[edge]; n < gradient.offsets[edge + 1]; ++n) {
      const double value = gradient.values[n];
      if (value == 0) continue;
      int& end = value < 0 ? tail : head;
      is_valid = is_valid && end < 0 && math::abs(math::abs(value) - 1) < 1e-6;
      end = gradient.indices[n];
    }
    is_valid = is_valid && (tail < 0 ? head < 0 : head >= 0 && head != tail);
  }
};

int checked_axes(const SparseMatrix& gradient, const Vector<double>& coordinates) {
  const int axes = coordinates.layout().components;
  require(axes == 2 || axes == 3, "edge elements need coordinates along 2 or 3 axes, not ", axes);
  require(gradient.context().ranks().maximum(axes) == axes,
          "the coordinates must have the same axes on all ranks");
  require(gradient.global_columns() > 0 &&
              coordinates.layout() == gradient.column_layout().with_components(axes),
          "the discrete gradient has ", gradient.columns(),
          " columns, but there are coordinates of ", coordinates.size() / axes, " nodes");
  require(coordinates.context() == gradient.context(),
          "the coordinates and the discrete gradient belong to different Contexts");
  require(std::isfinite(norm(coordinates)), "the coordinates hold NaN or infinity");
  const MatrixRows rows = gradient.data();
  const Index bad = first_where(
      gradient.context(), "terrace::edges::check", gradient.rows(),
      KOKKOS_LAMBDA(Index edge) { return !Ends(rows, static_cast<int>(edge)).is_valid; });
  const Ownership& edges = gradient.row_ownership();
  require(bad < 0, "row ", edges.first() + bad, " of the discrete gradient, counted from ",
          edges.base(),
          ", must hold 1 and -1 at the two nodes of its "
          "edge; keep the columns of the nodes on the boundary too");
  return axes;
}

double largest_extent(const SparseMatrix& gradient, const Vector<double>& coordinates) {
  Vector<double> extents = zeros_like(gradient);
  double largest = 0;
  for (int axis = 0; axis < coordinates.layout().components; ++axis) {
    apply(gradient, coordinates.component(axis), extents);
    largest = std::max(largest, max_norm(extents));
  }
  require(largest > 0, "by these coordinates, every edge has the length 0");
  return largest;
}

// Each component over all local numbers, which lasts as the Halo's scratch does.
const double* with_ghost_nodes(const Halo& nodes, const Vector<double>& nodal) {
  const double* in = nodal.data();
  if (nodes.is_empty()) return in;
  const int width = nodal.layout().components;
  const Index own = nodes.own();
  const Index size = nodes.size();
  start_sharing_each<double>(
      nodes, width, KOKKOS_LAMBDA(int node, int c) { return in[c * own + node]; });
  auto* all = static_cast<double*>(nodes.scratch(sizeof(double) * width));
  const double* ghosts = finish_sharing<double>(nodes);
  for_each_item(
      nodes.context(), "terrace::edges::ghost_nodes", {nodes.size(), size * width},
      KOKKOS_LAMBDA(int node) {
        for (int c = 0; c < width; ++c) {
          all[c * size + node] = node < own ? in[c * own + node] : ghosts[(node - own) * width + c];
        }
      });
  return all;
}

DeviceArray<const Edge> list_edges(const SparseMatrix& gradient, const Vector<double>& coordinates,
                                   const Vector<double>& eliminated, Vector<double>& fixed_nodes) {
  const auto edges = allocate<Edge>(gradient.context(), gradient.rows(), kPurpose);
  const MatrixRows rows = gradient.data();
  const double unit = largest_extent(gradient, coordinates);
  const int axes = coordinates.layout().components;
  const Halo& halo = gradient.halo();
  const Index nodes = halo.size();
  const int own = halo.own();
  Vector<double> fixed_ghosts(gradient.context(), Layout::flat(halo.ghost_count()));
  const double* positions = with_ghost_nodes(halo, coordinates);
  const double* is_eliminated = eliminated.data();
  double* is_fixed = fixed_nodes.data();
  double* is_ghost_fixed = fixed_ghosts.data();
  for_each_item(
      gradient.context(), "terrace::edges::list", rows_of(gradient), KOKKOS_LAMBDA(int number) {
        const Ends ends(rows, number);
        Edge edge{};
        if (ends.tail >= 0 && is_eliminated[number] != 0) {
          for (int end = 0; end < 2; ++end) {
            const int node = end == 0 ? ends.tail : ends.head;
            Kokkos::atomic_exchange(node < own ? is_fixed + node : is_ghost_fixed + node - own,
                                    1.0);
          }
        } else if (ends.tail >= 0) {
          edge = {ends.tail, ends.head, {}};
          for (int axis = 0; axis < axes; ++axis) {
            const double* along = positions + axis * nodes;
            edge.vector[axis] = static_cast<float>((along[ends.head] - along[ends.tail]) / unit);
          }
        }
        edges(number) = edge;
      });
  start_returning(halo, fixed_ghosts.data());
  add_returns(halo, is_fixed);
  gradient.context().fence();
  return edges;
}

Prolongation from_ends(const DeviceArray<const Edge>& edges, const Halo& nodes, float of_tail,
                       float of_head) {
  const Context& context = nodes.context();
  const int count = static_cast<int>(edges.extent(0));
  const auto offsets = allocate<Offset>(context, Index{count} + 1, kPurpose);
  const Index entries = counts_to_starts(
      context, "terrace::edges::starts", count, offsets.data(),
      KOKKOS_LAMBDA(int n) { return edges(n).tail != edges(n).head ? 2 : 0; });
  const auto indices = allocate<int>(context, entries, kPurpose);
  const auto weights = allocate<float>(context, entries, kPurpose);
  for_each_item(
      context, "terrace::edges::ends", {count, entries}, KOKKOS_LAMBDA(int n) {
        if (edges(n).tail != edges(n).head) {
          indices(offsets(n)) = edges(n).tail;
          weights(offsets(n)) = of_tail;
          indices(offsets(n) + 1) = edges(n).head;
          weights(offsets(n) + 1) = of_head;
        }
      });
  return {nodes, 1, {offsets, indices, weights}};
}

}  // namespace

EdgeTransfer::EdgeTransfer(const SparseMatrix& gradient, const Vector<double>& coordinates,
                           const Vector<double>& eliminated)
    : nodes_(gradient.halo()),
      axes_(checked_axes(gradient, coordinates)),
      fixed_nodes_(context(), gradient.column_layout()),
      edges_(list_edges(gradient, coordinates, eliminated, fixed_nodes_)),
      difference_(from_ends(edges_, nodes_, -1, 1)) {
  const std::size_t bytes = sizeof(double) * (1 + axes_);
  nodes_.to_ghosts().reserve(bytes);
  nodes_.to_owners().reserve(bytes);
  if (!nodes_.is_empty()) nodes_.scratch(bytes);
}

Prolongation EdgeTransfer::mean() const { return from_ends(edges_, nodes_, 0.5, 0.5); }

template <class T>
void EdgeTransfer::restrict_residual(const Vector<T>& edges, Vector<double>& nodal) const {
  const WeightRows::Data incident = difference_.by_node().data();
  const Edge* table = edges_.data();
  const Index own = nodes_.own();
  const int width = 1 + axes_;
  const T* in = edges.data();
  double* out = nodal.data();
  auto* ghosts =
      static_cast<double*>(nodes_.scratch(nodes_.is_empty() ? 0 : sizeof(double) * width));
  for_each_item(
      context(), "terrace::edges::restrict", {nodes_.size(), difference_.entries()},
      KOKKOS_LAMBDA(int node) {
        double potential = 0;
        T field[3] = {};
        for (Offset n = incident.offsets[node]; n < incident.offsets[node + 1]; ++n) {
          const int edge = incident.indices[n];
          const T value = in[edge];
          potential += incident.weights[n] * value;
          for (int axis = 0; axis < 3; ++axis) field[axis] += table[edge].vector[axis] * value;
        }
        double* first = node < own ? out + node : ghosts + (node - own) * width;
        const Index stride = node < own ? own : 1;
        first[0] = potential;
        first[stride] = 0.5 * field[0];
        first[2 * stride] = 0.5 * field[1];
        if (width == 4) first[3 * stride] = 0.5 * field[2];
      });
  start_returning(nodes_, ghosts, width);
  finish_returning<double>(
      nodes_, width, KOKKOS_LAMBDA(int node, const double* terms) {
        for (int c = 0; c < width; ++c) out[c * own + node] += terms[c];
      });
}

template <class T>
void EdgeTransfer::add_correction(double factor, const Vector<double>& nodal,
                                  Vector<T>& edges) const {
  const Edge* table = edges_.data();
  const double* potential = with_ghost_nodes(nodes_, nodal);
  // Even the edges that are left out read a node.
  if (nodes_.size() == 0) return;
  const double* x = potential + nodes_.size();
  const double* y = x + nodes_.size();
  // In two dimensions it meets only zeros.
  const double* z = axes_ == 3 ? y + nodes_.size() : y;
  T* out = edges.data();
  for_each_item(
      context(), "terrace::edges::prolong", {difference_.rows(), difference_.entries()},
      KOKKOS_LAMBDA(int n) {
        const Edge edge = table[n];
        const double along = edge.vector[0] * (x[edge.tail] + x[edge.head]) +
                             edge.vector[1] * (y[edge.tail] + y[edge.head]) +
                             edge.vector[2] * (z[edge.tail] + z[edge.head]);
        out[n] +=
            static_cast<T>(factor * (potential[edge.head] - potential[edge.tail] + 0.5 * along));
      });
}

template void EdgeTransfer::restrict_residual(const Vector<float>&, Vector<double>&) const;
template void EdgeTransfer::restrict_residual(const Vector<double>&, Vector<double>&) const;
template void EdgeTransfer::add_correction(double, const Vector<double>&, Vector<float>&) const;
template void EdgeTransfer::add_correction(double, const Vector<double>&, Vector<double>&) const;

SparseMatrix EdgeTransfer::weighted_by_directions(const SparseMatrix& a) const {
  const auto values = allocate<double>(context(), a.entries(), kPurpose);
  const MatrixRows rows = a.data();
  const DeviceArray<const Edge> edges = with_ghosts(a.halo(), edges_);
  const Edge* table = edges.data();
  double* out = values.data();
  for_each_item(
      context(), "terrace::edges::weigh", rows_of(a), KOKKOS_LAMBDA(int i) {
        const double x = table[i].vector[0];
        const double y = table[i].vector[1];
        const double z = table[i].vector[2];
        for (Offset n = rows.offsets[i]; n < rows.offsets[i + 1]; ++n) {
          const float* other = table[rows.indices[n]].vector;
          out[n] = 0.5 * rows.values[n] * (x * other[0] + y * other[1] + z * other[2]);
        }
      });
  context().fence();
  return a.with_values(values);
}

}  // namespace terrace
