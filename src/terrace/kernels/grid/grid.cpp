#include <algorithm>
#include <cmath>
#include <terrace/kernels/grid/grid.hpp>
#include <terrace/kernels/ranks/agreement.hpp>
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
  constexpr double kMaxPoints = 1e15;
  require(total <= kMaxPoints, "a grid of ", total, " points is beyond memory: the limit is ",
          kMaxPoints);
  for (const double length : lengths) {
    require(std::isfinite(length) && length > 0, "a grid's lengths must be positive, not ", length);
  }
}

}  // namespace

Grid::Grid(const Context& context, const PerSide<Index>& points, const PerSide<double>& lengths,
           const Boundary& boundary)
    : dimension_(static_cast<int>(points.size())), boundary_(std::make_shared<Boundary>(boundary)) {
  const Communicator& ranks = context.ranks();
  ranks.together([&] {
    arrange(points, lengths);
    require_same_on_ranks(ranks, "points, lengths and kinds of faces, those of the whole grid",
                          [&] {
                            std::string text = shape();
                            for (int axis = 0; axis < 3; ++axis) {
                              text += join_text(' ', spacing(axis), ' ', is_fixed(axis, 0),
                                                is_fixed(axis, 1), wraps(axis));
                            }
                            return text;
                          });
  });
  distribute(context, Partition::cartesian(grid_shape(), ranks.size(), ranks.size()));
}

Grid::Grid(const Context& context, const PerSide<Index>& points, const PerSide<double>& lengths,
           const Boundary& boundary, const GridPart& own_part)
    : Grid(context, points, lengths, boundary) {
  distribute(context,
             context.ranks().together([&] { return partition_from(context.ranks(), own_part); }));
}

void Grid::arrange(const PerSide<Index>& points, const PerSide<double>& lengths) {
  require_valid_box(points, lengths);
  boundary_->require_valid(dimension_);
  const auto count = [&](int axis) { return axis < dimension_ ? points[axis] : 0; };
  // Among equal sides the caller's order stands: last contiguous, first slowest.
  std::array<int, 3> by_length{2, 1, 0};
  std::stable_sort(by_length.begin(), by_length.end(),
                   [&](int a, int b) { return count(a) > count(b); });
  if (count(by_length[1]) == count(by_length[2])) std::swap(by_length[1], by_length[2]);
  const int order[3] = {by_length[1], by_length[2], by_length[0]};

  for (int axis = 0; axis < 3; ++axis) {
    user_axis_[axis] = order[axis];
    if (!uses(axis)) continue;
    extent_[axis] = static_cast<int>(points[order[axis]]);
    spacing_[axis] = (lengths.empty() ? 1.0 : lengths[order[axis]]) / cells(axis);
  }
}

GridShape Grid::grid_shape() const { return {dimension_, extent_, {wraps(0), wraps(1), wraps(2)}}; }

void Grid::distribute(const Context& context, Partition partition) {
  distribution_ = std::make_shared<Distribution>(context, std::move(partition), user_axis_);
}

Partition Grid::partition_from(const Communicator& ranks, const GridPart& own_part) const {
  const auto dimension = static_cast<std::size_t>(dimension_);
  require(own_part.first.size() == dimension && own_part.points.size() == dimension,
          "a rank's part of a grid of ", dimension,
          " dimensions needs as many first points and sides");
  Piece own{ranks.rank(), {{0, 0, 0}, {1, 1, 1}}};
  const bool owns_points = std::count(own_part.points.begin(), own_part.points.end(), 0) == 0;
  for (int axis = 0; axis < 3 && owns_points; ++axis) {
    if (!uses(axis)) continue;
    const Index first = own_part.first[user_axis(axis)];
    const Index count = own_part.points[user_axis(axis)];
    require(first >= 0 && count > 0 && count <= extent(axis) - first, "a rank's part has ", count,
            " points from number ", first, " along ", "xyz"[user_axis(axis)], ", but the grid is ",
            shape());
    own.region.begin[axis] = static_cast<int>(first);
    own.region.end[axis] = static_cast<int>(first + count);
  }
  std::vector<Piece> pieces = ranks.gather_all(std::vector<Piece>(owns_points ? 1 : 0, own));
  Index covered = 0;
  for (const Piece& other : pieces) {
    require(
        !owns_points || other.rank == own.rank || intersection(own.region, other.region).is_empty(),
        "the parts of ranks ", own.rank, " and ", other.rank, " overlap");
    covered += other.region.size();
  }
  ranks.agree();
  require(covered == grid_shape().all().size(), "the ranks' parts hold ", covered,
          " points, but the grid is ", shape());
  return {grid_shape(), std::move(pieces)};
}

GridPart Grid::own_part() const {
  GridPart part{std::vector<Index>(dimension_), std::vector<Index>(dimension_)};
  for (int axis = 0; axis < 3; ++axis) {
    if (!uses(axis)) continue;
    part.first[user_axis(axis)] = layout().start[axis];
    part.points[user_axis(axis)] = layout().extent[axis];
  }
  return part;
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
  std::array<int, 3>& extents = coarse.extent_;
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
  // A coarse point goes with the fine one at its place. On a free face that is the last.
  const auto coarse_cut = [&](int axis, int cut) {
    if (!axes[axis]) return cut;
    const bool ends_on_face = !is_fixed(axis, 1) && !wraps(axis);
    return std::min((cut + 1 - first_node(axis)) / 2, extents[axis] - (ends_on_face ? 1 : 0));
  };
  coarse.distribute(context(), distribution_->partition().mapped(coarse.grid_shape(), coarse_cut));
  return coarse;
}

Grid Grid::gathered(int components) const {
  const Communicator& ranks = context().ranks();
  const Index least_points = (ranks.options().least_unknowns - 1) / components / components + 1;
  Grid result = *this;
  if (auto fewer = distribution_->partition().gathered(least_points, ranks.size())) {
    result.distribute(context(), std::move(*fewer));
  }
  return result;
}

}  // namespace terrace
