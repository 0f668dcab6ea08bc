#pragma once

#include <terrace/kernels/vector.hpp>

namespace terrace {

/// An approximate inverse B of a matrix.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// z = B r, whatever z holds. The two must be different vectors.
  virtual void apply(const Vector<double>& r, Vector<double>& z) = 0;

  /// Called when an iteration breaks down or is slow. Returns whether B has changed to something
  /// sturdier, such as double in place of float.
  virtual bool strengthen() { return false; }
};

}  // namespace terrace
