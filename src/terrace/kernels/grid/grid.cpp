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

Grid::Grid(Context context, const PerSide<Index>& points, const PerSide<double>& lengths)
    : context_(std::move(context)), dimension_(static_cast<int>(points.size())) {
  require_valid_box(points, lengths);
  const auto count = [&](int axis) { return axis < dimension_ ? points[axis] : 0; };
  // Among equal sides the caller's order stands: last contiguous, first slowest.
  std::array<int, 3> by_length{2, 1, 0};
  std::stable_sort(by_length.begin(), by_length.end(),
                   [&](int a, int b) { return count(a) > count(b); });
  if (count(by_length[1]) == count(by_length[2])) std::swap(by_length[1], by_length[2]);
  const int order[3] = {by_length[1], by_length[2], by_length[0]};

  int extents[3] = {1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (order[axis] >= dimension_) continue;
    extents[axis] = static_cast<int>(points[order[axis]]);
    spacing_[axis] = (lengths.empty() ? 1.0 : lengths[order[axis]]) / (extents[axis] + 1);
  }
  layout_ = Layout::ghosted(dimension_, extents, order);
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

Grid Grid::coarsened(const AxisFlags& axes) const {
  Grid coarse = *this;
  int extents[3] = {extent(0), extent(1), extent(2)};
  for (int axis = 0; axis < 3; ++axis) {
    if (!axes[axis]) continue;
    require(extents[axis] >= 2, "an axis of one point cannot be coarsened");
    coarse.last_gap_[axis] = (last_gap_[axis] + extents[axis] % 2) / 2;
    coarse.spacing_[axis] *= 2;
    extents[axis] /= 2;
  }
  coarse.layout_ = Layout::ghosted(dimension_, extents, layout_.user_axis);
  return coarse;
}

}  // namespace terrace
