#pragma once

#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

/// Why an iteration asks for a stronger preconditioner.
struct Difficulty {
  enum class Kind {
    breakdown,  ///< The iteration ends unless B changes.
    slowness,   ///< It goes on either way, but a change restarts it.
  };

  Kind kind;
  int iterations_done;     ///< with the present B
  double iterations_left;  ///< at the recent rate; infinite if there is no progress
};

/// An approximate inverse B of a matrix.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// z = B r, whatever z holds. The two must be different vectors. Terrace's iterations pass an r
  /// whose norm is between 1e-18 and 1e13, whatever the problem's units.
  virtual void apply(const Vector<double>& r, Vector<double>& z) = 0;

  /// z = B r; returns r·z. Override it to save a pass over memory.
  virtual double apply_and_dot(const Vector<double>& r, Vector<double>& z) {
    apply(r, z);
    return dot(r, z);
  }

  /// Tells the norm of the next r, which spares a preconditioner that needs it a reduction.
  virtual void expect_norm(double /*norm*/) {}

  /// Returns whether B has changed to something sturdier, such as double in place of float. It may
  /// do so only a finite number of times.
  virtual bool strengthen(const Difficulty& /*difficulty*/) { return false; }
};

/// B = I
class NoPreconditioner final : public Preconditioner {
 public:
  void apply(const Vector<double>& r, Vector<double>& z) override { copy(r, z); }
};

}  // namespace terrace
