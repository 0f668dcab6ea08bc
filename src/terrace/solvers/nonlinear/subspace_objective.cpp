#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/subspace_objective.hpp>

namespace terrace {

SubspaceObjective::SubspaceObjective(Objective& whole, Transfer& transfer, const Layout& layout,
                                     bool assembles)
    : whole_(whole),
      transfer_(transfer),
      layout_(layout),
      assembles_(assembles),
      point_(zeros_like(whole)),
      centre_(point_),
      whole_in_(zeros_like(whole)),
      whole_out_(zeros_like(whole)) {}

double SubspaceObjective::value_and_gradient(const Vector<double>& y, Vector<double>& gradient) {
  return evaluate(y, y, gradient).value;
}

Evaluation SubspaceObjective::evaluate(const Vector<double>& y, const Vector<double>& previous,
                                       Vector<double>& gradient) {
  transfer_.prolong(y, point_);
  terrace::add(1.0, centre_, 1.0, point_, point_);
  const Evaluation whole = whole_.evaluate(point_, point_, whole_out_);
  transfer_.restrict_gradient(whole_out_, gradient);
  const Evaluation sums = add_linear_term(0, y, y, previous, gradient);
  return {whole.value, whole.magnitude, sums.gradient_norm, sums.slope};
}

const Hessian& SubspaceObjective::hessian(const Vector<double>& /*y*/) {
  whole_hessian_ = &whole_.hessian(point_);
  if (!assembles_) return *this;
  transfer_.coarsen(*whole_hessian_, nullptr, assembled_);
  return *assembled_;
}

void SubspaceObjective::apply(const Vector<double>& v, Vector<double>& product) const {
  transfer_.prolong(v, whole_in_);
  whole_hessian_->apply(whole_in_, whole_out_);
  transfer_.restrict_gradient(whole_out_, product);
}

}  // namespace terrace
