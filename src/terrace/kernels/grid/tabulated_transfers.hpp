#pragma once

#include <optional>
#include <terrace/kernels/grid/axis_coarsening.hpp>

namespace terrace {

/// Transfers of one component for grids with any faces, an axis at a time. Where all faces are
/// Dirichlet, those of prolongation.hpp and restriction.hpp take one pass instead.
class TabulatedTransfers {
 public:
  explicit TabulatedTransfers(const GridPair& grids);

  void prolong(const Vector<double>& coarse, Vector<double>& fine);
  void restrict_sum(const Vector<double>& fine, Vector<double>& coarse);
  void restrict_average(const Vector<double>& fine, Vector<double>& coarse);

  /// Cubic, with zeros on Dirichlet faces.
  void interpolate(const Vector<double>& coarse, Vector<double>& fine);
  /// Cubic, with the values that those faces give to one component.
  void interpolate_state(const Vector<double>& coarse, int component, Vector<double>& fine);

  /// The least magnitude among the fine points that each coarse point reaches through P.
  void restrict_least(const Vector<double>& fine, Vector<double>& coarse);

 private:
  enum Kind { kProlong, kInterpolate, kSum, kAverage, kLeast, kKinds };

  void run(Kind kind, const Vector<double>& from, Vector<double>& to,
           std::optional<int> with_values_of = std::nullopt);
  void run_factors(Kind kind, const Vector<double>& from, Vector<double>& to,
                   std::optional<int> with_values_of);
  const AxisMap& map(std::size_t factor, Kind kind);

  GridPair grids_;
  std::vector<AxisCoarsening> factors_;
  std::vector<std::array<std::optional<AxisMap>, kKinds>> maps_;
  /// On the grids between the factors.
  std::vector<Vector<double>> partial_;
};

}  // namespace terrace
