#pragma once

// Which rank owns which points of a grid. This is geometry alone, so it also describes runs on more
// ranks than are at hand.

#include <functional>
#include <optional>
#include <terrace/kernels/layout.hpp>
#include <vector>

namespace terrace {

/// A grid on all ranks together, along its storage axes.
struct GridShape {
  int dimension;
  std::array<int, 3> extent;
  AxisFlags periodic{};

  bool uses(int axis) const { return axis == 2 || axis < dimension - 1; }
  Region all() const { return {{0, 0, 0}, {extent[0], extent[1], extent[2]}}; }
};

/// A piece may have no width, between two fine points that it serves.
struct Piece {
  int rank;
  Region region;
};

class Partition {
 public:
  /// The pieces tile the grid, and are in the order of their ranks.
  Partition(const GridShape& shape, std::vector<Piece> pieces);

  /// Boxes of nearly equal size for up to `parts` ranks, spread evenly among `ranks`. It uses fewer
  /// where they do not fit, or where a few less have much less surface.
  static Partition cartesian(const GridShape& shape, int parts, int ranks);

  const GridShape& shape() const { return shape_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  /// Null for a rank that has no part in the grid.
  const Piece* piece_of(int rank) const;
  const AxisFlags& is_split() const { return is_split_; }

  /// The same ranks on another grid, with each inner cut moved to `move(axis, cut)`.
  Partition mapped(const GridShape& shape, const std::function<int(int, int)>& move) const;

  /// One rank, if two would have fewer than `least_points` each. Fewer ranks, if the pieces have
  /// less than an eighth of that on average. New boxes, if one is empty. Otherwise none.
  std::optional<Partition> gathered(Index least_points, int ranks) const;

 private:
  GridShape shape_;
  std::vector<Piece> pieces_;
  AxisFlags is_split_{};
};

}  // namespace terrace
