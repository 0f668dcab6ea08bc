#pragma once

#include <terrace/hierarchy/linear_hierarchy.hpp>
#include <terrace/kernels/grid/rounding.hpp>
#include <terrace/kernels/grid/stencil_apply.hpp>
#include <utility>

namespace terrace {

/// The part of a hierarchy that concerns only its finest level, where that is a stencil.
class StencilHierarchy : public LinearHierarchy {
 public:
  explicit StencilHierarchy(Stencil<double> finest) : finest_(std::move(finest)) {
    share_links(finest_);
  }

  const Context& context() const final { return finest_.context(); }

  double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                         Vector<float>& r) const final {
    return terrace::scaled_residual(finest_, b, x, factor, r);
  }
  double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                         Vector<double>& r) const final {
    return terrace::scaled_residual(finest_, b, x, factor, r);
  }
  double rounding_error(const Vector<double>& x) const final {
    return terrace::rounding_error(finest_, x);
  }

 private:
  Stencil<double> finest_;
};

}  // namespace terrace
