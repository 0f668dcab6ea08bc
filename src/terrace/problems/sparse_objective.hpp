#pragma once

#include <terrace/hierarchy/algebraic_coarsening.hpp>
#include <terrace/hierarchy/callback_transfer.hpp>
#include <terrace/hierarchy/sparse_hessian.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>

namespace terrace {

/// An application's objective with an assembled Hessian. The Views hold this rank's rows.
struct SparseCallbacks {
  /// Returns this rank's share of the value, or NaN or infinity outside the objective's domain.
  std::function<double(InputView x, OutputView gradient)> value_and_gradient{};
  /// Writes the Hessian at x, which is always the point evaluated last. `values` are the matrix's
  /// own, so the callback may as well assemble through the application's CrsMatrix.
  std::function<void(InputView x, OutputView values)> hessian{};
  /// Optional, for singular problems: projects out, in place, the directions along which the
  /// objective is constant.
  std::function<void(OutputView direction)> remove_null_space{};
};

/// An objective on one mesh, whose coarse levels are chosen from its sparse Hessian.
class SparseObjective final : public Objective {
 public:
  /// `hessian` gives the pattern, with both triangles, and the storage: its values are overwritten.
  /// The near-null space has a component for each vector; without one it is the constants.
  SparseObjective(const SparseMatrix& hessian, SparseCallbacks callbacks,
                  const AlgebraicOptions& options = {},
                  const std::optional<Vector<double>>& near_null_space = {});

  const Context& context() const override { return hessian_.matrix().context(); }
  const Layout& layout() const override { return layout_; }
  double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) override;
  const Hessian& hessian(const Vector<double>& x) override;
  bool keep_hessian() override;
  void begin_solve(const Vector<double>& x, bool is_bounded) override;
  std::string remark() const override;
  void remove_null_space(Vector<double>& direction) const override;
  bool chooses_levels() const override { return true; }
  std::optional<Coarsening> coarsen_at(const Vector<double>& x) override;

 private:
  SparseHessian hessian_;
  Layout layout_;
  SparseCallbacks callbacks_;
  AlgebraicCoarsener coarsener_;
  int max_levels_;
  /// Whether `hessian` may return the values as they are.
  bool is_assembled_ = false;
  bool has_assembled_ = false;
};

}  // namespace terrace
