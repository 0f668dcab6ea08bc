#include <cmath>
#include <terrace/kernels/energy/assembly.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace::detail {
namespace {

// What the edges around a point bring to it. An axis that is not in use brings nothing.
class EdgeSum {
 public:
  EdgeSum(const Grid& grid, const std::vector<Vector<double>>& fluxes, int component) {
    const Index stride[3] = {grid.layout().stride[0], grid.layout().stride[1], 1};
    for (int axis = 0; axis < 3; ++axis) {
      const bool used = grid.uses(axis);
      ahead_[axis] = fluxes[used ? grid.user_axis(axis) : 0].component(component).data();
      behind_[axis] = ahead_[axis] - (used ? stride[axis] : 0);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index index) const {
    return (behind_[0][index] - ahead_[0][index]) + (behind_[1][index] - ahead_[1][index]) +
           (behind_[2][index] - ahead_[2][index]);
  }
  KOKKOS_FORCEINLINE_FUNCTION double magnitude(Index index) const {
    return math::abs(ahead_[0][index]) + math::abs(ahead_[1][index]) + math::abs(ahead_[2][index]);
  }

 private:
  const double* ahead_[3];
  const double* behind_[3];
};

enum GatherSum { kSquare, kSlope, kNet, kGross, kTermSquare, kTotal, kGatherSums };

void gather_gradient(const EdgeSum& edges, double excess, const Vector<double>& u,
                     const Vector<double>& previous, Vector<double> gradient,
                     Sums<kGatherSums>& sums) {
  const double* to = u.data();
  const double* from = previous.data();
  double* g = gradient.data();
  reduce_into<Tail::masked>(
      sums, u.context(), "terrace::energy::gather", u.layout(), KOKKOS_LAMBDA(Point p) {
        const double own = g[p.index];
        const double entry = own - excess + edges(p.index);
        const double terms = math::abs(own) + edges.magnitude(p.index);
        g[p.index] = entry;
        return Sums<kGatherSums>{{entry * entry, entry * (to[p.index] - from[p.index]), entry,
                                  math::abs(own), terms * terms, to[p.index]}};
      });
}

void gather_row_sums(const EdgeSum& edges, Vector<double>& shifts) {
  double* out = shifts.data();
  for_each_point<Tail::masked>(
      shifts.context(), "terrace::energy::row_sums", shifts.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] += edges(p.index); });
}

void clear_nodes(const Grid& grid, Vector<double>& field) {
  double* out = field.data();
  for_each_point<Tail::masked>(
      grid.context(), "terrace::energy::clear", node_sites(grid, field.layout().components),
      KOKKOS_LAMBDA(Point p) { out[p.index] = 0; });
}

}  // namespace

EnergyAssembly::EnergyAssembly(const Grid& grid, CompiledDensity density)
    : density_(std::move(density)),
      hessian_(grid, StencilShape::star, density_.components),
      faces_(density_.components) {
  require(grid.dimension() == density_.dimension, "the density has dimension ", density_.dimension,
          ", but the grid ", grid.shape(), " has ", grid.dimension());
  for (int i = 0; i < grid.dimension(); ++i) {
    fluxes_.push_back(zeros_like(grid, density_.components));
  }
}

void EnergyAssembly::read_faces() {
  grid().context().ranks().together([&] { faces_ = FaceTerms(grid(), density_.components); });
}

template <class Visit>
void EnergyAssembly::for_each_sum(Vector<double>& gradient, const Visit& visit) {
  visit(gradient);
  for (Vector<double>& flux : fluxes_) visit(flux);
  for (Vector<double>& derivative : flux_derivatives_) visit(derivative);
  for (Stencil<double>& block : hessian_.blocks()) {
    visit(*block.shifts);
    for (Vector<double>& link : block.links) visit(link);
  }
}

bool EnergyAssembly::grow_to_fit(const CornerSums& sums) {
  const bool lacks_diagonals = sums[kNeedsDiagonals] > 0 && hessian_.shape() == StencilShape::star;
  const bool lacks_derivatives = sums[kNeedsFluxDerivatives] > 0 && flux_derivatives_.empty();
  const bool has_both_diagonals = grid().dimension() == 2 && corners_in_use(grid()).size() == 4;
  if (lacks_diagonals)
    hessian_.widen(has_both_diagonals ? StencilShape::box : StencilShape::simplex);
  while (lacks_derivatives && flux_derivatives_.size() < fluxes_.size()) {
    flux_derivatives_.push_back(zeros_like(grid(), density_.components * density_.components));
  }
  return lacks_diagonals || lacks_derivatives;
}

AssemblyResult EnergyAssembly::evaluate(const Vector<double>& u, const Vector<double>& previous,
                                        const Vector<double>& coefficients,
                                        const std::vector<double>& excess, bool in_float,
                                        Vector<double>& gradient) {
  const int components = density_.components;
  const std::vector<int> corners = corners_in_use(grid());
  std::vector<CornerSums> corner_sums(corners.size());
  std::vector<Sums<kGatherSums>> gathered(components);
  Sums<2> natural{};
  const Batch batch(u.context());

  faces_.set_fixed_ghosts(u);
  for_each_sum(gradient, [&](Vector<double>& field) { clear_nodes(grid(), field); });
  grid().distribution()->request_ghosts(u, kAllGhosts);
  const CornerFields fields{u, coefficients, gradient, hessian_, fluxes_, flux_derivatives_};
  for (std::size_t n = 0; n < corners.size(); ++n) {
    (in_float ? density_.in_float : density_.in_double)(
        u.context(), cell_sites(grid()), corner_frame(grid(), corners[n], fields), corner_sums[n]);
  }
  faces_.add_natural_terms(u, gradient, hessian_, natural);
  for (int n = 0; !flux_derivatives_.empty() && n < components * components; ++n) {
    gather_row_sums({grid(), flux_derivatives_, n}, *hessian_.blocks()[n].shifts);
  }
  for (int a = 0; a < components; ++a) {
    gather_gradient({grid(), fluxes_, a}, excess[a], u.component(a), previous.component(a),
                    gradient.component(a), gathered[a]);
  }
  u.context().settle();
  faces_.clear_fixed_ghosts(u);
  faces_.clear_fixed_ghosts(gradient);

  CornerSums total{{natural[0], natural[1]}};
  for (const CornerSums& sums : corner_sums) {
    for (int n = 0; n < kMaxSums; ++n) total.values[n] += sums[n];
  }
  if (grow_to_fit(total)) return evaluate(u, previous, coefficients, excess, in_float, gradient);

  AssemblyResult result{{total[kValue], total[kMagnitude]}, 0, {}};
  double square = 0;
  for (int a = 0; a < components; ++a) {
    const Sums<kGatherSums>& sums = gathered[a];
    if (excess[a] != 0) result.evaluation.value -= excess[a] * sums[kTotal];
    result.evaluation.slope += sums[kSlope];
    result.flux_norm = std::hypot(result.flux_norm, std::sqrt(sums[kTermSquare]));
    result.balances.push_back(
        {sums[kNet], sums[kGross], total[kCurvesInU + a] == 0 && !faces_.anchors(a)});
    square += sums[kSquare];
  }
  result.evaluation.gradient_norm = norm_from_square(gradient, square);
  return result;
}

}  // namespace terrace::detail
