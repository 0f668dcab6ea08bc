#include <terrace/solvers/nonlinear/minimize_options.hpp>

namespace terrace {
namespace {

// `is_free` says that the caller left the option at its default.
template <class Option, class Value>
void imply(Option& option, Value value, bool is_free, const char* message) {
  require(is_free || option == value, message);
  option = value;
}

}  // namespace

MinimizeOptions resolved(MinimizeOptions options, bool has_hessian) {
  validate(options);
  const Method method = options.method;
  const bool default_schedule = options.schedule == Schedule::v_cycle;
  if (method == Method::mlgd || method == Method::ssc) {
    imply(options.schedule, Schedule::alternating, default_schedule,
          "mlgd and ssc use the alternating schedule only");
  }
  if (method == Method::psc) {
    imply(options.schedule, Schedule::additive, default_schedule,
          "psc uses the additive schedule only");
  }
  if (method == Method::psc || method == Method::ssc) {
    imply(options.coarse_model, CoarseModelKind::subspace, !options.coarse_model,
          "psc and ssc use subspace coarse models only");
  }
  if (method == Method::lbfgs) {
    imply(options.hessian, HessianKind::lbfgs, !options.hessian,
          "the method lbfgs takes no other hessian");
  }
  require(options.norm == StepNorm::two || method == Method::rmtr || method == Method::tr,
          "the max-norm applies to rmtr and tr only");
  require(method != Method::mlgd || !options.hessian, "mlgd uses no hessian");
  require(has_hessian || options.hessian != HessianKind::exact,
          "hessian is 'exact', but the objective has gradients only");
  if (!options.hessian) {
    options.hessian =
        has_hessian && method != Method::mlgd ? HessianKind::exact : HessianKind::lbfgs;
  }
  if (options.hessian != HessianKind::exact && options.coarse_model != CoarseModelKind::subspace) {
    imply(options.coarse_model, CoarseModelKind::first_order, !options.coarse_model,
          "second-order and Galerkin coarse models need the exact Hessian");
  }
  return options;
}

}  // namespace terrace
