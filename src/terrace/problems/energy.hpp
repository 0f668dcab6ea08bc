#pragma once

#include <terrace/hierarchy/coefficient_fields.hpp>
#include <terrace/hierarchy/stencil_hessian.hpp>
#include <terrace/kernels/energy/assembly.hpp>
#include <terrace/problems/stiffness_probe.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>

namespace terrace {

/// The integral of a density W(x, u, grad u) over a grid, with the terms of the grid's faces and
/// with all its levels. A density is a device functor such as
///
///     struct Membrane {
///       static constexpr int dimension = 2;
///       static constexpr int coefficients = 1;  // optional, as is `components`
///       template <class T>
///       KOKKOS_INLINE_FUNCTION T operator()(Site x, T u, Vec<T, 2> grad) const {
///         return dot(grad, grad) / 2 - x.coefficient(0) * u;
///       }
///     };
///
/// With M components, u is a Vec<T, M> and grad a Mat<T, M, dimension>. A member `derivatives` that
/// takes doubles and returns Derivatives is used in place of the operator.
class Energy final : public Objective {
 public:
  /// The coefficient fields are shared, not copied, and are read at the start of each solve.
  template <class Function>
  Energy(const Grid& grid, const Function& density, std::vector<Vector<double>> coefficients = {})
      : Energy(grid, detail::compile_density(density), std::move(coefficients)) {}

  Energy(const Grid& grid, detail::CompiledDensity density,
         std::vector<Vector<double>> coefficients);

  const Context& context() const override { return assembly_.grid().context(); }
  const Layout& layout() const override { return layout_; }
  double value_and_gradient(const Vector<double>& u, Vector<double>& gradient) override;
  Evaluation evaluate(const Vector<double>& u, const Vector<double>& previous,
                      Vector<double>& gradient) override;
  std::optional<Evaluation> evaluate_in_float(const Vector<double>& u,
                                              const Vector<double>& previous,
                                              Vector<double>& gradient) override;
  const Hessian& hessian(const Vector<double>& u) override;
  void begin_solve(const Vector<double>& u, bool is_bounded) override;
  std::string remark() const override;
  void remove_null_space(Vector<double>& direction) const override;
  std::optional<Coarsening> coarsen() const override;
  bool allows_batching() const override { return true; }
  std::string name() const override { return assembly_.grid().shape(); }

 private:
  Energy(const Energy& finer, const GridPair& grids, const detail::AxisStiffness& stiffness);

  detail::AssemblyResult assemble(const Vector<double>& u, const Vector<double>& previous,
                                  bool in_float, Vector<double>& gradient);
  Evaluation evaluate_balanced(const Vector<double>& u, const Vector<double>& previous,
                               bool in_float, Vector<double>& gradient);
  void find_floating_components(const Vector<double>& u);
  void refresh();

  detail::EnergyAssembly assembly_;
  Layout layout_;
  std::optional<StencilHessian> hessian_;
  std::shared_ptr<CoefficientFields> coefficients_;
  /// Set on coarse levels. The finest measures it whenever levels are built.
  std::optional<detail::AxisStiffness> stiffness_;
  long faces_version_ = -1;
  /// The components whose constants are the null space, on every level.
  std::shared_ptr<std::vector<bool>> floating_;
  /// For those, the mean of the gradient, which quadrature leaves even in a compatible problem.
  std::vector<std::optional<double>> excess_;
  /// The largest sum of such a gradient in this solve, over that of its sources' magnitudes.
  double imbalance_ = 0;
};

}  // namespace terrace
