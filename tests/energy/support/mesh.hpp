#pragma once

// Grids with faces of every kind, and their plain sequential description. Fields are in the order
// of `to_host`.

#include <gmock/gmock.h>

#include <kernels/support/fixtures.hpp>
#include <terrace/kernels/grid/pack.hpp>

namespace terrace::test {

/// Two letters per axis, for its low and its high face: Dirichlet, Neumann, Robin or Periodic.
/// "DN PP" is a strip that is held at x = 0.
using Faces = std::string;

/// The ten pairs that an axis can have.
const std::vector<Faces>& face_pairs();

/// `make(condition, axis, side)` for each face.
Boundary boundary_of(const Faces& faces, const std::function<Face(Condition, int, int)>& make);

/// With zero values, and Robin faces of stiffness one.
Boundary homogeneous(const Faces& faces);

/// The nodes along one of the caller's axes. An unused axis has one node.
struct MeshAxis {
  std::vector<double> nodes{0.0};
  int points = 1;
  Face faces[2] = {neumann(), neumann()};

  int cells() const { return static_cast<int>(nodes.size()) - 1; }
  bool is_fixed(int side) const { return faces[side].condition == Condition::dirichlet; }
  bool is_flat() const { return points == 1 && !is_fixed(0) && !is_fixed(1); }
  /// Whether the last node is the first one again.
  bool closes() const { return is_flat() || faces[0].condition == Condition::periodic; }
  int node_of(int point) const { return point + (is_fixed(0) ? 1 : 0); }
  /// -1 or `points` on a Dirichlet face.
  int point_of(int node) const { return closes() ? node % points : node - node_of(0); }
  /// The trapezoid rule's weight.
  double weight(int point) const;
};

struct Mesh {
  explicit Mesh(const Grid& grid);

  Index size() const { return Index{axes[0].points} * axes[1].points * axes[2].points; }
  Index number(const Indices& point) const;
  Indices point(Index number) const;
  Position position(Index number) const;
  Values tabulate(const std::function<double(Position)>& function) const;

  int dimension;
  MeshAxis axes[3];
};

/// P, from the hat functions of the coarse points, for each of the components.
Matrix hat_functions(const GridPair& grids, int components = 1);

/// P^T with rows that sum to one.
Matrix averaging(const GridPair& grids, int components = 1);

/// Visits grids of awkward shapes and unequal lengths with mixed faces, whose data varies with the
/// position and the component, and some of their coarsenings. Stops at a failure.
void for_each_faced_grid(int dimension, const std::function<void(const Grid&)>& visit);

/// A grid with mixed faces that is shared among threads.
Grid large_faced_grid(int dimension);

/// Those grids in every dimension, each with a seeded choice of axes to coarsen.
void for_each_faced_pair(const std::function<void(const GridPair&)>& visit);

/// `to_host`, which also fails the test unless the padding is zero, and the ghosts too except
/// across a periodic face.
Values read_clean(const Grid& grid, const Vector<double>& field);

template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no Error";
}

}  // namespace terrace::test
