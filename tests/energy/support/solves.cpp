#include <energy/support/solves.hpp>
#include <sstream>

namespace terrace::test {
namespace {

template <int D>
struct Conductor {
  static constexpr int dimension = D;
  static constexpr int coefficients = 2;

  template <class T>
  KOKKOS_INLINE_FUNCTION T operator()(Site x, const T& u, const Vec<T, D>& grad) const {
    return x.coefficient(0) / 2 * dot(grad, grad) - x.coefficient(1) * u;
  }
};

}  // namespace

const HostedDensity& conduction(int dimension) {
  static const HostedDensity list[] = {hosted(Conductor<1>{}), hosted(Conductor<2>{}),
                                       hosted(Conductor<3>{})};
  return list[dimension - 1];
}

MinimizeOptions options_of(const std::string& text) {
  MinimizeOptions options;
  std::istringstream words(text);
  for (std::string name, value; std::getline(words >> std::ws, name, '=') && words >> value;) {
    set_option(options, name, value);
  }
  return options;
}

const std::vector<std::string>& solver_variants() {
  static const std::vector<std::string> list{"method=rmtr",
                                             "method=marc",
                                             "method=tr",
                                             "method=arc",
                                             "method=mgopt",
                                             "method=mlgd",
                                             "method=lbfgs",
                                             "method=psc",
                                             "method=ssc",
                                             "norm=max",
                                             "method=tr norm=max",
                                             "coarse-model=first-order",
                                             "coarse-model=second-order",
                                             "coarse-model=subspace",
                                             "schedule=free",
                                             "schedule=additive",
                                             "coarse-start=false",
                                             "max-levels=2",
                                             "hessian=lbfgs",
                                             "hessian=differences",
                                             "precision=variable"};
  return list;
}

testing::AssertionResult converged(const Report& report, int most_iterations) {
  return testing::AssertionResult(report.converged() && report.iterations() <= most_iterations)
         << to_string(report.status) << " after " << report.iterations() << " iterations at "
         << report.relative_norm() << ": " << report.reason;
}

}  // namespace terrace::test
