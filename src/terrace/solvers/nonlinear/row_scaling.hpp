#pragma once

#include <terrace/hierarchy/hessian.hpp>

namespace terrace {

/// The size of each row of a Hessian that can only be applied: the largest entry that the row gives
/// for a few vectors of random signs. That is at most its 1-norm, and rarely below its diagonal.
class RowScaling {
 public:
  RowScaling(const Context& context, const Layout& layout);

  /// Takes one product to see whether the sizes still hold, and estimates them again if not.
  /// Returns the number of products.
  int update(const Hessian& hessian);
  void forget() { is_known_ = false; }

  /// Positive.
  const Vector<double>& sizes() const { return sizes_; }

 private:
  Vector<double> sizes_, first_product_, signs_, product_;
  bool is_known_ = false;
};

}  // namespace terrace
