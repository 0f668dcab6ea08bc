#pragma once

#include <terrace/solvers/nonlinear/krylov_smoother.hpp>
#include <terrace/solvers/nonlinear/lbfgs_memory.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>

namespace terrace {

/// A Hessian from gradients alone. A product is a difference of two gradients. With a memory,
/// `solve` is L-BFGS from a scalar initial matrix, and `smooth` is L-BFGS whose initial matrix is
/// the coarse step followed by a few steps of conjugate gradients.
class SecantHessian final : public Hessian {
 public:
  /// `memory` may be 0.
  SecantHessian(Objective& objective, int memory);

  /// Moves to a point where the objective has this gradient, and learns from the move.
  void move_to(const Vector<double>& x, const Vector<double>& gradient);
  void forget();
  /// The objective may be undefined outside its bounds, so probes stay inside.
  void keep_within(const Box* box) { box_ = box; }

  void apply(const Vector<double>& v, Vector<double>& product) const override;
  std::optional<DirectionMeasures> smooth(const Vector<double>& g, Vector<double>& d,
                                          int sweeps) const override;
  std::optional<DirectionMeasures> solve(const Vector<double>& g, const Vector<double>* free,
                                         Vector<double>& d) const override;

 private:
  void difference(const Vector<double>& v, double step, Vector<double>& change) const;
  DirectionMeasures measure(const Vector<double>& g, const Vector<double>& d) const;

  Objective& objective_;
  Vector<double> x_, gradient_;
  const Box* box_ = nullptr;
  mutable std::optional<Vector<double>> excess_;
  bool has_point_ = false;
  double x_norm_ = 0;
  double gradient_norm_ = 0;
  /// The largest |H v| / |v| at this point, or at the last one until a product is taken.
  mutable double curvature_ = 0;
  mutable bool curvature_is_old_ = true;
  mutable Vector<double> probe_, work_;
  mutable std::optional<LbfgsMemory> memory_;
  mutable std::optional<KrylovSmoother> smoother_;
};

}  // namespace terrace
