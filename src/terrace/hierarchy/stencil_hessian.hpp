#pragma once

#include <terrace/hierarchy/hessian.hpp>
#include <terrace/kernels/grid/stencil.hpp>
#include <utility>

namespace terrace {

class StencilHessian final : public Hessian {
 public:
  explicit StencilHessian(Stencil<double> stencil) : stencil_(std::move(stencil)) {}

  void apply(const Vector<double>& v, Vector<double>& product) const override;
  std::optional<DirectionMeasures> smooth(const Vector<double>& g, Vector<double>& d,
                                          int sweeps) const override;
  void add(double factor, const Hessian& other, std::unique_ptr<Hessian>& sum) const override;

  /// The stencil of a Hessian, which must be of this class.
  static const Stencil<double>& stencil_of(const Hessian& hessian);

  /// The stored box stencil in `slot`, which is made on first use.
  static Stencil<double>& storage_in(std::unique_ptr<Hessian>& slot, const Grid& grid);

 private:
  Stencil<double> stencil_;
};

}  // namespace terrace
