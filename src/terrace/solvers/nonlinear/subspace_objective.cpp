#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/nonlinear/subspace_objective.hpp>

namespace terrace {

SubspaceObjective::SubspaceObjective(Objective& whole, Transfer& transfer, const Layout& layout,
                                     bool assembles, const std::optional<Workspace>& shared)
    : whole_(whole),
      transfer_(transfer),
      layout_(layout),
      assembles_(assembles),
      work_(shared ? *shared : Workspace(whole)),
      centre_(work_.point) {}

double SubspaceObjective::value_and_gradient(const Vector<double>& y, Vector<double>& gradient) {
  return evaluate(y, y, gradient).value;
}

Evaluation SubspaceObjective::evaluate(const Vector<double>& y, const Vector<double>& previous,
                                       Vector<double>& gradient) {
  transfer_.prolong(y, work_.point);
  terrace::add(1.0, centre_, 1.0, work_.point, work_.point);
  const Evaluation whole = whole_.evaluate(work_.point, work_.point, work_.out);
  transfer_.restrict_gradient(work_.out, gradient);
  const Evaluation sums = add_linear_term(0, y, y, previous, gradient);
  return {whole.value, whole.magnitude, sums.gradient_norm, sums.slope};
}

const Hessian& SubspaceObjective::hessian(const Vector<double>& /*y*/) {
  whole_hessian_ = &whole_.hessian(work_.point);
  if (!assembles_) return *this;
  transfer_.coarsen(*whole_hessian_, nullptr, assembled_);
  return *assembled_;
}

void SubspaceObjective::apply(const Vector<double>& v, Vector<double>& product) const {
  transfer_.prolong(v, work_.in);
  whole_hessian_->apply(work_.in, work_.out);
  transfer_.restrict_gradient(work_.out, product);
}

}  // namespace terrace
