#include <cmath>
#include <terrace/hierarchy/coarsening.hpp>
#include <terrace/hierarchy/geometric_hierarchy.hpp>
#include <terrace/hierarchy/stencil_hierarchy.hpp>
#include <terrace/kernels/grid/galerkin.hpp>
#include <terrace/kernels/grid/prolongation.hpp>
#include <terrace/kernels/grid/restriction.hpp>
#include <terrace/kernels/grid/smoother.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <terrace/kernels/grid/stencil_products.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

bool varies(const Stencil<double>& stencil) { return stencil.shifts.has_value(); }

template <class T>
class GeometricLevels final : public CycleLevels<T> {
 public:
  GeometricLevels(const std::vector<Stencil<T>>& stencils, std::vector<GridPair> transfers,
                  double scale, SmootherKind kind, double weight)
      : transfers_(std::move(transfers)), scale_(scale) {
    for (std::size_t level = 0; level < transfers_.size(); ++level) {
      smoothers_.emplace_back(stencils[level], kind, weight);
    }
    // One sweep solves for a single point.
    smoothers_.emplace_back(stencils.back(), SmootherKind::gauss_seidel);
  }

  double scale() const override { return scale_; }

  void smooth(int level, const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order) override {
    smoothers_[level].smooth(b, x, sweeps, order);
  }
  void smooth_from_zero(int level, const Vector<T>& b, Vector<T>& x, int sweeps) override {
    fill(x, 0);
    smoothers_[level].smooth(b, x, sweeps);
  }
  void residual(int level, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) override {
    terrace::residual(smoothers_[level].stencil(), b, x, r);
  }
  void restrict_residual(int level, const Vector<T>& fine, Vector<T>& coarse) override {
    restrict_sum(transfers_[level], fine, coarse);
  }
  void prolong(int level, const Vector<T>& coarse, Vector<T>& fine, Update update) override {
    terrace::prolong(transfers_[level], coarse, fine, update);
  }
  void solve_coarsest(const Vector<T>& b, Vector<T>& x) override {
    smooth_from_zero(static_cast<int>(transfers_.size()), b, x, 1);
  }
  Products products(int level, const Vector<T>& b, const Vector<T>& x,
                    const Vector<T>& y) override {
    return terrace::products(smoothers_[level].stencil(), b, x, y);
  }

 private:
  std::vector<GridPair> transfers_;
  std::vector<Smoother<T>> smoothers_;
  double scale_;
};

class GeometricHierarchy final : public StencilHierarchy, public SolutionLevels {
 public:
  explicit GeometricHierarchy(const Stencil<double>& finest)
      : StencilHierarchy(finest), stencils_{finest}, bounds_(bounds(finest)) {
    require(std::isfinite(bounds_.norm), "the stencil has a coefficient that is not finite");
    require(bounds_.smallest_diagonal > 0,
            "the stencil is not positive definite: its diagonal holds ", bounds_.smallest_diagonal);
    while (const auto grids = coarsen(stencils_.back())) {
      transfers_.push_back(*grids);
      stencils_.push_back(coarse_operator(stencils_.back(), *grids));
    }
  }

  int levels() const override { return static_cast<int>(stencils_.size()); }
  const Layout& layout(int level) const override { return stencils_[level].layout(); }
  std::string name(int level) const override { return stencils_[level].grid.shape(); }

  Traits traits() const override {
    constexpr double kFloatRange = 1e12;
    constexpr int kSweepsByDimension[] = {1, 3, 5};
    const Stencil<double>& finest = stencils_.front();
    return {bounds_.norm < kFloatRange * bounds_.smallest_diagonal,
            varies(finest) || finest.shift < 0, kSweepsByDimension[finest.grid.dimension() - 1]};
  }

  const SolutionLevels* solution_levels() const override { return this; }

  double level_residual(int level, const Vector<double>& b, const Vector<double>& x, double factor,
                        Vector<float>& r) const override {
    return terrace::scaled_residual(stencils_[level], b, x, factor, r);
  }
  double level_residual(int level, const Vector<double>& b, const Vector<double>& x, double factor,
                        Vector<double>& r) const override {
    return terrace::scaled_residual(stencils_[level], b, x, factor, r);
  }
  void restrict_residual(int level, const Vector<double>& fine,
                         Vector<double>& coarse) const override {
    restrict_sum(transfers_[level], fine, coarse);
  }
  void interpolate(int level, const Vector<double>& coarse, Vector<double>& fine,
                   Update update) const override {
    interpolate_cubic(transfers_[level], coarse, fine, update);
  }

  std::unique_ptr<CycleLevels<float>> float_levels(SmootherKind kind,
                                                   double weight) const override {
    const double scale = 1 / bounds_.norm;
    std::vector<Stencil<float>> stencils;
    stencils.reserve(stencils_.size());
    for (const auto& stencil : stencils_) stencils.push_back(scaled<float>(stencil, scale));
    return std::make_unique<GeometricLevels<float>>(stencils, transfers_, scale, kind, weight);
  }
  std::unique_ptr<CycleLevels<double>> double_levels(SmootherKind kind,
                                                     double weight) const override {
    return std::make_unique<GeometricLevels<double>>(stencils_, transfers_, 1.0, kind, weight);
  }

 private:
  static Stencil<double> coarse_operator(const Stencil<double>& fine, const GridPair& grids) {
    if (!varies(fine)) return rediscretized(fine, grids.coarse);
    BlockStencil coarse(grids.coarse, StencilShape::box, 1);
    GalerkinProduct(grids).compute(BlockStencil(fine), coarse);
    return coarse.block(0, 0);
  }

  std::vector<Stencil<double>> stencils_;
  std::vector<GridPair> transfers_;
  StencilBounds bounds_;
};

}  // namespace

std::shared_ptr<const LinearHierarchy> geometric_hierarchy(const Stencil<double>& stencil) {
  return std::make_shared<GeometricHierarchy>(stencil);
}

}  // namespace terrace
