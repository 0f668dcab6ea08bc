#pragma once

#include <terrace/kernels/grid/axis_map.hpp>
#include <terrace/kernels/grid/grid_pair.hpp>

namespace terrace {

/// One factor of a GridPair's interpolation P, which is a product over the coarsened axes.
class AxisCoarsening {
 public:
  /// The factors from the fine grid to the coarse one. The contiguous axis, whose kernels are the
  /// slowest, comes last.
  static std::vector<AxisCoarsening> factors(const GridPair& grids);

  int axis() const { return axis_; }
  const Grid& fine() const { return fine_; }
  const Grid& coarse() const { return coarse_; }

  /// The ghosts that the maps read, if the axis is split between ranks.
  Reach reach() const {
    Reach along{{0, 0, 0}, false};
    along.depth[axis_] = kDeepestGhosts;
    return along;
  }
  bool is_split() const { return fine_.distribution()->partition().is_split()[axis_]; }

  AxisMap prolongation() const;
  /// P^T, or with `average` the same with rows that sum to one.
  AxisMap restriction(bool average) const;
  /// It reads the ghosts on Dirichlet faces.
  AxisMap cubic_interpolation() const;
  /// What the fine entries A(f, f + step) add to (P^T A P)(c, c + coarse_step).
  AxisMap galerkin(int coarse_step, int step) const;

 private:
  AxisCoarsening(const Grid& fine, int axis);

  /// P's entry. Beyond the ends of a periodic axis, points stand for their images.
  double weight(int fine_point, int coarse_point) const;
  /// The fine points that a coarse point may reach.
  std::vector<int> support(int coarse_point) const;

  int axis_;
  Grid fine_, coarse_;
};

}  // namespace terrace
