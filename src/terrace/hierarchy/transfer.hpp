#pragma once

#include <terrace/hierarchy/hessian.hpp>

namespace terrace {

/// Joins two levels of an objective through a prolongation P.
class Transfer {
 public:
  virtual ~Transfer() = default;

  /// fine = P coarse
  virtual void prolong(const Vector<double>& coarse, Vector<double>& fine) const = 0;

  /// coarse = P^T fine
  virtual void restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const = 0;

  /// A coarse point that stands for the fine one: an average, not a sum.
  virtual void restrict_state(const Vector<double>& fine, Vector<double>& coarse) const = 0;

  /// The 2-norm of P, or a close upper bound.
  virtual double norm() const = 0;

  /// Like `prolong`, but as accurate as possible, for the start from the coarse levels.
  virtual void interpolate(const Vector<double>& coarse, Vector<double>& fine) const {
    prolong(coarse, fine);
  }

  /// Carries up a solution rather than a step, which may differ in its boundary values.
  virtual void interpolate_state(const Vector<double>& coarse, Vector<double>& fine) const {
    interpolate(coarse, fine);
  }

  /// For bounds: each coarse entry is the least magnitude among the fine ones that P carries it to.
  /// The default estimates that, and solvers project whatever a step then oversteps.
  virtual void restrict_room(const Vector<double>& fine, Vector<double>& coarse) const;

  virtual bool coarsens_hessians() const { return false; }

  /// coarse = P^T fine P, reusing the storage of `coarse` if it has any. Unless `free` is null,
  /// the rows of P at its zeros are dropped.
  virtual void coarsen(const Hessian& /*fine*/, const Vector<double>* /*free*/,
                       std::unique_ptr<Hessian>& /*coarse*/) {
    throw Error("second-order and Galerkin coarse models need a Transfer that coarsens Hessians");
  }

 protected:
  /// The 2-norm of P, from below. The vectors are workspace.
  double estimate_norm(Vector<double>& fine, Vector<double>& coarse) const;

 private:
  mutable std::optional<Vector<double>> workspace_;
};

}  // namespace terrace
