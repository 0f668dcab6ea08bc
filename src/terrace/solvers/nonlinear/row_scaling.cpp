#include <cmath>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/row_scaling.hpp>

namespace terrace {

RowScaling::RowScaling(const Context& context, const Layout& layout)
    : sizes_(context, layout),
      first_product_(context, layout),
      signs_(context, layout),
      product_(context, layout) {}

int RowScaling::update(const Hessian& hessian) {
  constexpr int kProbes = 10;
  constexpr double kLargestChange = 0.5;
  fill_signs(signs_, 0);
  hessian.apply(signs_, product_);
  if (is_known_) {
    Vector<double>& change = signs_;
    add(1.0, product_, -1.0, first_product_, change);
    divide(change, sizes_, change);
    if (max_norm(change) <= kLargestChange) return 1;
  }
  copy(product_, first_product_);
  fill(sizes_, 0);
  raise_to_magnitude(product_, sizes_);
  for (int probe = 1; probe < kProbes; ++probe) {
    fill_signs(signs_, probe);
    hessian.apply(signs_, product_);
    raise_to_magnitude(product_, sizes_);
  }
  const double largest = max_norm(sizes_);
  is_known_ = std::isnormal(1e-12 * largest);
  // A row of zeros would get a step without bound.
  is_known_ ? replace_below(sizes_, 1e-12 * largest, largest) : fill(sizes_, 1);
  return kProbes;
}

}  // namespace terrace
