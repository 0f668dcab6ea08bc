#include <cmath>
#include <terrace/hierarchy/transfer.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

// A weighted harmonic sum is ruled by its least term, and needs only P^T.
void Transfer::restrict_room(const Vector<double>& fine, Vector<double>& coarse) const {
  if (!workspace_) workspace_ = zeros_like(fine);
  invert_room(fine, *workspace_);
  restrict_gradient(*workspace_, coarse);
  invert_room(coarse, coarse);
}

// The power method on P^T P. For an interpolation the largest singular vector is nearly constant.
double Transfer::estimate_norm(Vector<double>& fine, Vector<double>& coarse) const {
  constexpr int kIterations = 6;
  Vector<double> signs = zeros_like(coarse);
  fill_signs(signs, 0);
  fill(coarse, 1);
  add(0.3, signs, 1.0, coarse, coarse);
  double square = terrace::norm(coarse);
  for (int iteration = 0; iteration < kIterations && square > 0; ++iteration) {
    scale(1 / square, coarse, coarse);
    prolong(coarse, fine);
    restrict_gradient(fine, coarse);
    square = terrace::norm(coarse);
  }
  return std::sqrt(square);
}

}  // namespace terrace
