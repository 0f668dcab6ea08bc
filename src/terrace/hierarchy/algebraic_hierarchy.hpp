#pragma once

#include <functional>
#include <terrace/hierarchy/algebraic_options.hpp>
#include <terrace/hierarchy/clean_matrix.hpp>
#include <terrace/hierarchy/linear_hierarchy.hpp>
#include <terrace/kernels/sparse/dense_inverse.hpp>
#include <terrace/kernels/sparse/fused_restriction.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/slices.hpp>
#include <terrace/kernels/sparse/strength.hpp>

namespace terrace {

/// Algebraic multigrid: the Galerkin levels of a sparse matrix. On CPUs they do not depend on the
/// number of threads. Rows with a zero diagonal are neither smoothed nor coarsened.
class AlgebraicHierarchy final : public LinearHierarchy {
 public:
  /// The near-null space has a component for each vector; without one it is the constants.
  explicit AlgebraicHierarchy(const CleanMatrix& a, const AlgebraicOptions& options = {},
                              const std::optional<Vector<double>>& near_null_space = {});

  /// With given prolongations, finest first.
  AlgebraicHierarchy(const CleanMatrix& a, const std::vector<SparseMatrix>& prolongations);

  /// Takes new values on the same pattern. Cycles made earlier must be refreshed.
  void update(const CleanMatrix& a, UpdateDepth depth = UpdateDepth::all_levels);

  const SparseMatrix& matrix(int level) const { return levels_[level].matrix; }
  const Prolongation& prolongation(int level) const { return products_[level].prolongation(); }

  /// How the levels were made, such as "smoothed aggregation".
  std::string method() const;

  const Context& context() const override { return matrix(0).context(); }
  int levels() const override { return static_cast<int>(levels_.size()); }
  const Layout& layout(int level) const override { return levels_[level].layout; }
  std::string name(int level) const override;
  Index entries(int level) const override { return matrix(level).entries(); }
  Traits traits() const override;

  double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                         Vector<float>& r) const override;
  double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                         Vector<double>& r) const override;
  double rounding_error(const Vector<double>& x) const override;

  /// The hierarchy must outlive them.
  std::unique_ptr<CycleLevels<float>> float_levels(SmootherKind kind, double weight) const override;
  std::unique_ptr<CycleLevels<double>> double_levels(SmootherKind kind,
                                                     double weight) const override;

 private:
  template <class T>
  class Cycles;

  struct Level {
    SparseMatrix matrix;
    Layout layout;
    DeviceArray<const double> diagonal{};
    double smallest_diagonal = 1;
    double largest_diagonal = 1;
    std::optional<SweepPlan> plan{};
    std::optional<FusedRestriction> restriction{};

    void take(const RowMeasures& measures);
  };

  using NextLevel = std::function<std::optional<SparseGalerkin>(int level, const RowMeasures&)>;

  /// Goes down the levels that exist with new values, and then adds those that `next` gives.
  /// Returns whether they hold functions that smoothing alone would be slow on.
  bool compute_levels(const NextLevel& next);
  std::pair<double, double> diagonal_range() const;
  double scale() const;

  std::vector<Level> levels_;
  std::vector<SparseGalerkin> products_;
  std::optional<DenseInverse> coarsest_inverse_;
  std::optional<AlgebraicCoarsening> kind_;
  bool is_symmetric_;
};

}  // namespace terrace
