#pragma once

#include <functional>
#include <terrace/solvers/options.hpp>
#include <terrace/solvers/report.hpp>

namespace terrace {

inline constexpr int kKrylovIterations = 10000;

/// When one solve ends: once the norm is at most max(rtol * reference, atol). The reference is |b|
/// for a linear system, and the gradient at the given start otherwise.
struct Stopping {
  double rtol = 1e-8;
  double atol = 0;
  /// Unless it is set: 500, and kKrylovIterations for Krylov methods and sparse matrices.
  std::optional<int> max_iterations{};

  /// Sees every iterate, the start included. Returning false ends the solve.
  std::function<bool(const Iterate&)> monitor{};

  template <class Field>
  void describe(const Field& field) {
    field("rtol", rtol, Range<double>{0, 1}, "relative tolerance");
    field("atol", atol, Range<double>{0}, "absolute tolerance");
    field("max-iterations", max_iterations, Range<int>{0}, "limit on fine-level iterations");
  }
};

}  // namespace terrace
