#include <cmath>
#include <limits>
#include <terrace/kernels/grid/rounding.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Point;
using detail::Sums;

// Reduces each row's error, or its square in some unit.
template <Reduction reduction, class StencilPoint>
double launch_errors(const StencilPoint& a, const Vector<double>& solution, double unit) {
  constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  constexpr double kLeast = std::numeric_limits<double>::min();
  const double* x = solution.data();
  return detail::reduce<1, detail::Tail::padded, reduction>(
      solution.context(), "terrace::stencil::rounding_error", solution.layout(),
      KOKKOS_LAMBDA(Point p) {
        const double size = math::max(math::abs(x[p.index]), kLeast);
        const double error = kEpsilon * a.summary(p).magnitude() * size / unit;
        return Sums<1>{{reduction == Reduction::sum ? error * error : error}};
      })[0];
}

}  // namespace

double rounding_error(const Stencil<double>& a, const Vector<double>& x) {
  require_alike("rounding_error", a, x);
  return detail::visit_stencil(a, [&](const auto& point) {
    const double largest = launch_errors<Reduction::maximum>(point, x, 1);
    if (largest == 0 || !std::isfinite(largest)) return largest;
    return largest * std::sqrt(launch_errors<Reduction::sum>(point, x, largest));
  });
}

}  // namespace terrace
