#include <algorithm>
#include <cmath>
#include <terrace/hierarchy/aggregation_hierarchy.hpp>
#include <terrace/hierarchy/aggregation_levels.hpp>
#include <terrace/hierarchy/stencil_hierarchy.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

// In how many directions a level is halved as a whole.
int halvings(const AggregationLevels& levels, std::size_t level) {
  if (level == levels.transfers.size()) return 0;
  const auto* blocks = std::get_if<WholeBlocks>(&levels.transfers[level]);
  if (blocks == nullptr) return 0;
  return static_cast<int>(std::count(blocks->pairing.begin(), blocks->pairing.end(), true));
}

template <class T>
class AggregationCycleLevels final : public CycleLevels<T> {
 public:
  AggregationCycleLevels(AggregationLevels levels, double scale, SmootherKind kind, double weight)
      : levels_(std::move(levels)), scale_(scale), symmetric_(kind == SmootherKind::ssor) {
    require(aggregation_offers(kind), "aggregation needs the smoother gauss-seidel, sor or ssor");
    require(weight == 0 || kind != SmootherKind::gauss_seidel,
            "the gauss-seidel smoother takes no weight");
    for (std::size_t level = 0; level < levels_.transfers.size(); ++level) {
      // Over-relaxation does not pay along a single strong direction.
      const double usual = kind == SmootherKind::sor && halvings(levels_, level) != 1 ? 1.15 : 1;
      weights_.push_back(weight > 0 ? weight : usual);
    }
    const Context& context = std::get<Lattice>(levels_.operators.front()).context();
    for (const auto& relocation : levels_.relocations) {
      auto& vector = as_formed_.emplace_back();
      if (relocation) vector.emplace(context, relocation->layout_as_formed());
    }
  }

  double scale() const override { return scale_; }

  void smooth(int level, const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order) override {
    for (int n = 0; n < sweeps; ++n) {
      sweep_once(level, b, x, symmetric_ ? SweepOrder::forward : order);
      if (symmetric_) sweep_once(level, b, x, SweepOrder::backward);
    }
  }
  void smooth_from_zero(int level, const Vector<T>& b, Vector<T>& x, int sweeps) override {
    std::visit([&](const auto& a) { sweep_from_zero(a, b, x, weights_[level]); },
               levels_.operators[level]);
    if (symmetric_) sweep_once(level, b, x, SweepOrder::backward);
    smooth(level, b, x, sweeps - 1, SweepOrder::forward);
  }
  void residual(int level, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) override {
    std::visit([&](const auto& a) { terrace::residual(a, b, x, r); }, levels_.operators[level]);
  }
  void restrict_residual(int level, const Vector<T>& fine, Vector<T>& coarse) override {
    auto& as_formed = as_formed_[level];
    Vector<T>& sums = as_formed ? *as_formed : coarse;
    std::visit([&](const auto& p) { restrict_sum(p, fine, sums); }, levels_.transfers[level]);
    if (as_formed) levels_.relocations[level]->forth(sums, coarse);
  }
  void prolong(int level, const Vector<T>& coarse, Vector<T>& fine, Update update) override {
    auto& as_formed = as_formed_[level];
    if (as_formed) levels_.relocations[level]->back(coarse, *as_formed);
    const Vector<T>& values = as_formed ? *as_formed : coarse;
    if (update == Update::overwrite) fill(fine, 0);
    std::visit([&](const auto& p) { prolong_add(p, values, fine); }, levels_.transfers[level]);
  }
  void solve_coarsest(const Vector<T>& b, Vector<T>& x) override {
    std::visit([&](const auto& a) { sweep_from_zero(a, b, x, 1); }, levels_.operators.back());
  }
  Products products(int level, const Vector<T>& b, const Vector<T>& x,
                    const Vector<T>& y) override {
    return std::visit([&](const auto& a) { return terrace::products(a, b, x, y); },
                      levels_.operators[level]);
  }

 private:
  void sweep_once(int level, const Vector<T>& b, Vector<T>& x, SweepOrder order) {
    std::visit([&](const auto& a) { sweep(a, b, x, weights_[level], order); },
               levels_.operators[level]);
  }

  AggregationLevels levels_;
  double scale_;
  std::vector<double> weights_;
  /// For each transfer whose coarse level has moved: a vector on the ranks that formed it.
  std::vector<std::optional<Vector<T>>> as_formed_;
  bool symmetric_;
};

Index link_count(const AggregationLevels::Operator& level) {
  return std::visit([](const auto& a) { return a.link_count(); }, level);
}

std::string level_name(const Network& /*a*/) { return "aggregates"; }
std::string level_name(const Lattice& a) {
  Index sides[3] = {};
  for (int axis = 0; axis < 3; ++axis) sides[a.layout().user_axis[axis]] = a.layout().whole[axis];
  std::string text = std::to_string(sides[0]);
  for (int side = 1; side < a.dimension(); ++side) text += join_text(" x ", sides[side]);
  return text;
}

// A level is visited twice if that leaves it clearly cheaper than the last one that was, so the
// work stays linear however slowly the levels shrink.
std::vector<LinearHierarchy::Effort> plan_efforts(const AggregationLevels& levels) {
  constexpr double kLeastShrinkage = 2.8;
  // What a visit costs however small the level, in links.
  constexpr Index kVisitCost = 20000;
  const Index finest = link_count(levels.operators.front());
  std::vector<LinearHierarchy::Effort> efforts;
  double last_cost = 0;
  Index visits = 1;
  for (const auto& level : levels.operators) {
    const Index links = link_count(level);
    const auto cost = static_cast<double>(kVisitCost + links);
    const bool visit_twice = kLeastShrinkage * cost < last_cost;
    if (visit_twice || efforts.empty()) last_cost = cost;
    if (visit_twice) visits *= 2;
    // A second sweep pays on a Network only if it costs next to nothing.
    const bool is_dear = std::holds_alternative<Network>(level) && 50 * visits * links > finest;
    const int sweeps = is_dear ? 1 : 2;
    // Smoothing on the way up alone saves a pass, but keeps the rate only on whole cubes.
    const int down = halvings(levels, efforts.size()) == 3 ? 0 : sweeps;
    efforts.push_back({down, 2 * sweeps - down, visit_twice});
  }
  return efforts;
}

class AggregationHierarchy final : public StencilHierarchy {
 public:
  AggregationHierarchy(const Stencil<double>& finest, const LinkSurvey& found, double scale)
      : StencilHierarchy(finest),
        levels_(to_lattice(finest, scale, found.has_inner_shifts)),
        scale_(scale),
        contrast_(found.norm / found.smallest_diagonal) {
    for (const auto& level : levels_.operators) {
      layouts_.push_back(std::visit([](const auto& a) { return a.layout(); }, level));
    }
  }

  int levels() const override { return static_cast<int>(layouts_.size()); }
  const Layout& layout(int level) const override { return layouts_[level]; }
  std::string name(int level) const override {
    return std::visit([](const auto& a) { return level_name(a); }, levels_.operators[level]);
  }

  Traits traits() const override {
    constexpr double kFloatContrast = 1e12;
    const std::vector<Effort> efforts = plan_efforts(levels_);
    return {contrast_ < kFloatContrast, true, efforts[0].pre_sweeps + efforts[0].post_sweeps,
            efforts, true};
  }

  std::unique_ptr<CycleLevels<float>> float_levels(SmootherKind kind,
                                                   double weight) const override {
    return std::make_unique<AggregationCycleLevels<float>>(levels_, scale_, kind, weight);
  }
  std::unique_ptr<CycleLevels<double>> double_levels(SmootherKind kind,
                                                     double weight) const override {
    return std::make_unique<AggregationCycleLevels<double>>(levels_, scale_, kind, weight);
  }

 private:
  AggregationLevels levels_;
  std::vector<Layout> layouts_;
  double scale_;
  double contrast_;
};

}  // namespace

std::shared_ptr<const LinearHierarchy> aggregation_hierarchy(const Stencil<double>& stencil) {
  constexpr double kMaxContrast = 1e50;
  if (static_cast<int>(stencil.links.size()) != stencil.grid.dimension() || !stencil.shifts ||
      !stencil.grid.is_fixed_all_round()) {
    return nullptr;
  }
  const LinkSurvey found = survey(stencil);
  // Centres the diagonals in the range of float.
  const double scale = 1 / (std::sqrt(found.norm) * std::sqrt(found.smallest_diagonal));
  const bool fits = found.smallest_coefficient >= 0 && std::isnormal(scale) &&
                    found.norm / found.smallest_diagonal <= kMaxContrast;
  return fits ? std::make_shared<AggregationHierarchy>(stencil, found, scale) : nullptr;
}

bool aggregation_offers(SmootherKind kind) {
  return kind == SmootherKind::gauss_seidel || kind == SmootherKind::sor ||
         kind == SmootherKind::ssor;
}

}  // namespace terrace
