#pragma once

#include <terrace/solvers/nonlinear/minimize_options.hpp>
#include <terrace/solvers/nonlinear/precision_rule.hpp>
#include <terrace/solvers/nonlinear/subspace_objective.hpp>

namespace terrace {

/// What a coarse level minimizes: with s = y - origin,
///
///     m(y) = f(y) + linear·y + s·C s / 2
///
/// where the corrections make m coherent with the level above. First-order models have no C, and
/// Galerkin models no f. In subspace models, f is the level above at x + P y.
class CoarseModel final : public Objective {
 public:
  CoarseModel(Coarsening coarsening, Objective& fine, const MinimizeOptions& options);

  /// The kind that was anchored last.
  CoarseModelKind kind() const { return kind_; }
  CoarseModelKind usual_kind() const { return usual_kind_; }
  /// A subspace model stays one.
  void set_usual_kind(CoarseModelKind kind);
  /// Sets the usual kind where the user has not.
  void choose_kind(bool is_bounded);

  /// Whether it can only be a Galerkin model, which holds near its origin alone.
  bool is_only_quadratic() const { return !has_values_ && !subspace_; }
  bool is_whole_problem() const { return is_whole_problem_; }
  /// Makes the model the coarse objective itself, until the next `anchor`.
  void drop_corrections();

  Transfer& transfer() { return *transfer_; }
  const Vector<double>& origin() const { return origin_; }

  /// Rebuilds the model around a fine point whose restricted gradient is `gradient`. Returns the
  /// value and magnitude at the new origin, NaN if the coarse objective fails there. A quadratic
  /// term is truncated to `free`, unless that is null.
  Evaluation anchor(CoarseModelKind kind, const Vector<double>& fine_x, const Vector<double>* free,
                    const Vector<double>& gradient, double gradient_norm, PrecisionRule& precision);

  /// Gives a Galerkin model another gradient, and leaves it the matrix that it has.
  Evaluation replace_gradient(const Vector<double>& gradient);

  /// Makes a first-order model coherent again around the point evaluated last, `y`, which is then
  /// the origin. That needs no evaluation, and serves while y still stands for the fine point.
  /// `before` and `old_gradient` are the model's at y; `old_gradient` is overwritten.
  Evaluation shift(const Vector<double>& y, const Evaluation& before, Vector<double>& old_gradient,
                   const Vector<double>& gradient);

  const Context& context() const override { return coarse_->context(); }
  const Layout& layout() const override { return coarse_->layout(); }
  double value_and_gradient(const Vector<double>& y, Vector<double>& gradient) override;
  Evaluation evaluate(const Vector<double>& y, const Vector<double>& previous,
                      Vector<double>& gradient) override;
  std::optional<Evaluation> evaluate_in_float(const Vector<double>& y,
                                              const Vector<double>& previous,
                                              Vector<double>& gradient) override;
  const Hessian& hessian(const Vector<double>& y) override;
  void keep_within(const Box* box) override { coarse_->keep_within(box); }
  void remove_null_space(Vector<double>& direction) const override {
    coarse_->remove_null_space(direction);
  }
  std::optional<Coarsening> coarsen() const override { return coarse_->coarsen(); }
  std::string name() const override { return coarse_->name(); }

 private:
  struct QuadraticTerm {
    std::optional<Vector<double>> offset{}, product{};
    std::unique_ptr<Hessian> matrix{}, with_objective{};
  };

  bool has_quadratic() const { return has_quadratic_term(kind_); }
  Objective& uncorrected() { return kind_ == CoarseModelKind::subspace ? *subspace_ : *coarse_; }
  Evaluation corrected(Evaluation own, const Vector<double>& y, const Vector<double>& previous,
                       Vector<double>& gradient);

  CoarseModelKind kind_{}, usual_kind_{};
  bool is_corrected_ = true;
  bool has_values_, is_whole_problem_, prefers_galerkin_;
  Objective& fine_;
  std::unique_ptr<Transfer> transfer_;
  std::unique_ptr<Objective> coarse_;
  std::unique_ptr<SubspaceObjective> subspace_;
  Vector<double> origin_, linear_;
  QuadraticTerm quadratic_;
};

}  // namespace terrace
