#include <algorithm>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/weighted_rows.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Point;

// Lagrange interpolation through `Taps` nodes along one axis. Fine point 2c + 1 is coarse point c;
// fine point 2c lies in gap c, between coarse points c - 1 and c. The boundary is a node with
// value zero, and near it the nodes shift inwards.
template <class T, int Taps>
class AxisInterpolation {
 public:
  /// Gap c reads coarse points c - kReach to c + kReach - 1, which covers every shift.
  static constexpr int kReach = Taps - 1;

  AxisInterpolation(const GridPair& grids, int axis)
      : coarsens_(grids.coarsens[axis]),
        count_(grids.coarse.extent(axis)),
        fine_start_(grids.fine.layout().start[axis]),
        coarse_start_(grids.beside_fine.layout().start[axis]) {
    const double last_gap = grids.coarse.last_gap(axis);
    const int gaps[kKinds] = {0, count_ - 1, count_, count_ / 2};
    for (int kind = 0; kind < kKinds; ++kind) {
      const int gap = gaps[kind];
      const int first = first_node(gap);
      const int end = std::min(first + Taps, count_ + 1);
      const auto position = [&](int node) { return node < count_ ? node : count_ - 1 + last_gap; };
      for (int node = std::max(first, 0); node < std::min(end, count_); ++node) {
        double weight = 1;
        for (int other = first; other < end; ++other) {
          if (other != node) weight *= (gap - 0.5 - position(other)) / (node - position(other));
        }
        weight_[kind][node - gap + kReach] = static_cast<T>(weight);
      }
    }
    if (Taps == 2) weight_[kInner][0] = weight_[kInner][1] = T(0.5);
  }

  /// Gaps and points are counted from this rank's first.
  KOKKOS_FORCEINLINE_FUNCTION T weight(int own_gap, int tap) const {
    const int gap = own_gap + coarse_start_;
    const T first = weight_[kFirst][tap];
    const T before_last = weight_[kBeforeLast][tap];
    const T last = weight_[kLast][tap];
    T value = weight_[kInner][tap];
    if (Taps > 2) value = gap == count_ - 1 ? before_last : value;
    if (Taps > 2) value = gap == 0 ? first : value;
    return gap == count_ ? last : value;
  }

  KOKKOS_FORCEINLINE_FUNCTION detail::Window<T, Taps> window(int own_fine) const {
    const int fine = own_fine + fine_start_;
    detail::Window<T, Taps> result{(coarsens_ ? fine / 2 : fine) - coarse_start_, {1}};
    if (!coarsens_ || fine % 2 == 1) return result;
    const int gap = fine / 2 - coarse_start_;
    result.first = first_node(fine / 2) - coarse_start_;
    TERRACE_UNROLL
    for (int n = 0; n < Taps; ++n) {
      const int tap = result.first + n - gap + kReach;
      result.weight[n] = tap < 2 * kReach ? weight(gap, tap) : T(0);
    }
    return result;
  }

 private:
  enum Kind { kFirst, kBeforeLast, kLast, kInner, kKinds };

  KOKKOS_FORCEINLINE_FUNCTION int first_node(int gap) const {
    const int centred = gap - Taps / 2;
    const int latest = count_ + 1 - Taps;
    const int first = centred < latest ? centred : latest;
    return first > -1 ? first : -1;
  }

  bool coarsens_;
  int count_, fine_start_, coarse_start_;
  T weight_[kKinds][2 * kReach] = {};
};

// With a coarsened row, a point of the launch writes two fine points.
template <class T, int Taps, int Outer, bool Inner>
struct ProlongationKernel {
  using Value = T;
  using Axis = AxisInterpolation<T, Taps>;
  using Reach = detail::ColumnReach<1, Inner ? Axis::kReach : 0, Inner ? Axis::kReach - 1 : 0>;

  Axis planes, rows, columns;
  int outer_axis;
  Layout fine_layout, coarse_layout;
  const T* coarse;
  T* fine;
  int width;
  bool adds;

  struct Row {
    detail::WeightedRows<T, Taps, Outer> column_sum;
    Axis columns;
    T* out;
    int width;
    int kept_width;

    KOKKOS_FORCEINLINE_FUNCTION void write(const Point& p, int k, Index index, T value) const {
      const T old = out[index];
      const T total = value + (k < kept_width ? old : T(0));
      out[index] = !p.near_end || k < width ? total : T(0);
    }

    template <class Columns>
    KOKKOS_FORCEINLINE_FUNCTION void operator()(const Point& p, const Columns& sum) const {
      const Index k = p.k;
      const T coincident = sum(k);
      if (!Inner) return write(p, p.k, k, coincident);
      T between = 0;
      TERRACE_UNROLL
      for (int tap = 0; tap < 2 * Axis::kReach; ++tap) {
        between += (Taps == 2 && !p.near_end ? T(0.5) : columns.weight(p.k, tap)) *
                   sum(k + tap - Axis::kReach);
      }
      write(p, 2 * p.k, 2 * k, between);
      write(p, 2 * p.k + 1, 2 * k + 1, coincident);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Row at_row(int i, int j) const {
    return {{coarse, coarse_layout, planes.window(i), rows.window(j), outer_axis},
            columns,
            fine + i * fine_layout.stride[0] + j * fine_layout.stride[1],
            width,
            adds ? width : 0};
  }
};

template <int Taps, class T>
void interpolate(const GridPair& grids, const Vector<T>& field, Vector<T>& fine, Update update) {
  require(grids.fine.is_fixed_all_round(), "this prolongation needs Dirichlet faces");
  require_alike("prolongation", grids.fine, fine);
  require_alike("prolongation", grids.coarse, field);
  const Batch batch(fine.context());
  const Vector<T>& coarse = grids.fetch(field, Taps - 1);
  detail::Sites sites(fine.layout());
  // A row begins in a gap, which may be a ghost.
  const int width = sites.width + grids.lead(2);
  if (grids.coarsens[2]) {
    sites.width = (width + 1) / 2;
    sites.column_step = 2;
  }
  grids.visit([&](auto outer, auto inner) {
    using Kernel = ProlongationKernel<T, Taps, decltype(outer)::value, decltype(inner)::value>;
    detail::for_each_transfer_point(fine.context(), "terrace::transfer::prolong", sites,
                                    Kernel{{grids, 0},
                                           {grids, 1},
                                           {grids, 2},
                                           grids.coarsens[1] ? 1 : 0,
                                           fine.layout(),
                                           coarse.layout(),
                                           coarse.data(),
                                           fine.data() - grids.lead(2),
                                           width,
                                           update == Update::add});
  });
  detail::note_streams(fine.context(), fine.data());
}

}  // namespace

template <class T>
void prolong(const GridPair& grids, const Vector<T>& coarse, Vector<T>& fine, Update update) {
  interpolate<2>(grids, coarse, fine, update);
}

void interpolate_cubic(const GridPair& grids, const Vector<double>& coarse, Vector<double>& fine,
                       Update update) {
  // It reads further than one plane away, so no kernel that writes `coarse` may share its pass.
  fine.context().flush();
  interpolate<4>(grids, coarse, fine, update);
  fine.context().flush();
}

template void prolong(const GridPair&, const Vector<float>&, Vector<float>&, Update);
template void prolong(const GridPair&, const Vector<double>&, Vector<double>&, Update);

}  // namespace terrace
