#include <cmath>
#include <terrace/hierarchy/algebraic_coarsening.hpp>
#include <terrace/hierarchy/algebraic_hierarchy.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/assembly.hpp>

namespace terrace {
namespace {

// Inverting this many rows costs a small share of a setup.
int invertible_rows(const SparseMatrix& finest) {
  return std::clamp(static_cast<int>(std::cbrt(2 * static_cast<double>(finest.global_entries()))),
                    60, DenseInverse::kMaxRows);
}

}  // namespace

AlgebraicHierarchy::Descent::Descent(const SparseMatrix& finest)
    : level(0), a(finest), measures(finest), magnitudes(finest.context(), measures.diagonal) {}

void AlgebraicHierarchy::Descent::go_down(const SparseMatrix& coarse, const Prolongation& p) {
  magnitudes = restrict_diagonal(p, magnitudes);
  a = coarse;
  measures = RowMeasures(a, magnitudes);
  ++level;
}

AlgebraicHierarchy::AlgebraicHierarchy(const CleanMatrix& a, const AlgebraicOptions& options,
                                       const std::optional<Vector<double>>& near_null_space)
    : finest_(a.matrix), is_symmetric_(a.is_symmetric) {
  context().ranks().together([&] {
    AlgebraicCoarsener coarsener(a, options, near_null_space);
    kind_ = coarsener.kind();
    const bool levels_pay = build([&](const Descent& here) {
      const bool is_last =
          here.level + 1 >= options.max_levels || here.a.global_rows() <= invertible_rows(finest_);
      return is_last ? std::nullopt : coarsener.next(here.a, here.measures);
    });
    if (levels_pay || !coarsener.has_guessed()) return;
    levels_.erase(levels_.begin() + 1, levels_.end());
    levels_[0].restriction.reset();
    products_.clear();
    coarsest_inverse_.reset();
  });
}

AlgebraicHierarchy::AlgebraicHierarchy(const CleanMatrix& a,
                                       const std::vector<SparseMatrix>& prolongations)
    : finest_(a.matrix), is_symmetric_(a.is_symmetric) {
  const auto next = [&](const Descent& here) -> std::optional<SparseGalerkin> {
    if (here.level == static_cast<int>(prolongations.size())) return std::nullopt;
    require(prolongations[here.level].context() == context(), "prolongation ", here.level,
            " belongs to another Context than the matrix");
    SparseMatrix p = prolongations[here.level];
    if (p.global_rows() == here.a.global_rows())
      p = moved(p, here.a.row_ownership(), p.halo().ownership());
    return SparseGalerkin(here.a, Prolongation(p).gathered());
  };
  context().ranks().together([&] { build(next); });
}

bool AlgebraicHierarchy::build(
    const std::function<std::optional<SparseGalerkin>(const Descent&)>& next) {
  // Smoothing alone needs about 100 sweeps for a function with this little energy.
  constexpr double kSmoothEnergy = 3e-3;
  constexpr Index kManyEntries = 200'000;
  bool is_mostly_rough = false;
  double least_energy = 1;
  for (Descent here(finest_);;) {
    levels_.push_back(
        {here.a.layout(), here.a.global_entries(),
         context().ranks().maximum(static_cast<double>(here.a.entries())),
         SweepPlan(here.a, here.level == 0 ? here.measures.kinship.data() : nullptr)});
    take_values(here, here.level == 0);
    if (here.level == 1) is_mostly_rough = rough_share(here.measures, here.magnitudes) > 0.5;
    least_energy = std::min(least_energy, here.measures.least_energy);

    std::optional<SparseGalerkin> product = next(here);
    if (!product) {
      invert_if_small(here);
      if (finest_.entries() > kManyEntries) return_freed_memory();
      return !is_mostly_rough || least_energy < kSmoothEnergy;
    }
    levels_.back().restriction.emplace(levels_.back().plan, product->prolongation());
    here.go_down(product->coarse(), product->prolongation());
    product->forget_values();
    products_.push_back(*product);
  }
}

void AlgebraicHierarchy::update(const CleanMatrix& a, UpdateDepth depth) {
  context().ranks().together([&] {
    a.require_pattern_of(finest_);
    finest_ = a.matrix;
    const Descent top(finest_);
    const bool goes_down = depth == UpdateDepth::all_levels || levels() == 1;
    take_values(top, goes_down);
    if (!goes_down) return;
    if (levels() == 1) invert_if_small(top);
    visit_coarse_levels(top, [&](const Descent& here) {
      take_values(here, false);
      if (here.level + 1 == levels()) invert_if_small(here);
    });
  });
}

void AlgebraicHierarchy::take_values(const Descent& here, bool sets_scale) {
  constexpr double kFloatRange = 1e15;
  const double smallest = here.measures.smallest_diagonal;
  const double largest = here.measures.largest_diagonal;
  if (sets_scale) scale_ = here.measures.centring_scale();
  Level& level = levels_[here.level];
  level.fits_float = scale_ * largest < kFloatRange && scale_ * smallest > 1 / kFloatRange;
  const double* diagonal = here.measures.diagonal.data();
  if (here.level == 0) {
    finest_diagonal_ = here.measures.diagonal;
  } else if (level.in_float) {
    level.in_float->update(here.a, diagonal, scale_);
  } else {
    level.in_float.emplace(level.plan, here.a, diagonal, scale_);
  }
}

void AlgebraicHierarchy::invert_if_small(const Descent& coarsest) {
  if (coarsest.a.global_rows() > invertible_rows(finest_)) return;
  coarsest_inverse_.emplace(coarsest.a, coarsest.magnitudes);
}

void AlgebraicHierarchy::visit_coarse_levels(
    Descent here, const std::function<void(const Descent&)>& visit) const {
  for (SparseGalerkin product : products_) {
    product.update(here.a);
    here.go_down(product.coarse(), product.prolongation());
    visit(here);
  }
  context().fence();
}

SparseMatrix AlgebraicHierarchy::matrix(int level) const {
  SparseMatrix result = finest_;
  if (level == 0) return result;
  visit_coarse_levels(Descent(finest_), [&](const Descent& here) {
    if (here.level == level) result = here.a;
  });
  return result;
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
  // What a visit costs however small the level, in entries.
  constexpr double kVisitCost = 5000;
  // A second visit must stay cheap beside the work above. Plain aggregation needs it the most.
  const bool is_plain = kind_ == AlgebraicCoarsening::plain_aggregation;
  const double least_shrinkage = is_plain ? 2.8 : 5;
  // Most ranks wait during a visit to a gathered level. That counts once there are many.
  constexpr double kFewRanks = 8;
  const auto cost = [&](int level) {
    return std::max(
        static_cast<double>(entries(level)) + kVisitCost,
        context().ranks().size() / kFewRanks * (levels_[level].most_entries + kVisitCost));
  };
  std::vector<Effort> efforts;
  double last_cost = cost(0);
  bool fits_float = true;
  for (int level = 0; level < levels(); ++level) {
    const bool visit_twice = level + 1 < levels() && least_shrinkage * cost(level) < last_cost;
    if (visit_twice) last_cost = cost(level);
    efforts.push_back({1, 1, visit_twice});
    fits_float = fits_float && levels_[level].fits_float;
  }
  // Measuring makes a cycle nonlinear, which GMRES allows and CG does not.
  return {fits_float, true, 2, efforts, is_plain && !is_symmetric_};
}

double AlgebraicHierarchy::scaled_residual(const Vector<double>& b, const Vector<double>& x,
                                           double factor, Vector<float>& r) const {
  return residual(finest_, b, x, factor, r);
}

double AlgebraicHierarchy::scaled_residual(const Vector<double>& b, const Vector<double>& x,
                                           double factor, Vector<double>& r) const {
  return residual(finest_, b, x, factor, r);
}

double AlgebraicHierarchy::rounding_error(const Vector<double>& x) const {
  return terrace::rounding_error(finest_, x);
}

}  // namespace terrace
