#include <terrace/kernels/grid/restriction.hpp>
#include <terrace/kernels/grid/weighted_rows.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Point;

template <class T>
struct AxisRestriction {
  int halving = 0;
  int last = 0;
  /// 1 if this rank's first point lies on a coarse one, and the fine point before that is a ghost.
  int lead = 0;
  // The fourth weight is zero. It completes a pair of entries: GCC does not vectorize half a pair.
  T inner[4] = {};
  T end[4] = {};

  AxisRestriction(const GridPair& grids, int axis, bool average)
      : halving(grids.coarsens[axis] ? 1 : 0),
        last(grids.coarse.extent(axis) - 1 - grids.beside_fine.layout().start[axis]),
        lead(grids.lead(axis)) {
    const double inner_column[3] = {0.5, 1, 0.5};
    const double end_column[3] = {0.5, 1, grids.last_weight(axis)};
    for (int tap = 0; tap < 3; ++tap) {
      inner[tap] = static_cast<T>(inner_column[tap] / (average ? 2 : 1));
      end[tap] = static_cast<T>(end_column[tap] / (average ? 1.5 + end_column[2] : 1));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T weight(bool is_last, int tap) const {
    const T usual = inner[tap];
    const T at_end = end[tap];
    return is_last ? at_end : usual;
  }
  KOKKOS_FORCEINLINE_FUNCTION detail::Window<T, 3> window(int coarse) const {
    return {(coarse << halving) - lead,
            {weight(coarse == last, 0), weight(coarse == last, 1), weight(coarse == last, 2)}};
  }
};

// Launched on the fine rows that hold coarse points, so that it can share a pass with the kernels
// that produce them.
template <class T, int Outer, bool Inner>
struct RestrictionKernel {
  using Value = T;
  using Reach = detail::ColumnReach<Inner ? 2 : 1, 0, Inner ? 2 : 0>;

  AxisRestriction<T> planes, rows, columns;
  Layout fine_layout, coarse_layout;
  const T* fine;
  T* coarse;

  struct Row {
    detail::WeightedRows<T, 3, Outer> column_sum;
    AxisRestriction<T> columns;
    T* out;

    template <class Columns>
    KOKKOS_FORCEINLINE_FUNCTION void operator()(const Point& p, const Columns& sum) const {
      const bool at_end = p.is_at(columns.last);
      const Index k = p.k;
      const T value = Inner ? columns.weight(at_end, 0) * sum(2 * k) +
                                  columns.weight(at_end, 1) * sum(2 * k + 1) +
                                  columns.weight(at_end, 2) * sum(2 * k + 2) +
                                  columns.inner[3] * sum(2 * k + 3)
                            : sum(k);
      out[k] = p.inside ? value : T(0);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Row at_row(int fine_i, int fine_j) const {
    const int i = (fine_i + planes.lead) >> planes.halving;
    const int j = (fine_j + rows.lead) >> rows.halving;
    return {{fine - columns.lead, fine_layout, planes.window(i), rows.window(j), rows.halving},
            columns,
            coarse + i * coarse_layout.stride[0] + j * coarse_layout.stride[1]};
  }
};

template <class T>
void launch_restriction(const GridPair& grids, bool average, const Vector<T>& fine,
                        Vector<T>& coarse) {
  detail::Sites sites(fine.layout());
  sites.width = coarse.layout().extent[2];
  sites.column_step = grids.coarsens[2] ? 2 : 1;
  for (int axis = 0; axis < 2; ++axis) {
    sites.first[axis] = grids.coarsens[axis] ? 1 - grids.lead(axis) : 0;
    sites.step[axis] = grids.coarsens[axis] ? 2 : 1;
  }
  grids.visit([&](auto outer, auto inner) {
    using Kernel = RestrictionKernel<T, decltype(outer)::value, decltype(inner)::value>;
    detail::for_each_transfer_point(fine.context(), "terrace::transfer::restrict", sites,
                                    Kernel{{grids, 0, average},
                                           {grids, 1, average},
                                           {grids, 2, average},
                                           fine.layout(),
                                           coarse.layout(),
                                           fine.data(),
                                           coarse.data()});
  });
}

template <class T>
void restrict_field(const GridPair& grids, bool average, const Vector<T>& fine, Vector<T>& coarse) {
  require(grids.fine.is_fixed_all_round(), "this restriction needs Dirichlet faces");
  require_alike("restriction", grids.fine, fine);
  require_alike("restriction", grids.coarse, coarse);
  const Batch batch(fine.context());
  // The fourth weight must not meet a NaN that an earlier field has left.
  grids.fine.distribution()->request_ghosts(fine, {{1, 1, 2}, true});
  grids.deliver(coarse, [&](Vector<T>& out) { launch_restriction(grids, average, fine, out); });
}

}  // namespace

template <class T>
void restrict_sum(const GridPair& grids, const Vector<T>& fine, Vector<T>& coarse) {
  restrict_field(grids, false, fine, coarse);
}

template <class T>
void restrict_average(const GridPair& grids, const Vector<T>& fine, Vector<T>& coarse) {
  restrict_field(grids, true, fine, coarse);
}

#define TERRACE_INSTANTIATE(T)                                               \
  template void restrict_sum(const GridPair&, const Vector<T>&, Vector<T>&); \
  template void restrict_average(const GridPair&, const Vector<T>&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
