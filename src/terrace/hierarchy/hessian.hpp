#pragma once

#include <memory>
#include <optional>
#include <terrace/kernels/measures.hpp>
#include <terrace/kernels/room.hpp>

namespace terrace {

/// The symmetric, possibly indefinite matrix of a quadratic model. Only `apply` is required.
class Hessian {
 public:
  virtual ~Hessian() = default;

  virtual void apply(const Vector<double>& v, Vector<double>& product) const = 0;

  /// Improves d towards the solution of H d = g with a few cheap sweeps, and measures the result.
  /// Returns nothing, and leaves d alone, if there is no smoother; solvers then use Krylov steps.
  virtual std::optional<DirectionMeasures> smooth(const Vector<double>& /*g*/,
                                                  Vector<double>& /*d*/, int /*sweeps*/) const {
    return std::nullopt;
  }

  /// Like `smooth`, with every entry of d kept within the room. Solvers use projected gradient
  /// steps if it returns nothing.
  virtual std::optional<DirectionMeasures> smooth_within(const Room& /*room*/,
                                                         const Vector<double>& /*g*/,
                                                         Vector<double>& /*d*/,
                                                         int /*sweeps*/) const {
    return std::nullopt;
  }

  /// d = H^-1 g, for a quasi-Newton model that holds its inverse. One-level methods use it.
  /// Unless `free` is null, only the entries at its ones take part.
  virtual std::optional<DirectionMeasures> solve(const Vector<double>& /*g*/,
                                                 const Vector<double>* /*free*/,
                                                 Vector<double>& /*d*/) const {
    return std::nullopt;
  }

  /// sum = this + factor * other, reusing the storage of `sum`, which may be this. Second-order
  /// coarse models call it on the results of Transfer::coarsen.
  virtual void add(double /*factor*/, const Hessian& /*other*/,
                   std::unique_ptr<Hessian>& /*sum*/) const {
    throw Error("second-order coarse models need Hessians that can be added");
  }
};

}  // namespace terrace
