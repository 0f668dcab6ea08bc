#include <algorithm>
#include <limits>
#include <terrace/kernels/krylov_ops.hpp>
#include <terrace/solvers/linear/recurrence.hpp>
#include <utility>

namespace terrace::detail {
namespace {

// r·B r can rise by at most the condition number of B A.
constexpr double kLargestCondition = 1e15;

// x lags one step behind, and catches up in the pass that makes the next direction.
class ConjugateGradients final : public Recurrence {
 public:
  ConjugateGradients(const Context& context, const Layout& layout, bool is_flexible)
      : r_(context, layout), p_(context, layout), a_p_(context, layout) {
    if (is_flexible) own_z_.emplace(context, layout);
  }

  Vector<double>& residual() override { return r_; }

  void restart(double residual_norm) override {
    r_norm_ = residual_norm;
    is_first_ = true;
    held_length_ = 0;
    least_r_z_ = std::numeric_limits<double>::infinity();
    r_z_sign_.reset();
    curvature_sign_.reset();
  }

  Step step(const ScaledSystem& system) override {
    if (const auto failure = turn(system)) return Step::failed(*failure);
    curvature_ = system.a.apply_and_dot(p_, a_p_);
    if (const auto failure = curvature_sign_.check(curvature_)) return Step::failed(*failure);
    held_length_ = r_z_ / curvature_;
    r_norm_ = std::sqrt(blend_and_square(-held_length_, a_p_, 1, r_));
    return {r_norm_};
  }

  void settle(const ScaledSystem& system) override {
    if (held_length_ != 0) add(held_length_ * system.unit, p_, 1.0, system.x, system.x);
  }

 private:
  std::optional<Failure> turn(const ScaledSystem& system) {
    Vector<double>& z = own_z_ ? *own_z_ : a_p_;
    double beta = 0;
    system.preconditioner.expect_norm(r_norm_);
    if (is_first_) {
      r_z_ = system.preconditioner.apply_and_dot(r_, p_);
    } else if (own_z_) {
      system.preconditioner.apply(r_, z);
      const auto [r_z, z_a_p] = dots(r_, a_p_, z);
      r_z_ = r_z;
      beta = -z_a_p / curvature_;
    } else {
      const double previous = std::exchange(r_z_, system.preconditioner.apply_and_dot(r_, z));
      beta = r_z_ / previous;
    }
    if (const auto failure = r_z_sign_.check(r_z_)) return failure;
    least_r_z_ = std::min(least_r_z_, std::abs(r_z_));
    if (std::abs(r_z_) > kLargestCondition * least_r_z_) return Failure::singular;
    if (!is_first_) step_and_turn(held_length_ * system.unit, system.x, z, beta, p_);
    is_first_ = false;
    held_length_ = 0;
    return std::nullopt;
  }

  Vector<double> r_, p_, a_p_;
  // The flexible form needs A p beside z. Otherwise the two take turns in one vector.
  std::optional<Vector<double>> own_z_;
  SignWatch r_z_sign_{Failure::indefinite_preconditioner};
  SignWatch curvature_sign_{Failure::indefinite_matrix};
  bool is_first_ = true;
  double r_norm_ = 0, r_z_ = 0, least_r_z_ = 0, curvature_ = 0, held_length_ = 0;
};

}  // namespace

std::unique_ptr<Recurrence> cg_recurrence(const Context& context, const Layout& layout,
                                          bool is_flexible) {
  return std::make_unique<ConjugateGradients>(context, layout, is_flexible);
}

}  // namespace terrace::detail
