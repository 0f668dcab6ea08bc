#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/bounds.hpp>

namespace terrace {

void read_bounds(const Bounds& bounds, Box& box) {
  if (bounds.lower) require_alike("the lower bound", box.lower, *bounds.lower);
  if (bounds.upper) require_alike("the upper bound", box.upper, *bounds.upper);
  const Batch batch(box.lower.context());
  bounds.lower ? copy(*bounds.lower, box.lower) : fill(box.lower, -kNoBound);
  bounds.upper ? copy(*bounds.upper, box.upper) : fill(box.upper, kNoBound);
  make_finite(box);
  const double empty = count_empty(box);
  if (empty == 0) return;
  require(!std::isnan(max_norm(box.lower)), "the lower bound holds NaN");
  require(!std::isnan(max_norm(box.upper)), "the upper bound holds NaN");
  throw Error(join_text("the bounds are crossed: at ", static_cast<Index>(empty), " of ",
                        global_size(box.lower),
                        " entries the lower one is above the upper one, or no finite value fits"));
}

}  // namespace terrace
