#include <cmath>
#include <terrace/hierarchy/aggregation_hierarchy.hpp>
#include <terrace/hierarchy/aggregation_levels.hpp>
#include <terrace/hierarchy/stencil_hierarchy.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

template <class T>
class AggregationCycleLevels final : public CycleLevels<T> {
 public:
  AggregationCycleLevels(AggregationLevels levels, double scale, SmootherKind kind, double weight)
      : levels_(std::move(levels)),
        scale_(scale),
        weight_(weight > 0                  ? weight
                : kind == SmootherKind::sor ? 1.15
                                            : 1),
        symmetric_(kind == SmootherKind::ssor) {
    require(aggregation_offers(kind), "aggregation needs the smoother gauss-seidel, sor or ssor");
    require(weight == 0 || kind != SmootherKind::gauss_seidel,
            "the gauss-seidel smoother takes no weight");
  }

  double scale() const override { return scale_; }

  void smooth(int level, const Vector<T>& b, Vector<T>& x, int sweeps, SweepOrder order) override {
    for (int n = 0; n < sweeps; ++n) {
      sweep_once(level, b, x, symmetric_ ? SweepOrder::forward : order);
      if (symmetric_) sweep_once(level, b, x, SweepOrder::backward);
    }
  }
  void smooth_from_zero(int level, const Vector<T>& b, Vector<T>& x, int sweeps) override {
    std::visit([&](const auto& a) { sweep_from_zero(a, b, x, weight_); }, levels_.operators[level]);
    if (symmetric_) sweep_once(level, b, x, SweepOrder::backward);
    smooth(level, b, x, sweeps - 1, SweepOrder::forward);
  }
  void residual(int level, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) override {
    std::visit([&](const auto& a) { terrace::residual(a, b, x, r); }, levels_.operators[level]);
  }
  void restrict_residual(int level, const Vector<T>& fine, Vector<T>& coarse) override {
    std::visit([&](const auto& p) { restrict_sum(p, fine, coarse); }, levels_.transfers[level]);
  }
  void prolong(int level, const Vector<T>& coarse, Vector<T>& fine, Update update) override {
    if (update == Update::overwrite) fill(fine, 0);
    std::visit([&](const auto& p) { prolong_add(p, coarse, fine); }, levels_.transfers[level]);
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
    std::visit([&](const auto& a) { sweep(a, b, x, weight_, order); }, levels_.operators[level]);
  }

  AggregationLevels levels_;
  double scale_;
  double weight_;
  bool symmetric_;
};

Index link_count(const Lattice& a) { return a.layout().size() * 2 * a.dimension(); }
Index link_count(const Network& a) { return a.links.size(); }

std::string level_name(const Network& /*a*/) { return "aggregates"; }
std::string level_name(const Lattice& a) {
  Index sides[3] = {};
  for (int axis = 0; axis < 3; ++axis) sides[a.layout().user_axis[axis]] = a.layout().extent[axis];
  std::string text = std::to_string(sides[0]);
  for (int side = 1; side < a.dimension(); ++side) text += join_text(" x ", sides[side]);
  return text;
}

// A level is visited twice if that leaves it clearly cheaper than the last one that was, so the
// work stays linear however slowly the levels shrink.
std::vector<LinearHierarchy::Effort> plan_efforts(const AggregationLevels& levels) {
  const double kLeastShrinkage = 2.8;
  const double kLaunchLinks = 3000;  // what a visit costs however small the level
  std::vector<LinearHierarchy::Effort> efforts;
  double last_cost = 0;
  for (const auto& level : levels.operators) {
    const double cost =
        kLaunchLinks + std::visit([](const auto& a) { return link_count(a); }, level);
    const bool visit_twice = kLeastShrinkage * cost < last_cost;
    if (visit_twice || efforts.empty()) last_cost = cost;
    efforts.push_back({2, visit_twice});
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
    const std::vector<Effort> efforts = plan_efforts(levels_);
    return {contrast_ < 1e12, true, 2 * efforts.front().sweeps, efforts};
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
