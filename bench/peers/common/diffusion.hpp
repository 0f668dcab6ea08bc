// The discrete -div(k grad u), in plain whole-grid arithmetic. It supplies a peer's matrix entries,
// and checks the answer without the peer's help.
#pragma once

#include <cstddef>

#include "common/box.hpp"
#include "common/coefficients.hpp"

namespace peers {

/// Five or seven points, with zero boundary values.
struct Diffusion {
  Box box;
  /// None stands for k = 1.
  Coefficients coefficients{};

  /// Minus the matrix entry between a point and the next one in the direction `step`, -1 or 1: the
  /// harmonic mean of their k over the spacing squared. On the boundary k is the point's own.
  [[nodiscard]] double link(int axis, std::size_t point, int step) const;
  [[nodiscard]] double diagonal(std::size_t point) const;
  [[nodiscard]] Field apply(Field const& u) const;
  /// For a right-hand side of ones.
  [[nodiscard]] double relative_residual(Field const& u) const;
};

}  // namespace peers
