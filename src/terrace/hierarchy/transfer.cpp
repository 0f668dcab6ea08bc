#include <terrace/hierarchy/transfer.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace {

// A weighted harmonic sum is ruled by its least term, and needs only P^T.
void Transfer::restrict_room(const Vector<double>& fine, Vector<double>& coarse) const {
  if (!workspace_) workspace_ = zeros_like(fine);
  invert_room(fine, *workspace_);
  restrict_gradient(*workspace_, coarse);
  invert_room(coarse, coarse);
}

}  // namespace terrace
