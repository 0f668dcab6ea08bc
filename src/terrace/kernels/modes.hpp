#pragma once

// Choices that kernels, hierarchies and solvers share.

namespace terrace {

/// Whether a result replaces its target or is added to it.
enum class Update { overwrite, add };

/// Backward sweeps are the adjoint of forward ones.
enum class SweepOrder { forward, backward };

enum class SmootherKind {
  richardson,    ///< x += weight / |A| (b - A x)
  jacobi,        ///< x += weight D^-1 (b - A x)
  gauss_seidel,  ///< multicolour; takes no weight
  sor,           ///< multicolour, over-relaxed by the weight
  ssor,          ///< a forward and a backward SOR sweep; symmetric Gauss-Seidel at weight 1
  chebyshev,     ///< a polynomial in D^-1 A of degree `sweeps`; takes no weight
};

}  // namespace terrace
