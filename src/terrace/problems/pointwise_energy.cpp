#include <terrace/hierarchy/coarsening.hpp>
#include <terrace/hierarchy/grid_transfer.hpp>
#include <terrace/problems/pointwise_energy.hpp>
#include <utility>

namespace terrace {
namespace {

Stencil<double> with_shifts(Stencil<double> stencil, const Vector<double>& shifts) {
  require(!stencil.is_stored() && !stencil.shifts,
          "a PointwiseEnergy needs a stencil with constant coefficients");
  stencil.shifts = shifts;
  return stencil;
}

}  // namespace

PointwiseEnergy::PointwiseEnergy(GridEnergy<double> energy)
    : energy_(std::move(energy)),
      curvature_(zeros_like(energy_.quadratic)),
      hessian_(with_shifts(energy_.quadratic, curvature_)) {
  if (energy_.source) require_alike("the source of an energy", curvature_, *energy_.source);
}

double PointwiseEnergy::value_and_gradient(const Vector<double>& u, Vector<double>& gradient) {
  return evaluate(u, u, gradient).value;
}

Evaluation PointwiseEnergy::evaluate(const Vector<double>& u, const Vector<double>& previous,
                                     Vector<double>& gradient) {
  return evaluate_energy(energy_, u, previous, gradient, curvature_);
}

void PointwiseEnergy::begin_solve(const Vector<double>& u, bool /*is_bounded*/) {
  require(
      !energy_.source || energy_.source->data() != u.data(),
      "minimize: the unknown shares its data with the source; copy the values with terrace::copy");
}

// A coarse point stands for a larger cell. The source is linear in u, so coarse levels need none.
std::optional<Coarsening> PointwiseEnergy::coarsen() const {
  const auto grids = terrace::coarsen(energy_.quadratic);
  if (!grids) return std::nullopt;
  return Coarsening{std::make_unique<GridTransfer>(*grids),
                    std::make_unique<PointwiseEnergy>(GridEnergy<double>{
                        rediscretized(energy_.quadratic, grids->coarse), energy_.density,
                        energy_.weight * grids->volume_ratio()})};
}

}  // namespace terrace
