#include <terrace/kernels/krylov_ops.hpp>
#include <terrace/solvers/linear/descent.hpp>
#include <terrace/solvers/linear/recurrence.hpp>

namespace terrace {
namespace {

class Descent final : public detail::Recurrence {
 public:
  Descent(const Context& context, const Layout& layout, std::optional<double> fixed_length)
      : r_(context, layout),
        z_(context, layout),
        a_z_(context, layout),
        fixed_length_(fixed_length) {
    const double length = fixed_length.value_or(1);
    require(std::isfinite(length) && length != 0,
            "the step of gradient descent must be finite and not zero, but is ", length);
  }

  Vector<double>& residual() override { return r_; }

  void restart(double /*residual_norm*/) override { curvature_sign_.reset(); }

  Step step(const detail::ScaledSystem& system) override {
    if (fixed_length_) {
      system.preconditioner.apply(r_, z_);
      system.a.apply(z_, a_z_);
      return advance(*fixed_length_, system);
    }
    const double r_z = system.preconditioner.apply_and_dot(r_, z_);
    if (r_z == 0) return Step::failed(Failure::indefinite_preconditioner);
    const double curvature = system.a.apply_and_dot(z_, a_z_);
    if (const auto failure = curvature_sign_.check(curvature)) return Step::failed(*failure);
    return advance(r_z / curvature, system);
  }

 private:
  Step advance(double length, const detail::ScaledSystem& system) {
    add(length * system.unit, z_, 1.0, system.x, system.x);
    return {std::sqrt(blend_and_square(-length, a_z_, 1, r_))};
  }

  Vector<double> r_, z_, a_z_;
  std::optional<double> fixed_length_;
  detail::SignWatch curvature_sign_{Failure::indefinite_matrix};
};

}  // namespace

GradientDescent::GradientDescent(const Context& context, const Layout& layout,
                                 std::optional<double> step)
    : IterativeSolver(std::make_unique<Descent>(context, layout, step)) {}

}  // namespace terrace
