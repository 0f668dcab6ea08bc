#pragma once

#include <terrace/solvers/nonlinear/objective.hpp>

namespace terrace {

/// y -> f(x + P y). Each evaluation is one of f, which must outlive this, as must the Transfer.
class SubspaceObjective final : public Objective, Hessian {
 public:
  /// Vectors of the whole space, which subspaces that take turns may share.
  struct Workspace {
    explicit Workspace(const Objective& whole)
        : point(zeros_like(whole)), in(zeros_like(whole)), out(zeros_like(whole)) {}
    Vector<double> point, in, out;
  };

  /// With `assembles`, the Hessian comes from Transfer::coarsen; otherwise it is P^T H P as a
  /// product.
  SubspaceObjective(Objective& whole, Transfer& transfer, const Layout& layout, bool assembles,
                    const std::optional<Workspace>& shared = std::nullopt);

  /// x is shared, not copied.
  void centre_on(const Vector<double>& x) { centre_ = x; }

  const Context& context() const override { return whole_.context(); }
  const Layout& layout() const override { return layout_; }
  double value_and_gradient(const Vector<double>& y, Vector<double>& gradient) override;
  Evaluation evaluate(const Vector<double>& y, const Vector<double>& previous,
                      Vector<double>& gradient) override;
  const Hessian& hessian(const Vector<double>& y) override;
  bool has_hessian() const override { return whole_.has_hessian(); }

 private:
  void apply(const Vector<double>& v, Vector<double>& product) const override;

  Objective& whole_;
  Transfer& transfer_;
  Layout layout_;
  bool assembles_;
  mutable Workspace work_;
  Vector<double> centre_;
  const Hessian* whole_hessian_ = nullptr;
  std::unique_ptr<Hessian> assembled_;
};

}  // namespace terrace
