#pragma once

#include <array>
#include <optional>
#include <terrace/kernels/grid/grid.hpp>
#include <vector>

namespace terrace {

/// From a point to a neighbour, along the storage axes.
using Displacement = std::array<int, 3>;

/// Which neighbours a point is linked to.
enum class StencilShape {
  star,     ///< those along the axes
  simplex,  ///< and across faces of cells: 7 points in two dimensions, and 19 in three
  box,      ///< all of them
};

/// The forward half of a shape's offsets. Each shape's list begins with that of the shape before.
const std::vector<Displacement>& forward_offsets(int dimension, StencilShape shape);

/// A symmetric operator on a grid, held as links between neighbours:
///
///     (A u)_p = sum over neighbours q of link_pq (u_p - u_q)  +  shift_p u_p
///
/// with u = 0 on the boundary. Unlike a list of matrix entries this form keeps the row sums exact,
/// which is what lets `float` represent the smooth modes of a large grid.
template <class T>
struct Stencil {
  Grid grid;

  /// Constant coefficients: one link weight per axis, and one shift. The link from an axis's last
  /// point to the boundary is divided by the grid's `last_gap`.
  std::array<double, 3> weights{};
  double shift = 0;

  /// Stored coefficients, in place of the constant ones: `links[m]` at p joins p to
  /// p + `forward_offsets[m]`. A link to the boundary behind a point is held by the ghost
  /// there, or else is part of the point's shift.
  std::vector<Vector<T>> links{};

  /// A shift per point. Stored links need one; with constant coefficients it adds to `shift`.
  std::optional<Vector<T>> shifts{};

  /// Stored coefficients, all zero.
  static Stencil stored(const Grid& grid, StencilShape shape);

  bool is_stored() const { return !links.empty(); }
  StencilShape shape() const;
  const Context& context() const { return grid.context(); }
  const Layout& layout() const { return grid.layout(); }
};

/// Before a kernel that applies the stencil to x.
template <class T>
void request_ghosts(const Stencil<T>& a, const Vector<T>& x) {
  a.grid.distribution()->request_ghosts(x,
                                        a.shape() == StencilShape::star ? kFaceGhosts : kAllGhosts);
}

/// After stored links have been written: a point reads those behind it, which may be another
/// rank's.
template <class T>
void share_links(const Stencil<T>& a) {
  a.grid.distribution()->update_ghosts(a.links, kAllGhosts);
}

/// -diffusion * Laplacian + reaction, by second-order finite differences.
Stencil<double> laplacian(const Grid& grid, double diffusion = 1, double reaction = 0);

/// The constant part of `fine` discretized on a coarsening of its grid, scaled to match P^T A P.
Stencil<double> rediscretized(const Stencil<double>& fine, const Grid& coarse);

/// `factor` times a stencil, in new storage of another precision.
template <class Out>
Stencil<Out> scaled(const Stencil<double>& stencil, double factor);

/// sum = a + factor * b. `a` and `sum` are stored, may be the same, and hold b's shape.
template <class T>
void add(const Stencil<T>& a, double factor, const Stencil<T>& b, Stencil<T>& sum);

}  // namespace terrace
