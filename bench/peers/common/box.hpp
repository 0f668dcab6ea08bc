// The grid of a peer's problem, and plain whole-grid arithmetic that checks a peer's answer without
// the peer's help.
#pragma once

#include <cstddef>
#include <vector>

namespace peers {

/// Interior points of the unit square or cube. The last axis is contiguous.
struct Box {
  std::vector<int> points;

  [[nodiscard]] int dimension() const { return static_cast<int>(points.size()); }
  [[nodiscard]] double spacing(int axis) const { return 1.0 / (points[axis] + 1); }
  /// The size of the stencil's two off-diagonal entries along `axis`.
  [[nodiscard]] double coupling(int axis) const { return 1.0 / (spacing(axis) * spacing(axis)); }
  [[nodiscard]] std::size_t stride(int axis) const;
  [[nodiscard]] std::size_t size() const { return points[0] * stride(0); }
};

/// One value per interior point.
using Field = std::vector<double>;

/// The 5- or 7-point -Lap u with zero boundary values.
Field negative_laplacian(Box const& box, Field const& u);

double distance(Field const& a, Field const& b);
double norm(Field const& a);

/// Joins the ranks' slabs, cut along the first axis in rank order, on every rank.
Field join_slabs(Field const& slab);

}  // namespace peers
