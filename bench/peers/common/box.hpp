// The grid of a peer's problem, and fields on the whole of it.
#pragma once

#include <cstddef>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

namespace peers {

/// Interior points of the unit square or cube, numbered with the last axis contiguous.
struct Box {
  std::vector<int> points;

  [[nodiscard]] int dimension() const { return static_cast<int>(points.size()); }
  [[nodiscard]] double spacing(int axis) const { return 1.0 / (points[axis] + 1); }
  /// The size of the Laplacian's two off-diagonal entries along `axis`.
  [[nodiscard]] double coupling(int axis) const {
    return (points[axis] + 1.0) * (points[axis] + 1.0);
  }
  [[nodiscard]] std::size_t stride(int axis) const {
    return std::accumulate(points.begin() + axis + 1, points.end(), std::size_t{1},
                           std::multiplies<>());
  }
  [[nodiscard]] std::size_t size() const { return points[0] * stride(0); }
  [[nodiscard]] int index(int axis, std::size_t point) const {
    return static_cast<int>(point / stride(axis) % points[axis]);
  }
  /// The next point in the direction `step`, -1 or 1, unless that is on the boundary.
  [[nodiscard]] std::optional<std::size_t> neighbour(int axis, std::size_t point, int step) const {
    if (index(axis, point) == (step < 0 ? 0 : points[axis] - 1)) {
      return std::nullopt;
    }
    return step < 0 ? point - stride(axis) : point + stride(axis);
  }
};

/// One value per interior point.
using Field = std::vector<double>;

double distance(Field const& a, Field const& b);
double norm(Field const& a);

/// The numbers [first, end) of this rank's points, if the ranks share the first axis evenly.
struct OwnedPoints {
  explicit OwnedPoints(Box const& box);

  std::size_t first;
  std::size_t end;
};

/// Joins the ranks' slabs, cut along the first axis in rank order, on every rank.
Field join_slabs(Field const& slab);

}  // namespace peers
