#include <algorithm>
#include <cmath>
#include <terrace/kernels/grid/grid.hpp>
#include <utility>

namespace terrace {
namespace {

void require_valid_box(const std::vector<Index>& points, const std::vector<double>& lengths) {
  require(!points.empty() && points.size() <= 3, "a grid has 1, 2 or 3 dimensions, not ",
          points.size());
  require(lengths.empty() || lengths.size() == points.size(), "a grid of ", points.size(),
          " dimensions needs as many lengths, not ", lengths.size());
  double total = 1;
  for (const Index count : points) {
    require(count >= 1 && count <= kMaxExtent, "a grid needs 1 to ", kMaxExtent,
            " points per side, not ", count);
    total *= static_cast<double>(count);
  }
  constexpr double kMaxPoints = 1e12;
  require(total <= kMaxPoints, "a grid of ", total, " points is beyond memory: the limit is ",
          kMaxPoints);
  for (const double length : lengths) {
    require(std::isfinite(length) && length > 0, "a grid's lengths must be positive, not ", length);
  }
}

}  // namespace

Grid::Grid(Context context, const PerSide<Index>& points, const PerSide<double>& lengths,
           const Boundary& boundary)
    : context_(std::move(context)),
      dimension_(static_cast<int>(points.size())),
      boundary_(std::make_shared<Boundary>(boundary)) {
  require_valid_box(points, lengths);
  boundary.require_valid(dimension_);
  const auto count = [&](int axis) { return axis < dimension_ ? points[axis] : 0; };
  // Among equal sides the caller's order stands: last contiguous, first slowest.
  std::array<int, 3> by_length{2, 1, 0};
  std::stable_sort(by_length.begin(), by_length.end(),
                   [&](int a, int b) { return count(a) > count(b); });
  if (count(by_length[1]) == count(by_length[2])) std::swap(by_length[1], by_length[2]);
  const int order[3] = {by_length[1], by_length[2], by_length[0]};

  int extents[3] = {1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (order[axis] < dimension_) extents[axis] = static_cast<int>(points[order[axis]]);
  }
  layout_ = Layout::ghosted(dimension_, extents, order);
  for (int axis = 0; axis < 3; ++axis) {
    if (uses(axis)) spacing_[axis] = (lengths.empty() ? 1.0 : lengths[order[axis]]) / cells(axis);
    layout_.periodic[axis] = wraps(axis);
  }
}

std::vector<Index> Grid::points() const {
  std::vector<Index> points(dimension_);
  for (int axis = 0; axis < 3; ++axis) {
    if (uses(axis)) points[user_axis(axis)] = extent(axis);
  }
  return points;
}

std::string Grid::shape() const {
  std::string text;
  for (const Index count : points()) text += (text.empty() ? "" : " x ") + std::to_string(count);
  return text;
}

std::vector<double> Grid::origin() const {
  std::vector<double> origin(dimension_);
  for (int axis = 0; axis < 3; ++axis) {
    if (uses(axis)) origin[user_axis(axis)] = node_position(axis, first_node(axis));
  }
  return origin;
}

std::vector<double> Grid::spacings() const {
  std::vector<double> spacings(dimension_);
  for (int axis = 0; axis < 3; ++axis) {
    if (uses(axis)) spacings[user_axis(axis)] = spacing(axis);
  }
  return spacings;
}

bool Grid::is_fixed_all_round() const {
  for (int axis = 0; axis < 3; ++axis) {
    if (uses(axis) && !(is_fixed(axis, 0) && is_fixed(axis, 1))) return false;
  }
  return true;
}

void Grid::require_zero_boundary(const char* user) const {
  bool zero = is_fixed_all_round();
  for (int axis = 0; axis < 3; ++axis) {
    zero &= !uses(axis) || (face(axis, 0).values.is_zero() && face(axis, 1).values.is_zero());
  }
  require(zero, user, " needs a grid with zero on its whole boundary; use Energy for others");
}

int Grid::cells(int axis) const {
  if (is_flat(axis)) return 1;
  return first_node(axis) + extent(axis) - (is_fixed(axis, 1) || wraps(axis) ? 0 : 1);
}

double Grid::node_position(int axis, int node) const {
  return spacing(axis) * (node == cells(axis) ? node - 1 + last_gap(axis) : node);
}

Grid Grid::coarsened(const AxisFlags& axes) const {
  Grid coarse = *this;
  int extents[3] = {extent(0), extent(1), extent(2)};
  for (int axis = 0; axis < 3; ++axis) {
    if (!axes[axis]) continue;
    require(extents[axis] >= 2, "an axis of one point cannot be coarsened");
    const int count = cells(axis);
    // A thin cell between two unknowns would defeat point smoothers, so it joins its neighbours.
    const bool joins_three =
        count % 2 == 1 && count >= 3 && last_gap_[axis] < 1 && !is_fixed(axis, 1);
    const int in_last_cell = joins_three ? 3 : 2 - count % 2;
    const int coarse_count = (count - in_last_cell) / 2 + 1;
    coarse.last_gap_[axis] = (in_last_cell - 1 + last_gap_[axis]) / 2;
    coarse.spacing_[axis] *= 2;
    extents[axis] -= std::max(count - coarse_count, 1);
  }
  coarse.layout_ = Layout::ghosted(dimension_, extents, layout_.user_axis);
  for (int axis = 0; axis < 3; ++axis) coarse.layout_.periodic[axis] = coarse.wraps(axis);
  return coarse;
}

}  // namespace terrace
