#include <algorithm>
#include <terrace/kernels/krylov_ops.hpp>
#include <terrace/solvers/linear/recurrence.hpp>
#include <utility>

namespace terrace::detail {
namespace {

// |A r| / (|A| |r|) stops falling near the root of the rounding unit, and x then grows unchecked.
constexpr double kNullResidual = 1e-7;

// Paige and Saunders's method, which minimizes r·B r. It also updates r itself, since the tolerance
// is on the Euclidean norm.
class Minres final : public Recurrence {
 public:
  Minres(const Context& context, const Layout& layout)
      : r_(context, layout),
        z_(context, layout),
        spare_(context, layout),
        w_(context, layout),
        older_w_(context, layout),
        v_{{context, layout}},
        other_v_{{context, layout}} {}

  Vector<double>& residual() override { return r_; }

  void restart(double residual_norm) override {
    copy(r_, v_.stored);
    v_.norm = residual_norm;
    for (Vector<double>* vector : {&other_v_.stored, &w_, &older_w_}) fill(*vector, 0);
    other_v_.length = 1;
    sign_.reset();
    state_ = {};
  }

  Step step(const ScaledSystem& system) override {
    if (sign_.sign() == 0) {
      if (const auto failure = precondition(system, v_, z_)) return Step::failed(*failure);
      state_.residual = v_.length;
    }
    if (const auto failure = extend_basis(system)) return Step::failed(*failure);

    // The last two rotations, applied to the new column of the tridiagonal matrix.
    State& s = state_;
    const double two_above = std::exchange(s.next_two_above, s.sine * s.beta);
    const double above = s.cosine * s.next_above + s.sine * s.alpha;
    const double diagonal = s.sine * s.next_above - s.cosine * s.alpha;
    s.next_above = -s.cosine * s.beta;
    if (std::hypot(diagonal, s.next_above) <= kNullResidual * s.matrix_norm) {
      return Step::failed(Failure::singular);
    }
    const double pivot = std::hypot(diagonal, s.beta);
    s.cosine = diagonal / pivot;
    s.sine = s.beta / pivot;

    turn_and_step(sign_.sign() / v_.length / pivot, z_, -above / pivot, w_, -two_above / pivot,
                  older_w_, s.cosine * s.residual * system.unit, system.x);
    s.residual *= s.sine;
    std::swap(w_, older_w_);
    std::swap(v_, other_v_);
    std::swap(z_, spare_);
    if (s.beta == 0) return {0};
    return {std::sqrt(
        blend_and_square(-s.residual * s.cosine / v_.length, v_.stored, s.sine * s.sine, r_))};
  }

 private:
  // A Lanczos vector is `stored / length`, which saves the pass that would normalize it.
  struct LanczosVector {
    Vector<double> stored;
    double length = 1;  // of `stored`, in B's inner product
    double norm = 1;    // and in the Euclidean one
  };

  struct State {
    double alpha = 0, beta = 0, matrix_norm = 0;
    double cosine = -1, sine = 0, next_above = 0, next_two_above = 0;
    double residual = 0;  // in B's inner product
  };

  std::optional<Failure> precondition(const ScaledSystem& system, LanczosVector& v,
                                      Vector<double>& z) {
    system.preconditioner.expect_norm(v.norm);
    const double square = system.preconditioner.apply_and_dot(v.stored, z);
    v.length = std::sqrt(std::abs(square));
    return sign_.check(square);
  }

  // Overwrites the previous Lanczos vector with the next, and leaves B times it in `spare_`.
  std::optional<Failure> extend_basis(const ScaledSystem& system) {
    State& s = state_;
    LanczosVector& next = other_v_;
    s.alpha = system.a.apply_and_dot(z_, spare_) / v_.length / v_.length;
    s.matrix_norm = std::max(s.matrix_norm, std::hypot(s.alpha, s.beta));
    // The new vector is stored with a norm near 1, whatever the units of A and B.
    double factor = v_.length / v_.norm / (s.matrix_norm > 0 ? s.matrix_norm : 1);
    const double square =
        add_and_square(factor * sign_.sign() / v_.length, spare_, -factor * s.alpha / v_.length,
                       v_.stored, -factor * s.beta / next.length, next.stored);
    next.norm = norm_from_square(next.stored, square);
    if (!std::isfinite(next.norm)) return Failure::non_finite;
    s.beta = 0;
    if (next.norm == 0) return std::nullopt;
    if (next.norm < 1e-6 || next.norm > 1e6) {
      scale(1 / next.norm, next.stored, next.stored);
      factor /= std::exchange(next.norm, 1);
    }
    if (const auto failure = precondition(system, next, spare_)) return failure;
    s.beta = next.length / factor;
    return std::nullopt;
  }

  Vector<double> r_, z_, spare_, w_, older_w_;
  LanczosVector v_, other_v_;
  SignWatch sign_{Failure::indefinite_preconditioner};
  State state_;
};

}  // namespace

std::unique_ptr<Recurrence> minres_recurrence(const Context& context, const Layout& layout) {
  return std::make_unique<Minres>(context, layout);
}

}  // namespace terrace::detail
