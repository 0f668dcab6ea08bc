#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/kernels/sparse/smoother.hpp>
#include <terrace/kernels/sparse/sweeps.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

template <class T>
class AlgebraicCycleLevels final : public CycleLevels<T> {
 public:
  AlgebraicCycleLevels(const AlgebraicHierarchy& hierarchy, SmootherKind kind, double weight)
      : hierarchy_(hierarchy), kind_(kind), weight_(weight), images_(hierarchy.levels()) {
    refresh();
  }

  void refresh() final {
    scale_ = hierarchy_.scale_;
    take(0, hierarchy_.finest_, hierarchy_.finest_diagonal_.data());
    if constexpr (std::is_same_v<T, float>) {
      smoothers_.erase(smoothers_.begin() + 1, smoothers_.end());
      for (int level = 1; level < hierarchy_.levels(); ++level) {
        smoothers_.emplace_back(*hierarchy_.levels_[level].in_float, kind_, weight_);
      }
    } else {
      hierarchy_.visit_coarse_levels(
          AlgebraicHierarchy::Descent(hierarchy_.finest_),
          [&](const auto& here) { take(here.level, here.a, here.measures.diagonal.data()); });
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
    if (!images_[level]) images_[level] = zeros_like<T>(b);
    apply(smoothers_[level].matrix(), x, *images_[level]);
    const auto [b_x, b_y] = dots(x, y, b);
    const auto [x_a_x, y_a_x] = dots(x, y, *images_[level]);
    return {b_x, b_y, x_a_x, y_a_x};
  }

 private:
  void take(std::size_t level, const SparseMatrix& a, const double* diagonal) {
    if (level < smoothers_.size()) return smoothers_[level].update(a, diagonal, scale_);
    smoothers_.emplace_back(SlicedMatrix<T>(hierarchy_.levels_[level].plan, a, diagonal, scale_),
                            kind_, weight_);
  }

  const AlgebraicHierarchy& hierarchy_;
  SmootherKind kind_;
  double weight_;
  double scale_ = 1;
  std::vector<SparseSmoother<T>> smoothers_;
  std::vector<std::optional<Vector<T>>> images_;
};

std::unique_ptr<CycleLevels<float>> AlgebraicHierarchy::float_levels(SmootherKind kind,
                                                                     double weight) const {
  return std::make_unique<AlgebraicCycleLevels<float>>(*this, kind, weight);
}

std::unique_ptr<CycleLevels<double>> AlgebraicHierarchy::double_levels(SmootherKind kind,
                                                                       double weight) const {
  return std::make_unique<AlgebraicCycleLevels<double>>(*this, kind, weight);
}

}  // namespace terrace
