#include <algorithm>
#include <terrace/kernels/grid/axis_coarsening.hpp>

namespace terrace {
namespace {

using Taps = std::vector<AxisMap::Tap>;

// The points of one axis, continued across a periodic face.
struct Line {
  int extent, cells, first_node;
  bool wraps;
  double last_gap, spacing;
  int start, own;
  bool is_split;

  // Positions are in units of `unit`, a power of two of the spacing, so that weights are exact.
  Line(const Grid& grid, int axis, double unit)
      : extent(grid.extent(axis)),
        cells(grid.cells(axis)),
        first_node(grid.first_node(axis)),
        wraps(grid.wraps(axis)),
        last_gap(grid.last_gap(axis)),
        spacing(grid.spacing(axis) / unit),
        start(grid.layout().start[axis]),
        own(grid.layout().extent[axis]),
        is_split(grid.distribution()->partition().is_split()[axis]) {}

  bool has(int point) const { return wraps || (point >= 0 && point < extent); }
  int image(int point) const { return (point % extent + extent) % extent; }

  // Where a kernel finds a point.
  int column(int point) const {
    if (!is_split) return wraps ? image(point) : point;
    if (point < start - kDeepestGhosts || point >= start + own + kDeepestGhosts) {
      throw Error("a transfer reaches beyond its ghosts");
    }
    return point - start;
  }

  double position(int point) const {
    const double length = cells - 1 + last_gap;
    if (wraps) return spacing * (image(point) + length * (point - image(point)) / extent);
    const int node = point + first_node;
    return spacing * (node == cells ? length : node);
  }
};

// Away from the ends of an axis, a row repeats the one `period` before it, `shift` columns on.
AxisMap repeating_map(const Grid& target, int axis, int period, int shift,
                      const AxisMap::RowFunction& row_taps) {
  constexpr int kIrregularRows = 12;
  const int rows = target.layout().extent[axis];
  Taps latest[2];
  return {target.context(), rows, [&](int row, Taps& taps) {
            Taps& pattern = latest[row % period];
            if (row < kIrregularRows || row >= rows - kIrregularRows) {
              pattern.clear();
              row_taps(row + target.layout().start[axis], pattern);
            } else {
              for (AxisMap::Tap& tap : pattern) tap.column += shift;
            }
            taps = pattern;
          }};
}

}  // namespace

AxisCoarsening::AxisCoarsening(const Grid& fine, int axis)
    : axis_(axis), fine_(fine), coarse_(fine.coarsened({axis == 0, axis == 1, axis == 2})) {}

std::vector<AxisCoarsening> AxisCoarsening::factors(const GridPair& grids) {
  std::vector<AxisCoarsening> factors;
  for (int axis = 0; axis < 3; ++axis) {
    if (!grids.coarsens[axis]) continue;
    factors.push_back({factors.empty() ? grids.fine : factors.back().coarse(), axis});
  }
  return factors;
}

double AxisCoarsening::weight(int fine_point, int coarse_point) const {
  const Line fine(fine_, axis_, fine_.spacing(axis_));
  const Line coarse(coarse_, axis_, fine_.spacing(axis_));
  if (!fine.has(fine_point) || !coarse.has(coarse_point)) return 0;
  if (coarse_.is_flat(axis_)) return 1;
  const double x = fine.position(fine_point);
  const double centre = coarse.position(coarse_point);
  if (x == centre) return 1;
  const double foot = coarse.position(coarse_point + (x < centre ? -1 : 1));
  return std::max(0.0, (x - foot) / (centre - foot));
}

std::vector<int> AxisCoarsening::support(int coarse_point) const {
  const bool flat = coarse_.is_flat(axis_);
  const int centre = std::min(2 * coarse_point + fine_.first_node(axis_), fine_.extent(axis_) - 1);
  std::vector<int> points;
  for (int point = flat ? 0 : centre - 2; point <= (flat ? fine_.extent(axis_) - 1 : centre + 2);
       ++point) {
    if (weight(point, coarse_point) > 0) points.push_back(point);
  }
  return points;
}

AxisMap AxisCoarsening::prolongation() const {
  const Line coarse(coarse_, axis_, 1);
  return repeating_map(fine_, axis_, 2, 1, [&](int point, Taps& taps) {
    for (int near = point / 2 - 1; near <= point / 2 + 1; ++near) {
      const double entry = weight(point, near);
      if (entry > 0) taps.push_back({coarse.column(near), entry});
    }
  });
}

AxisMap AxisCoarsening::restriction(bool average) const {
  const Line fine(fine_, axis_, 1);
  return repeating_map(coarse_, axis_, 1, 2, [&](int coarse_point, Taps& taps) {
    double sum = 0;
    for (const int point : support(coarse_point)) {
      taps.push_back({fine.column(point), weight(point, coarse_point)});
      sum += taps.back().weight;
    }
    for (AxisMap::Tap& tap : taps) tap.weight /= average ? sum : 1;
  });
}

AxisMap AxisCoarsening::cubic_interpolation() const {
  const Line fine(fine_, axis_, fine_.spacing(axis_));
  const Line coarse(coarse_, axis_, fine_.spacing(axis_));
  const int lowest = -coarse.first_node;
  const int end = coarse.extent + (coarse_.is_fixed(axis_, 1) ? 1 : 0);
  const int count = coarse.wraps ? 4 : std::min(4, end - lowest);
  return repeating_map(fine_, axis_, 2, 1, [&](int point, Taps& taps) {
    int first = (point + fine.first_node) / 2 - coarse.first_node - 1;
    if (!coarse.wraps) first = std::clamp(first, lowest, end - count);
    for (int node = first; node < first + count; ++node) {
      double lagrange = 1;
      for (int other = first; other < first + count; ++other) {
        if (other == node) continue;
        lagrange *= (fine.position(point) - coarse.position(other)) /
                    (coarse.position(node) - coarse.position(other));
      }
      if (lagrange != 0) taps.push_back({coarse.column(node), lagrange});
    }
  });
}

AxisMap AxisCoarsening::galerkin(int coarse_step, int step) const {
  const Line fine(fine_, axis_, 1);
  return repeating_map(coarse_, axis_, 1, 2, [&](int coarse_point, Taps& taps) {
    for (const int point : support(coarse_point)) {
      const double product =
          weight(point, coarse_point) * weight(point + step, coarse_point + coarse_step);
      if (product > 0) taps.push_back({fine.column(point), product});
    }
  });
}

}  // namespace terrace
