#include <cmath>
#include <terrace/hierarchy/algebraic_coarsening.hpp>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/smoother.hpp>
#include <terrace/kernels/sparse/sweeps.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {
namespace {

// Inverting this many rows costs a small share of a setup.
int invertible_rows(const SparseMatrix& finest) {
  return std::clamp(static_cast<int>(std::cbrt(2 * static_cast<double>(finest.entries()))), 60,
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
    if (sweeps == 1 && smoother.is_gauss_seidel()) {
      sweep_from_zero(smoother.matrix(), b, x);
      return hierarchy_.levels_[level].restriction->after_first_sweep(smoother.matrix(), b, x, r,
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
  const bool levels_pay = compute_levels([&](int level, const RowMeasures& measures) {
    const bool is_last =
        level + 1 >= options.max_levels || matrix(level).rows() <= invertible_rows(a.matrix);
    return is_last ? std::nullopt : coarsener.next(matrix(level), measures);
  });
  if (levels_pay || !coarsener.has_guessed()) return;
  levels_.erase(levels_.begin() + 1, levels_.end());
  levels_[0].restriction.reset();
  products_.clear();
  coarsest_inverse_.reset();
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

void AlgebraicHierarchy::update(const CleanMatrix& a, UpdateDepth depth) {
  a.require_pattern_of(matrix(0));
  levels_[0].matrix = a.matrix;
  if (depth == UpdateDepth::finest_level && levels() > 1)
    return levels_[0].take(RowMeasures(a.matrix));
  compute_levels([](int /*level*/, const RowMeasures& /*measures*/) { return std::nullopt; });
}

void AlgebraicHierarchy::Level::take(const RowMeasures& measures) {
  diagonal = measures.diagonal;
  smallest_diagonal = measures.smallest_diagonal;
  largest_diagonal = measures.largest_diagonal;
}

bool AlgebraicHierarchy::compute_levels(const NextLevel& next) {
  // Smoothing alone needs about 100 sweeps for a function with this little energy.
  constexpr double kSmoothEnergy = 3e-3;
  std::optional<Vector<double>> magnitudes;
  bool is_mostly_rough = false;
  double least_energy = 1;
  for (int level = 0;; ++level) {
    const SparseMatrix a = matrix(level);
    const RowMeasures measures(a, magnitudes);
    levels_[level].take(measures);
    if (level == 0) magnitudes.emplace(context(), measures.diagonal);
    if (level == 1) is_mostly_rough = rough_share(measures, *magnitudes) > 0.5;
    least_energy = std::min(least_energy, measures.least_energy);

    if (!levels_[level].plan)
      levels_[level].plan.emplace(a, level == 0 ? measures.kinship.data() : nullptr);
    if (level + 1 < levels()) {
      products_[level].update(a);
    } else if (const std::optional<SparseGalerkin> added = next(level, measures)) {
      products_.push_back(*added);
      levels_[level].restriction.emplace(*levels_[level].plan, added->prolongation());
      levels_.push_back({added->coarse(), added->coarse().layout()});
    } else {
      if (a.rows() <= invertible_rows(matrix(0))) coarsest_inverse_.emplace(a, *magnitudes);
      return !is_mostly_rough || least_energy < kSmoothEnergy;
    }
    magnitudes = restrict_diagonal(prolongation(level), *magnitudes);
  }
}

std::pair<double, double> AlgebraicHierarchy::diagonal_range() const {
  std::pair range{levels_[0].smallest_diagonal, levels_[0].largest_diagonal};
  for (const Level& level : levels_) {
    range = {std::min(range.first, level.smallest_diagonal),
             std::max(range.second, level.largest_diagonal)};
  }
  return range;
}

// Centres the diagonals in the range of float.
double AlgebraicHierarchy::scale() const {
  const auto [smallest, largest] = diagonal_range();
  return 1 / std::clamp(std::sqrt(smallest) * std::sqrt(largest), 1e-300, 1e300);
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
  // What a visit costs however small the level, in entries.
  constexpr double kVisitCost = 5000;
  const auto [smallest, largest] = diagonal_range();
  // A second visit must stay cheap beside the work above. Plain aggregation needs it the most.
  const bool is_plain = kind_ == AlgebraicCoarsening::plain_aggregation;
  const double least_shrinkage = is_plain ? 2.8 : 5;
  const auto cost = [&](int level) { return static_cast<double>(entries(level)) + kVisitCost; };
  std::vector<Effort> efforts;
  double last_cost = cost(0);
  for (int level = 0; level < levels(); ++level) {
    const bool visit_twice = level + 1 < levels() && least_shrinkage * cost(level) < last_cost;
    if (visit_twice) last_cost = cost(level);
    efforts.push_back({1, 1, visit_twice});
  }
  // Measuring makes a cycle nonlinear, which GMRES allows and CG does not.
  return {largest / smallest < kFloatContrast, true, 2, efforts, is_plain && !is_symmetric_};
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
