#include <algorithm>
#include <cmath>
#include <terrace/solvers/linear/cycle_preconditioner.hpp>
#include <utility>

namespace terrace {
namespace {

const Stopping kNoStopping;

std::shared_ptr<const LinearHierarchy> checked(std::shared_ptr<const LinearHierarchy> hierarchy,
                                               const MultigridOptions& options) {
  validate(options);
  require(hierarchy != nullptr, "a cycle needs a hierarchy");
  return hierarchy;
}

}  // namespace

CyclePreconditioner::CyclePreconditioner(std::shared_ptr<const LinearHierarchy> hierarchy,
                                         const MultigridOptions& options)
    : hierarchy_(checked(std::move(hierarchy), options)),
      options_(options),
      shape_(cycle_shape(options, hierarchy_->traits(), true)),
      unreported_(hierarchy_->context(), kNoStopping, "residual", level_reports(*hierarchy_)) {
  if (options.precision == CyclePrecision::mixed && hierarchy_->traits().fits_float) {
    in_float_.emplace(*hierarchy_,
                      hierarchy_->float_levels(options.smoother, options.weight.value_or(0)),
                      shape_);
  } else {
    use_double();
  }
}

void CyclePreconditioner::use_double() {
  in_float_.reset();
  in_double_.emplace(*hierarchy_,
                     hierarchy_->double_levels(options_.smoother, options_.weight.value_or(0)),
                     shape_);
}

void CyclePreconditioner::refresh() {
  if (in_double_) return in_double_->refresh();
  hierarchy_->traits().fits_float ? in_float_->refresh() : use_double();
}

bool CyclePreconditioner::strengthen(const Difficulty& difficulty) {
  if (in_double_) return false;
  // A restart loses what the iteration has learnt, so mere slowness must be hopeless.
  const bool is_hopeless = difficulty.iterations_done >= 1024 &&
                           difficulty.iterations_left > 4 * difficulty.iterations_done;
  if (difficulty.kind == Difficulty::Kind::slowness && !is_hopeless) return false;
  use_double();
  return true;
}

void CyclePreconditioner::expect_norm(double norm) {
  is_norm_known_ = norm > 0 && std::isfinite(norm);
  if (is_norm_known_) last_norm_ = norm;
}

void CyclePreconditioner::apply(const Vector<double>& r, Vector<double>& z) {
  in_float_ ? run(*in_float_, r, z, false) : run(*in_double_, r, z, false);
}

double CyclePreconditioner::apply_and_dot(const Vector<double>& r, Vector<double>& z) {
  return in_float_ ? run(*in_float_, r, z, true) : run(*in_double_, r, z, true);
}

template <class T>
double CyclePreconditioner::run(Cycle<T>& cycle, const Vector<double>& r, Vector<double>& z,
                                bool wants_dot) {
  // The last norm is usually near enough to bring this one into the range of float.
  const auto factor_for = [](double norm) {
    return std::ldexp(1.0, -std::clamp(std::ilogb(norm), -1000, 1000));
  };
  double factor = factor_for(last_norm_);
  const bool is_known = std::exchange(is_norm_known_, false);
  if (!is_known) {
    const double r_norm = norm_from_square(r, scale_and_dot(factor, r, cycle.input(0), r) / factor);
    if (r_norm > 0 && std::isfinite(r_norm)) last_norm_ = r_norm;
  }
  if (is_known || last_norm_ * factor > 1e4 || last_norm_ * factor < 1e-4) {
    factor = factor_for(last_norm_);
    scale(factor, r, cycle.input(0));
  }
  const Batch batch(r.context());
  const Vector<T>& result = cycle.run(0, progress_ ? *progress_ : unreported_);
  if (wants_dot) return scale_and_dot(cycle.scale() / factor, result, z, r);
  scale(cycle.scale() / factor, result, z);
  return 0;
}

}  // namespace terrace
