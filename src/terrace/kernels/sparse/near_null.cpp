#include <terrace/kernels/sparse/grouping.hpp>
#include <terrace/kernels/sparse/near_null.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

using namespace detail;

constexpr const char* kPurpose = "the near-null space";

// The triangle R of an aggregate's modes B = Q R, and its inverse. A dependent mode has a zero row.
struct ModeFactors {
  const Offset* starts;
  const int* members;
  const double* modes;
  int width, block;
  double* triangles;
  double* inverses;

  KOKKOS_INLINE_FUNCTION void add_members(int aggregate) const {
    double* r = triangles + Index{aggregate} * width * width;
    for (int n = 0; n < width * width; ++n) r[n] = 0;
    for (Offset m = starts[aggregate]; m < starts[aggregate + 1]; ++m) {
      for (Index i = Index{members[m]} * block; i < Index{members[m] + 1} * block; ++i) {
        double row[kMaxWidth];
        for (int c = 0; c < width; ++c) row[c] = modes[i * width + c];
        rotate_in(row, 0, r);
      }
    }
  }

  // Another rank's triangle stands for its members.
  KOKKOS_INLINE_FUNCTION void add_triangle(int aggregate, const double* other) const {
    for (int first = 0; first < width; ++first) {
      double row[kMaxWidth];
      for (int c = first; c < width; ++c) row[c] = other[first * width + c];
      rotate_in(row, first, triangles + Index{aggregate} * width * width);
    }
  }

  KOKKOS_INLINE_FUNCTION void invert(int aggregate) const {
    double* r = triangles + Index{aggregate} * width * width;
    double* inverse = inverses + Index{aggregate} * width * width;
    for (int n = 0; n < width * width; ++n) inverse[n] = 0;
    for (int c = 0; c < width; ++c) {
      double square = 0;
      for (int above = 0; above <= c; ++above)
        square += r[above * width + c] * r[above * width + c];
      if (r[c * width + c] * r[c * width + c] > 1e-18 * square) continue;
      double row[kMaxWidth];
      for (int d = c; d < width; ++d) {
        row[d] = r[c * width + d];
        r[c * width + d] = 0;
      }
      rotate_in(row, c + 1, r);
    }
    for (int c = 0; c < width; ++c) {
      for (int row = c; row >= 0 && r[c * width + c] != 0; --row) {
        double sum = row == c ? 1 : 0;
        for (int d = row + 1; d <= c; ++d) sum -= r[row * width + d] * inverse[d * width + c];
        inverse[row * width + c] = r[row * width + row] != 0 ? sum / r[row * width + row] : 0;
      }
    }
  }

  // Givens rotations fold a row, from its column `first` on, into the triangle.
  KOKKOS_INLINE_FUNCTION void rotate_in(double* row, int first, double* r) const {
    for (int c = first; c < width; ++c) {
      if (row[c] == 0) continue;
      double* target = r + Index{c} * width;
      const double square = target[c] * target[c] + row[c] * row[c];
      if (square == 0) continue;
      const double over_length = 1 / math::sqrt(square);
      const double cosine = target[c] * over_length;
      const double sine = row[c] * over_length;
      for (int d = c; d < width; ++d) {
        const double kept = target[d];
        target[d] = cosine * kept + sine * row[d];
        row[d] = cosine * row[d] - sine * kept;
      }
    }
  }
};

void factor_modes(const Halo& aggregates, Index work, const ModeFactors& factors) {
  const Context& context = aggregates.context();
  const char* label = "terrace::sparse::factor_modes";
  const int size = factors.width * factors.width;
  for_each_item(
      context, label, {aggregates.size(), work},
      KOKKOS_LAMBDA(int aggregate) { factors.add_members(aggregate); });
  start_returning(aggregates, factors.triangles + Index{aggregates.own()} * size, size);
  finish_returning<double>(
      aggregates, size, KOKKOS_LAMBDA(int aggregate, const double* other) {
        factors.add_triangle(aggregate, other);
      });
  for_each_item(
      context, label, {aggregates.own(), work},
      KOKKOS_LAMBDA(int aggregate) { factors.invert(aggregate); });
  fill_ghosts(aggregates, factors.inverses, size);
}

template <int Width>
struct SmoothModes {
  MatrixRows a;
  const double* diagonal;
  const int* aggregate_of;  // by unknown
  const double* modes;
  const double* inverses;
  const Offset* offsets;
  const int* indices;
  float* weights;
  int any_width;
  double step;

  KOKKOS_INLINE_FUNCTION void operator()(int i) const {
    constexpr int kSlots = kMostWeights;
    const int width = Width > 0 ? Width : any_width;
    const int length = static_cast<int>(offsets[i + 1] - offsets[i]);
    if (aggregate_of[i] < 0) {
      for (Offset n = offsets[i] * width; n < offsets[i + 1] * width; ++n) weights[n] = 0;
      return;
    }
    int pattern[kSlots];
    for (int s = 0; s < kSlots; ++s) pattern[s] = s < length ? indices[offsets[i] + s] : -1;
    double sums[kSlots][Width > 0 ? Width : kMaxWidth] = {};
    const double factor = diagonal[i] != 0 ? -step / diagonal[i] : 0;
    for (Offset n = a.offsets[i], end = a.offsets[i + 1]; n < end; ++n) {
      const int j = a.indices[n];
      const int aggregate = aggregate_of[j];
      if (aggregate < 0) continue;
      int slot = 0;
      for (int s = 0; s < kSlots; ++s) slot += pattern[s] == aggregate ? s : 0;
      const double value = factor * a.values[n];
      for (int c = 0; c < width; ++c) sums[slot][c] += value * modes[Index{j} * width + c];
    }
    for (int c = 0; c < width; ++c) sums[0][c] += modes[Index{i} * width + c];
    for (int s = 0; s < length; ++s) {
      const double* inverse = inverses + Index{pattern[s]} * width * width;
      for (int c = 0; c < width; ++c) {
        double weight = 0;
        for (int d = 0; d <= c; ++d) weight += sums[s][d] * inverse[d * width + c];
        weights[(offsets[i] + s) * width + c] = static_cast<float>(weight);
      }
    }
  }
};

}  // namespace

Modes modes_from(const Vector<double>& vectors, int block) {
  const int count = vectors.layout().components;
  const Index stride = vectors.layout().storage;
  const auto rows = static_cast<int>(vectors.size() / count);
  const auto values = allocate<double>(vectors.context(), vectors.size(), kPurpose);
  for (int c = 0; c < count; ++c) {
    const double largest = max_norm(vectors.component(c));
    require(std::isfinite(largest), "near-null vector ", c + 1, " holds NaN or infinity");
    require(largest > 0 || count > 1, "the near-null vector is zero");
    const double* in = vectors.data() + c * stride;
    double* out = values.data() + c;
    for_each_item(
        vectors.context(), "terrace::sparse::interleave_modes", {rows, rows},
        KOKKOS_LAMBDA(int i) { out[Index{i} * count] = largest > 0 ? in[i] / largest : 0; });
  }
  return {values, count, block};
}

Modes constant_modes(const Context& context, int rows, int block) {
  const auto values = allocate<double>(context, Index{rows} * block, kPurpose);
  double* out = values.data();
  for_each_item(
      context, "terrace::sparse::constant_modes", {rows, rows}, KOKKOS_LAMBDA(int i) {
        for (int c = 0; c < block; ++c) out[Index{i} * block + c] = i % block == c ? 1 : 0;
      });
  return {values, block, block};
}

Vector<double> rigid_body_modes(const Vector<double>& coordinates) {
  const int axes = coordinates.layout().components;
  require(axes == 2 || axes == 3, "rigid-body modes need 2 or 3 coordinates for each node, not ",
          axes);
  const auto nodes = static_cast<int>(coordinates.size() / axes);
  const Index rows = coordinates.size();
  Vector<double> modes(coordinates.context(),
                       Layout::flat(rows).with_components(axes == 2 ? 3 : 6));
  const double* in = coordinates.data();
  const Index in_stride = coordinates.layout().storage;
  double* out = modes.data();
  const Index stride = modes.layout().storage;
  const bool has_first = Ownership(modes.context().ranks(), nodes).holds(0);
  const Sums<3> first = sum_over_items<3>(
      modes.context(), "terrace::sparse::first_node", {has_first ? 1 : 0, 0},
      KOKKOS_LAMBDA(int /*node*/) {
        return Sums<3>{{in[0], in[in_stride], axes == 3 ? in[2 * in_stride] : 0}};
      });
  for_each_item(
      modes.context(), "terrace::sparse::rigid_body_modes", {nodes, rows}, KOKKOS_LAMBDA(int node) {
        double* own = out + Index{node} * axes;
        int rotation = axes;
        for (int u = 0; u < axes; ++u) {
          own[u * stride + u] = 1;
          // About the first node, since the origin may be far away.
          for (int v = u + 1; v < axes; ++v, ++rotation) {
            own[rotation * stride + u] = first.values[v] - in[v * in_stride + node];
            own[rotation * stride + v] = in[u * in_stride + node] - first.values[u];
          }
        }
      });
  return modes;
}

ModalLevel smooth_modes(const SparseMatrix& a, const RowMeasures& measures, double weight,
                        const ShortRows& pattern, const Aggregates& aggregates,
                        const Modes& modes) {
  const Context& context = a.context();
  const int width = modes.count;
  const int block = modes.block;
  const int* of_node = aggregates.of_row.data();
  const Groups members = group_by_key(context, {a.rows() / block, a.rows() / block}, nullptr,
                                      of_node, aggregates.halo.size(), PlaceNothing{});
  const Index size = Index{aggregates.halo.size()} * width * width;
  const auto triangles = allocate<double>(context, size, kPurpose);
  const auto inverses = allocate<double>(context, size, kPurpose);
  factor_modes(aggregates.halo, Index{a.rows()} * width * width,
               {members.starts.data(), members.members.data(), modes.values.data(), width, block,
                triangles.data(), inverses.data()});

  const List<int> of_unknown(context, a.halo().size());
  const FixedRows fixed(measures);
  int* aggregate_of = of_unknown.data();
  for_each_item(
      context, "terrace::sparse::spread_aggregates", {a.rows(), a.rows()},
      KOKKOS_LAMBDA(int i) { aggregate_of[i] = fixed.holds(i) ? -1 : of_node[i / block]; });
  Labels labels(aggregates.halo);
  fill_ghost_labels(a.halo(), labels, aggregate_of);
  const auto all_modes = with_ghosts(a.halo(), modes.values, width);
  const ShortRows::Packed p = pattern.packed(block, width);
  visit_width(width, [&](auto constant) {
    for_each_item(
        context, "terrace::sparse::smooth_modes", rows_of(a),
        SmoothModes<decltype(constant)::value>{
            a.data(), measures.diagonal.data(), aggregate_of, all_modes.data(), inverses.data(),
            p.rows.offsets.data(), p.rows.indices.data(), p.weights, width, weight});
  });
  const auto own = std::make_pair(Index{0}, Index{aggregates.halo.own()} * width * width);
  return {{aggregates.halo, width, p.rows}, {Kokkos::subview(triangles, own), width, width}};
}

}  // namespace terrace
