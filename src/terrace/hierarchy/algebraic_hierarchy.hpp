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

template <class T>
class AlgebraicCycleLevels;

/// Algebraic multigrid: the Galerkin levels of a sparse matrix. On CPUs they do not depend on the
/// number of threads. Rows with a zero diagonal are neither smoothed nor coarsened. Small levels
/// gather onto fewer ranks.
///
/// Coarse values are computed in double but kept in float, so cycles in double repeat the products.
class AlgebraicHierarchy final : public LinearHierarchy {
 public:
  /// The near-null space has a component for each vector; without one it is the constants.
  explicit AlgebraicHierarchy(const CleanMatrix& a, const AlgebraicOptions& options = {},
                              const std::optional<Vector<double>>& near_null_space = {});

  /// With given prolongations, finest first.
  AlgebraicHierarchy(const CleanMatrix& a, const std::vector<SparseMatrix>& prolongations);

  /// Takes new values on the same pattern. A CyclePreconditioner made earlier must be refreshed,
  /// and other solvers made anew.
  void update(const CleanMatrix& a, UpdateDepth depth = UpdateDepth::all_levels);

  /// A coarse one is computed anew.
  SparseMatrix matrix(int level) const;
  const Prolongation& prolongation(int level) const { return products_[level].prolongation(); }

  /// How the levels were made, such as "smoothed aggregation".
  std::string method() const;
  /// None for given prolongations.
  std::optional<AlgebraicCoarsening> kind() const { return kind_; }

  const Context& context() const override { return finest_.context(); }
  int levels() const override { return static_cast<int>(levels_.size()); }
  const Layout& layout(int level) const override { return levels_[level].layout; }
  std::string name(int level) const override;
  Index entries(int level) const override { return levels_[level].entries; }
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
  friend class AlgebraicCycleLevels;

  struct Level {
    Layout layout;
    Index entries;
    double most_entries;  ///< on one rank
    SweepPlan plan;
    std::optional<FusedRestriction> restriction{};
    std::optional<SlicedMatrix<float>> in_float{};  ///< on coarse levels
    bool fits_float = true;
  };

  /// A level's values on the way down.
  struct Descent {
    int level;
    SparseMatrix a;
    RowMeasures measures;
    Vector<double> magnitudes;  ///< of the terms of the diagonal

    explicit Descent(const SparseMatrix& finest);
    void go_down(const SparseMatrix& coarse, const Prolongation& p);
  };

  /// Adds the levels that `next` gives. Returns whether they hold functions that smoothing alone
  /// would be slow on.
  bool build(const std::function<std::optional<SparseGalerkin>(const Descent&)>& next);
  void take_values(const Descent& here, bool sets_scale);
  void invert_if_small(const Descent& coarsest);
  /// Computes the values of each coarse level in turn.
  void visit_coarse_levels(Descent here, const std::function<void(const Descent&)>& visit) const;

  SparseMatrix finest_;
  DeviceArray<const double> finest_diagonal_;
  double scale_ = 1;
  std::vector<Level> levels_;
  std::vector<SparseGalerkin> products_;
  std::optional<DenseInverse> coarsest_inverse_;
  std::optional<AlgebraicCoarsening> kind_;
  bool is_symmetric_;
};

}  // namespace terrace
