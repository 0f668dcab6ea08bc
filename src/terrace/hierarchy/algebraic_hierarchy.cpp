#include <cmath>
#include <terrace/hierarchy/algebraic_coarsening.hpp>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/smoother.hpp>
#include <terrace/kernels/sparse/sweeps.hpp>
#include <terrace/kernels/tune.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

// Inverting this many rows costs a small share of a setup.
int invertible_rows(const SparseMatrix& finest) {
  return std::clamp(
      static_cast<int>(std::cbrt(tune("DENSE", 2) * static_cast<double>(finest.entries()))), 60,
      DenseInverse::kMaxRows);
}

}  // namespace

template <class T>
class AlgebraicHierarchy::Cycles final : public CycleLevels<T> {
 public:
  Cycles(const AlgebraicHierarchy& hierarchy, SmootherKind kind, double weight)
      : hierarchy_(hierarchy), scale_(hierarchy.scale()) {
    for (const Level& level : hierarchy.levels_) {
      smoothers_.emplace_back(
          SlicedMatrix<T>(*level.plan, level.matrix, level.diagonal.data(), scale_), kind, weight);
    }
  }

  void refresh() override {
    scale_ = hierarchy_.scale();
    for (std::size_t n = 0; n < smoothers_.size(); ++n) {
      smoothers_[n].update(hierarchy_.levels_[n].matrix, hierarchy_.levels_[n].diagonal.data(),
                           scale_);
    }
  }

  double scale() const override { return scale_; }

  void smooth(int level, const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order) override {
    smoothers_[level].smooth(b, x, sweeps, order);
  }
  void smooth_from_zero(int level, const Vector<T>& b, Vector<T>& x, int sweeps) override {
    smoothers_[level].smooth_from_zero(b, x, sweeps);
  }
  void start_down(int level, const Vector<T>& b, Vector<T>& x, int sweeps, Vector<T>& r,
                  Vector<T>& coarse) override {
    SparseSmoother<T>& smoother = smoothers_[level];
    if (sweeps == 1 && smoother.is_gauss_seidel() && tune("FUSE", 1)) {
      sweep_from_zero(smoother.matrix(), b, x);
      return hierarchy_.levels_[level].restriction->after_first_sweep(smoother.matrix(), x, r,
                                                                      coarse);
    }
    smoother.smooth_from_zero(b, x, sweeps, &r);
    restrict_residual(level, r, coarse);
  }
  void residual(int level, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) override {
    terrace::residual(smoothers_[level].matrix(), b, x, r);
  }
  void restrict_residual(int level, const Vector<T>& fine, Vector<T>& coarse) override {
    terrace::restrict_residual(hierarchy_.prolongation(level), fine, coarse);
  }
  void prolong(int level, const Vector<T>& coarse, Vector<T>& fine, Update update) override {
    terrace::prolong(hierarchy_.prolongation(level), coarse, fine, update);
  }
  void solve_coarsest(const Vector<T>& b, Vector<T>& x) override {
    if (hierarchy_.coarsest_inverse_) return hierarchy_.coarsest_inverse_->solve(scale_, b, x);
    smoothers_.back().precondition(b, x);
  }
  Products products(int level, const Vector<T>& b, const Vector<T>& x,
                    const Vector<T>& y) override {
    if (images_.empty()) images_.resize(smoothers_.size());
    if (!images_[level]) images_[level] = zeros_like<T>(b);
    apply(smoothers_[level].matrix(), x, *images_[level]);
    const auto [b_x, b_y] = dots(x, y, b);
    const auto [x_a_x, y_a_x] = dots(x, y, *images_[level]);
    return {b_x, b_y, x_a_x, y_a_x};
  }

 private:
  const AlgebraicHierarchy& hierarchy_;
  double scale_;
  std::vector<SparseSmoother<T>> smoothers_;
  std::vector<std::optional<Vector<T>>> images_;
};

AlgebraicHierarchy::AlgebraicHierarchy(const CleanMatrix& a, const AlgebraicOptions& options,
                                       const std::optional<Vector<double>>& near_null_space)
    : levels_{{a.matrix, a.matrix.layout()}}, is_symmetric_(a.is_symmetric) {
  AlgebraicCoarsener coarsener(a, options, near_null_space);
  kind_ = coarsener.kind();
  compute_levels([&](int level, const RowMeasures& measures) -> std::optional<SparseGalerkin> {
    if (level + 1 >= options.max_levels || matrix(level).rows() <= invertible_rows(a.matrix))
      return std::nullopt;
    return coarsener.next(matrix(level), measures);
  });
}

AlgebraicHierarchy::AlgebraicHierarchy(const CleanMatrix& a,
                                       const std::vector<SparseMatrix>& prolongations)
    : levels_{{a.matrix, a.matrix.layout()}}, is_symmetric_(a.is_symmetric) {
  compute_levels([&](int level, const RowMeasures& /*measures*/) -> std::optional<SparseGalerkin> {
    if (level == static_cast<int>(prolongations.size())) return std::nullopt;
    require(prolongations[level].context() == context(), "prolongation ", level,
            " belongs to another Context than the matrix");
    return SparseGalerkin(matrix(level), Prolongation(prolongations[level]));
  });
}

void AlgebraicHierarchy::update(const CleanMatrix& a) {
  a.require_pattern_of(matrix(0));
  levels_[0].matrix = a.matrix;
  compute_levels([](int /*level*/, const RowMeasures& /*measures*/) { return std::nullopt; });
}

void AlgebraicHierarchy::compute_levels(const NextLevel& next) {
  std::optional<Vector<double>> magnitudes;
  for (int level = 0;; ++level) {
    const SparseMatrix a = matrix(level);
    std::optional<SparseGalerkin> added;
    {
      const RowMeasures measures(a, magnitudes);
      levels_[level].diagonal = measures.diagonal;
      smallest_diagonal_ =
          std::min(measures.smallest_diagonal, level > 0 ? smallest_diagonal_ : HUGE_VAL);
      largest_diagonal_ = std::max(measures.largest_diagonal, level > 0 ? largest_diagonal_ : 0);
      if (level == 0) magnitudes.emplace(context(), measures.diagonal);
      if (level + 1 == levels()) added = next(level, measures);
    }
    if (added) {
      products_.push_back(*added);
      levels_.push_back({products_.back().coarse(), products_.back().coarse().layout()});
    } else if (level + 1 < levels()) {
      products_[level].update(a);
    }
    const bool is_last = level + 1 == levels();
    if (is_last && a.rows() <= invertible_rows(matrix(0)))
      coarsest_inverse_.emplace(a, *magnitudes);
    if (!levels_[level].plan) levels_[level].plan.emplace(a);
    if (is_last) return;
    if (added) levels_[level].restriction.emplace(*levels_[level].plan, prolongation(level));
    magnitudes = restrict_diagonal(prolongation(level), *magnitudes);
  }
}

// Centres the diagonals in the range of float.
double AlgebraicHierarchy::scale() const {
  return 1 /
         std::clamp(std::sqrt(smallest_diagonal_) * std::sqrt(largest_diagonal_), 1e-300, 1e300);
}

std::string AlgebraicHierarchy::method() const {
  if (levels() == 1) return coarsest_inverse_ ? "dense inverse" : "symmetric Gauss-Seidel";
  if (!kind_) return "given prolongations";
  constexpr const char* kNames[] = {"smoothed aggregation", "classical coarsening",
                                    "plain aggregation"};
  return kNames[static_cast<int>(*kind_)];
}

std::string AlgebraicHierarchy::name(int level) const {
  if (level == 0) return "matrix";
  return !kind_ || kind_ == AlgebraicCoarsening::classical ? "coarse points" : "aggregates";
}

LinearHierarchy::Traits AlgebraicHierarchy::traits() const {
  constexpr double kFloatContrast = 1e24;
  // A second visit must stay cheap beside the work above. Plain aggregation needs it the most.
  const bool is_plain = kind_ == AlgebraicCoarsening::plain_aggregation;
  const double least_shrinkage = is_plain ? 2.8 : tune("SHRINK", 12);
  const auto cost = [&](int level) {
    return static_cast<double>(entries(level)) + tune("VISIT", 2000);
  };
  std::vector<Effort> efforts;
  double last_cost = cost(0);
  for (int level = 0; level < levels(); ++level) {
    const bool visit_twice = level + 1 < levels() && least_shrinkage * cost(level) < last_cost;
    if (visit_twice) last_cost = cost(level) * (is_plain ? 1 : tune("AGAIN", 3));
    const int sweeps = static_cast<int>(level == 0   ? tune("SW0", 1)
                                        : level == 1 ? tune("SW1", 1)
                                                     : tune("SW2", 1));
    efforts.push_back({sweeps, sweeps, visit_twice});
  }
  // Measuring makes a cycle nonlinear, which GMRES allows and CG does not.
  return {largest_diagonal_ / smallest_diagonal_ < kFloatContrast, true, 2, efforts,
          is_plain && !is_symmetric_};
}

double AlgebraicHierarchy::scaled_residual(const Vector<double>& b, const Vector<double>& x,
                                           double factor, Vector<float>& r) const {
  return residual(matrix(0), b, x, factor, r);
}

double AlgebraicHierarchy::scaled_residual(const Vector<double>& b, const Vector<double>& x,
                                           double factor, Vector<double>& r) const {
  return residual(matrix(0), b, x, factor, r);
}

double AlgebraicHierarchy::rounding_error(const Vector<double>& x) const {
  return terrace::rounding_error(matrix(0), x);
}

std::unique_ptr<CycleLevels<float>> AlgebraicHierarchy::float_levels(SmootherKind kind,
                                                                     double weight) const {
  return std::make_unique<Cycles<float>>(*this, kind, weight);
}

std::unique_ptr<CycleLevels<double>> AlgebraicHierarchy::double_levels(SmootherKind kind,
                                                                       double weight) const {
  return std::make_unique<Cycles<double>>(*this, kind, weight);
}

}  // namespace terrace
