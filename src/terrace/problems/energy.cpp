#include <algorithm>
#include <cmath>
#include <iomanip>
#include <terrace/hierarchy/coarsening.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/energy.hpp>
#include <utility>

namespace terrace {
namespace {

// The share of the sources that second-order quadrature of smooth data may leave unbalanced.
double quadrature_allowance(const Grid& grid) {
  double allowance = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.extent(axis) > 1) allowance += 50 / std::pow(grid.cells(axis), 2);
  }
  return std::min(allowance, 0.02);
}

}  // namespace

Energy::Energy(const Grid& grid, detail::CompiledDensity density,
               std::vector<Vector<double>> coefficients)
    : assembly_(grid, std::move(density)),
      layout_(grid.layout().with_components(assembly_.density().components)),
      floating_(std::make_shared<std::vector<bool>>(layout_.components)),
      excess_(layout_.components) {
  require(static_cast<int>(coefficients.size()) == assembly_.density().coefficients,
          "the density declares ", assembly_.density().coefficients,
          " coefficient fields, but the Energy is given ", coefficients.size());
  coefficients_ = std::make_shared<CoefficientFields>(grid, std::move(coefficients));
}

Energy::Energy(const Energy& finer, const GridPair& grids, const detail::AxisStiffness& stiffness)
    : assembly_(grids.coarse, finer.assembly_.density()),
      layout_(grids.coarse.layout().with_components(finer.layout_.components)),
      coefficients_(std::make_shared<CoefficientFields>(grids, finer.coefficients_)),
      stiffness_(stiffness),
      floating_(finer.floating_),
      excess_(layout_.components) {}

std::optional<Coarsening> Energy::coarsen() const {
  const Grid& grid = assembly_.grid();
  if (!stiffness_) coefficients_->invalidate();
  const detail::AxisStiffness stiffness =
      stiffness_ ? *stiffness_ : detail::probe_stiffness(grid, assembly_.density(), coefficients_);
  std::array<double, 3> coupling{};
  for (int axis = 0; axis < 3; ++axis)
    coupling[axis] = stiffness[axis] * std::pow(grid.spacing(2) / grid.spacing(axis), 2);
  const auto grids = terrace::coarsen(grid, coupling, layout_.components);
  if (!grids) return std::nullopt;
  Coarsening next{std::make_unique<GridTransfer>(*grids),
                  std::make_unique<Energy>(Energy(*this, *grids, stiffness))};
  next.is_whole_problem = true;
  next.prefers_galerkin = true;
  return next;
}

void Energy::refresh() {
  if (faces_version_ == coefficients_->version()) return;
  assembly_.read_faces();
  std::fill(excess_.begin(), excess_.end(), std::nullopt);
  faces_version_ = coefficients_->version();
}

void Energy::begin_solve(const Vector<double>& u, bool is_bounded) {
  coefficients_->invalidate();
  refresh();
  imbalance_ = 0;
  for (int a = 0; a < layout_.components; ++a) {
    (*floating_)[a] = !is_bounded && !assembly_.faces().anchors(a);
  }
  if (std::count(floating_->begin(), floating_->end(), true) > 0) find_floating_components(u);
}

void Energy::find_floating_components(const Vector<double>& u) {
  Vector<double> gradient = zeros_like(u);
  Vector<double> shifted = zeros_like(u);
  std::optional<detail::AssemblyResult> result;
  const auto rounding = [&](const detail::AssemblyResult& sums) {
    return 1e-13 * sums.flux_norm * std::sqrt(global_size(u));
  };
  // A branch in the density may depend on u only far from the start.
  for (const double shift : {1e6, -1e6, 0.0}) {
    fill(shifted, shift * (1 + max_norm(u)));
    add(1.0, u, 1.0, shifted, shifted);
    const auto before = std::exchange(result, assemble(shifted, shifted, false, gradient));
    for (int a = 0; a < layout_.components; ++a) {
      const detail::ComponentBalance& now = result->balances[a];
      // Linear pieces have no second derivative, but their slopes differ.
      const bool bends = before && std::abs(now.net - before->balances[a].net) >
                                       1e-9 * now.gross + rounding(*result) + rounding(*before);
      if (!now.floats || bends) (*floating_)[a] = false;
    }
    if (std::count(floating_->begin(), floating_->end(), true) == 0) return;
  }
  for (int a = 0; a < layout_.components; ++a) {
    const detail::ComponentBalance& balance = result->balances[a];
    const double allowed =
        quadrature_allowance(assembly_.grid()) * balance.gross + rounding(*result);
    require(!(*floating_)[a] || !(std::abs(balance.net) > allowed),
            "the right-hand side is incompatible with the Neumann and periodic faces: nothing "
            "holds ",
            layout_.components > 1 ? join_text("component ", a) : "u",
            " in place, so its sources and boundary fluxes must sum to zero, but they sum to ",
            -balance.net, " (their magnitudes to ", balance.gross, ")");
    if ((*floating_)[a] && std::abs(balance.net) > rounding(*result)) {
      imbalance_ = std::max(imbalance_, std::abs(balance.net) / balance.gross);
    }
  }
}

detail::AssemblyResult Energy::assemble(const Vector<double>& u, const Vector<double>& previous,
                                        bool in_float, Vector<double>& gradient) {
  require_alike("evaluating an energy", *this, u, previous, gradient);
  require_distinct("evaluating an energy", u, gradient);
  require_distinct("evaluating an energy", previous, gradient);
  refresh();
  std::vector<double> excess;
  excess.reserve(excess_.size());
  for (const auto& entry : excess_) excess.push_back(entry.value_or(0));
  const Vector<double>* fields = coefficients_->values();
  return assembly_.evaluate(u, previous, fields != nullptr ? *fields : u, excess, in_float,
                            gradient);
}

// The excess is measured once and then held, so the gradient always belongs to one function.
Evaluation Energy::evaluate_balanced(const Vector<double>& u, const Vector<double>& previous,
                                     bool in_float, Vector<double>& gradient) {
  detail::AssemblyResult result = assemble(u, previous, in_float, gradient);
  bool changed = false;
  for (int a = 0; a < layout_.components && is_finite(result.evaluation); ++a) {
    if (!result.balances[a].floats) (*floating_)[a] = false;
    if ((*floating_)[a] == excess_[a].has_value() || in_float) continue;
    excess_[a].reset();
    if ((*floating_)[a]) {
      excess_[a] = result.balances[a].net / static_cast<double>(global_size(assembly_.grid()));
    }
    changed = true;
  }
  if (changed) result = assemble(u, previous, in_float, gradient);
  if (in_float) {
    result.evaluation.gradient_error =
        std::max(std::numeric_limits<float>::epsilon() * result.flux_norm,
                 double{std::numeric_limits<float>::min()});
  }
  return result.evaluation;
}

double Energy::value_and_gradient(const Vector<double>& u, Vector<double>& gradient) {
  return evaluate(u, u, gradient).value;
}

Evaluation Energy::evaluate(const Vector<double>& u, const Vector<double>& previous,
                            Vector<double>& gradient) {
  return evaluate_balanced(u, previous, false, gradient);
}

std::optional<Evaluation> Energy::evaluate_in_float(const Vector<double>& u,
                                                    const Vector<double>& previous,
                                                    Vector<double>& gradient) {
  if (!assembly_.density().in_float) return std::nullopt;
  return evaluate_balanced(u, previous, true, gradient);
}

// The stencil grows when the density first shows a mixed derivative.
const Hessian& Energy::hessian(const Vector<double>& /*u*/) {
  if (!hessian_ || StencilHessian::stencil_of(*hessian_).shape() != assembly_.hessian().shape()) {
    hessian_.emplace(assembly_.hessian());
  }
  return *hessian_;
}

std::string Energy::remark() const {
  if (imbalance_ == 0) return {};
  return join_text("the sources were shifted to sum to zero, by ", std::setprecision(2), imbalance_,
                   " of their mean magnitude");
}

void Energy::remove_null_space(Vector<double>& direction) const {
  for (int a = 0; a < layout_.components; ++a) {
    if (!(*floating_)[a]) continue;
    Vector<double> part = direction.component(a);
    remove_mean(part);
  }
}

}  // namespace terrace
