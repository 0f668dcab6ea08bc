#include <cmath>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/coarse_model.hpp>
#include <utility>

namespace terrace {

CoarseModel::CoarseModel(Coarsening coarsening, Objective& fine, const MinimizeOptions& options)
    : has_values_(coarsening.has_values),
      is_whole_problem_(coarsening.is_whole_problem),
      prefers_galerkin_(coarsening.prefers_galerkin),
      fine_(fine),
      transfer_(std::move(coarsening.transfer)),
      coarse_(std::move(coarsening.objective)),
      origin_(zeros_like(*coarse_)),
      linear_(zeros_like(*coarse_)) {
  const bool is_galerkin = prefers_galerkin_ && transfer_->coarsens_hessians();
  CoarseModelKind kind = options.coarse_model.value_or(is_galerkin ? CoarseModelKind::galerkin
                                                                   : CoarseModelKind::first_order);
  if (!has_values_ && !(is_galerkin && kind == CoarseModelKind::galerkin)) {
    kind = CoarseModelKind::subspace;
  }
  set_usual_kind(kind);
  if (kind == CoarseModelKind::subspace) {
    const bool assembles = transfer_->coarsens_hessians() && options.hessian == HessianKind::exact;
    subspace_ = std::make_unique<SubspaceObjective>(fine, *transfer_, layout(), assembles);
  }
}

void CoarseModel::set_usual_kind(CoarseModelKind kind) {
  if (!subspace_) usual_kind_ = kind;
}

// Only a model with P^T H P can be truncated at bounds.
void CoarseModel::choose_kind(bool is_bounded) {
  const bool galerkin = (prefers_galerkin_ || is_bounded) && transfer_->coarsens_hessians();
  set_usual_kind(galerkin ? CoarseModelKind::galerkin : CoarseModelKind::first_order);
}

void CoarseModel::drop_corrections() {
  kind_ = CoarseModelKind::first_order;
  is_corrected_ = false;
}

Evaluation CoarseModel::anchor(CoarseModelKind kind, const Vector<double>& fine_x,
                               const Vector<double>* free, const Vector<double>& gradient,
                               double gradient_norm, PrecisionRule& precision) {
  kind_ = kind;
  is_corrected_ = true;
  if (has_quadratic()) transfer_->coarsen(fine_.hessian(fine_x), free, quadratic_.matrix);
  if (kind_ == CoarseModelKind::galerkin) {
    fill(origin_, 0);
    return replace_gradient(gradient);
  }

  subspace_ ? subspace_->centre_on(fine_x) : transfer_->restrict_state(fine_x, origin_);
  const Evaluation own =
      precision.evaluate(uncorrected(), origin_, origin_, linear_, {gradient_norm});
  if (!is_finite(own)) return {NAN};
  if (has_quadratic()) quadratic_.matrix->add(-1, coarse_->hessian(origin_), quadratic_.matrix);
  const Batch batch(context());
  add(1.0, gradient, -1.0, linear_, linear_);
  const double linear_value = dot(linear_, origin_);
  return {own.value + linear_value, own.magnitude + std::abs(linear_value), 0, 0,
          own.gradient_error};
}

Evaluation CoarseModel::replace_gradient(const Vector<double>& gradient) {
  copy(gradient, linear_);
  return {};
}

Evaluation CoarseModel::shift(const Vector<double>& y, const Evaluation& before,
                              Vector<double>& old_gradient, const Vector<double>& gradient) {
  Vector<double>& change = old_gradient;
  const Batch batch(context());
  add(1.0, gradient, -1.0, old_gradient, change);
  add(1.0, change, 1.0, linear_, linear_);
  copy(y, origin_);
  const double added_value = dot(change, y);
  return {before.value + added_value, before.magnitude + std::abs(added_value), 0, 0,
          before.gradient_error};
}

double CoarseModel::value_and_gradient(const Vector<double>& y, Vector<double>& gradient) {
  return evaluate(y, y, gradient).value;
}

Evaluation CoarseModel::evaluate(const Vector<double>& y, const Vector<double>& previous,
                                 Vector<double>& gradient) {
  Evaluation own;
  if (kind_ == CoarseModelKind::galerkin) {
    fill(gradient, 0);
  } else {
    own = uncorrected().evaluate(y, previous, gradient);
  }
  return corrected(own, y, previous, gradient);
}

std::optional<Evaluation> CoarseModel::evaluate_in_float(const Vector<double>& y,
                                                         const Vector<double>& previous,
                                                         Vector<double>& gradient) {
  if (kind_ == CoarseModelKind::galerkin) return std::nullopt;
  const auto own = uncorrected().evaluate_in_float(y, previous, gradient);
  return own ? corrected(*own, y, previous, gradient) : own;
}

Evaluation CoarseModel::corrected(Evaluation own, const Vector<double>& y,
                                  const Vector<double>& previous, Vector<double>& gradient) {
  if (!is_corrected_) return own;
  if (has_quadratic()) {
    if (!quadratic_.offset) {
      quadratic_.offset = zeros_like(origin_);
      quadratic_.product = zeros_like(origin_);
    }
    add(1.0, y, -1.0, origin_, *quadratic_.offset);
    quadratic_.matrix->apply(*quadratic_.offset, *quadratic_.product);
    const Evaluation twice =
        add_linear_term(1, *quadratic_.product, *quadratic_.offset, *quadratic_.offset, gradient);
    own.value += twice.value / 2;
    own.magnitude += twice.magnitude / 2;
  }
  Evaluation total = add_linear_term(1, linear_, y, previous, gradient);
  total.value += own.value;
  total.magnitude += own.magnitude;
  total.gradient_error = own.gradient_error;
  return total;
}

const Hessian& CoarseModel::hessian(const Vector<double>& y) {
  if (!has_quadratic()) return uncorrected().hessian(y);
  if (kind_ == CoarseModelKind::galerkin) return *quadratic_.matrix;
  quadratic_.matrix->add(1, coarse_->hessian(y), quadratic_.with_objective);
  return *quadratic_.with_objective;
}

}  // namespace terrace
