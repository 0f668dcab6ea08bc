#include "petsc/semilinear_rows.hpp"

#include <cmath>

namespace peers {
namespace {

// Saves a cycle or a sweep over plain Gauss-Seidel.
constexpr double over_relaxation = 1.1;

inline double residual_at(Stencil const& stencil, RowInputs const& row, double const* u, int i,
                          double exp_u) {
  return stencil.centre * u[i] - stencil.along * (u[i - 1] + u[i + 1]) -
         stencil.across * (row.below[i] + row.above[i]) + stencil.area * (exp_u - row.source[i]);
}

inline double derivative(Stencil const& stencil, double exp_u) {
  return stencil.centre + stencil.area * exp_u;
}

template <class Rhs>
void relax_points(Stencil stencil, RowInputs row, Rhs rhs, int first, double* u) {
#pragma omp simd
  for (int i = first; i < row.length; i += 2) {
    double const exp_u = std::exp(u[i]);
    double const defect = residual_at(stencil, row, u, i, exp_u) - rhs(i);
    u[i] -= over_relaxation * defect / derivative(stencil, exp_u);
  }
}

}  // namespace

void residual_row(Stencil stencil, RowInputs row, double const* u, double* residual) {
#pragma omp simd
  for (int i = 0; i < row.length; ++i) {
    residual[i] = residual_at(stencil, row, u, i, std::exp(u[i]));
  }
}

void relax_row(Stencil stencil, RowInputs row, double const* rhs, int first, double* u) {
  if (rhs == nullptr) {
    relax_points(
        stencil, row, [](int /*i*/) { return 0.0; }, first, u);
  } else {
    relax_points(
        stencil, row, [rhs](int i) { return rhs[i]; }, first, u);
  }
}

void jacobian_diagonal_row(Stencil stencil, int length, double const* u, double* diagonal) {
#pragma omp simd
  for (int i = 0; i < length; ++i) {
    diagonal[i] = derivative(stencil, std::exp(u[i]));
  }
}

}  // namespace peers
