#pragma once

#include <terrace/solvers/linear/cycle.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>

namespace terrace {

/// One symmetric cycle of a hierarchy, geometric or algebraic. Cycles in float move to double for
/// good when an iteration breaks down, or is hopelessly slow.
class CyclePreconditioner final : public Preconditioner {
 public:
  /// `krylov` is not read. The default smoother is Gauss-Seidel on an algebraic hierarchy.
  explicit CyclePreconditioner(std::shared_ptr<const LinearHierarchy> hierarchy,
                               const MultigridOptions& options = {});

  void apply(const Vector<double>& r, Vector<double>& z) override;
  void expect_norm(double norm) override;
  double apply_and_dot(const Vector<double>& r, Vector<double>& z) override;
  bool strengthen(const Difficulty& difficulty) override;

  /// Takes the new values of a hierarchy that has been updated.
  void refresh();

  /// Books visits and times to a Progress with the hierarchy's levels, or to none.
  void report_to(Progress* progress) { progress_ = progress; }
  bool is_reporting() const { return progress_ != nullptr; }

 private:
  void use_double();
  /// Returns r·z if that is wanted.
  template <class T>
  double run(Cycle<T>& cycle, const Vector<double>& r, Vector<double>& z, bool wants_dot);

  std::shared_ptr<const LinearHierarchy> hierarchy_;
  MultigridOptions options_;
  CycleShape shape_;
  std::optional<Cycle<float>> in_float_;
  std::optional<Cycle<double>> in_double_;
  double last_norm_ = 1;
  bool is_norm_known_ = false;
  Progress* progress_ = nullptr;
  Progress unreported_;
};

}  // namespace terrace
