#pragma once

#include <terrace/hierarchy/stencil_hessian.hpp>
#include <terrace/kernels/grid/pointwise_density.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>

namespace terrace {

/// The objective  f(u) = u·A u / 2 + sum of W(x_p, u_p) - source·u  on a grid, with all its levels.
/// With A = laplacian(grid), its minimizers solve  -Laplacian u + dW/du = source.
class PointwiseEnergy final : public Objective {
 public:
  /// `a` has constant coefficients. `density` is a device functor `Density(Position, double u)`;
  /// coarse levels call it at their own points. The source is shared, not copied, so it may change
  /// between solves.
  template <class Function>
  PointwiseEnergy(const Stencil<double>& a, const Function& density,
                  std::optional<Vector<double>> source = std::nullopt)
      : PointwiseEnergy(
            GridEnergy<double>{a, density_pass<double>(density), 1, std::move(source)}) {}

  explicit PointwiseEnergy(GridEnergy<double> energy);

  const Context& context() const override { return curvature_.context(); }
  const Layout& layout() const override { return curvature_.layout(); }
  double value_and_gradient(const Vector<double>& u, Vector<double>& gradient) override;
  Evaluation evaluate(const Vector<double>& u, const Vector<double>& previous,
                      Vector<double>& gradient) override;
  const Hessian& hessian(const Vector<double>& /*u*/) override { return hessian_; }
  void begin_solve(const Vector<double>& u, bool is_bounded) override;
  std::optional<Coarsening> coarsen() const override;
  bool allows_batching() const override { return true; }
  std::string name() const override { return energy_.quadratic.grid.shape(); }

 private:
  GridEnergy<double> energy_;
  Vector<double> curvature_;
  StencilHessian hessian_;
};

}  // namespace terrace
