#pragma once

#include <terrace/solvers/nonlinear/minimize_options.hpp>
#include <terrace/solvers/nonlinear/secant_hessian.hpp>

namespace terrace {

/// Gives an objective, and each of its coarser levels, a SecantHessian. Differences need double, so
/// it offers no evaluation in float.
class SecantObjective final : public Objective {
 public:
  SecantObjective(Objective& objective, const MinimizeOptions& options);

  const Context& context() const override { return objective_.context(); }
  const Layout& layout() const override { return objective_.layout(); }
  double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) override;
  Evaluation evaluate(const Vector<double>& x, const Vector<double>& previous,
                      Vector<double>& gradient) override;
  const Hessian& hessian(const Vector<double>& x) override;
  /// Drops what the models on all levels have learnt.
  void begin_solve(const Vector<double>& x, bool is_bounded) override {
    ++*solves_;
    objective_.begin_solve(x, is_bounded);
  }
  void keep_within(const Box* box) override { hessian_.keep_within(box); }
  void remove_null_space(Vector<double>& direction) const override {
    objective_.remove_null_space(direction);
  }
  std::optional<Coarsening> coarsen() const override { return wrapped(objective_.coarsen()); }
  bool chooses_levels() const override { return objective_.chooses_levels(); }
  std::optional<Coarsening> coarsen_at(const Vector<double>& x) override {
    return wrapped(objective_.coarsen_at(x));
  }
  std::string name() const override { return objective_.name(); }

 private:
  std::optional<Coarsening> wrapped(std::optional<Coarsening> next) const;

  Objective& objective_;
  std::unique_ptr<Objective> owned_;
  MinimizeOptions options_;
  Vector<double> last_gradient_;
  SecantHessian hessian_;
  /// Shared by the levels.
  std::shared_ptr<long> solves_ = std::make_shared<long>(0);
  long solve_of_hessian_ = 0;
};

}  // namespace terrace
