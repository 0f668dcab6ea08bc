#include <cmath>
#include <terrace/kernels/energy/assembly.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/problems/stiffness_probe.hpp>

namespace terrace::detail {
namespace {

constexpr AxisStiffness kIsotropic{1, 1, 1};

// The second moments of each point's links, which approximate the diagonal of d2W / d(grad u)2.
std::vector<AxisStiffness> second_moments(const BlockStencil& hessian) {
  const Grid& grid = hessian.grid();
  const auto& offsets = forward_offsets(grid.dimension(), hessian.shape());
  std::vector<AxisStiffness> moments(grid.size());
  for (int a = 0; a < hessian.components(); ++a) {
    for (std::size_t m = 0; m < offsets.size(); ++m) {
      const std::vector<double> links = to_host(grid, hessian.block(a, a).links[m]);
      for (int axis = 0; axis < 3; ++axis) {
        const double reach = offsets[m][axis] * grid.spacing(axis);
        for (std::size_t n = 0; n < links.size(); ++n) moments[n][axis] += links[n] * reach * reach;
      }
    }
  }
  return moments;
}

// Points on faces and beside the last cell lack some of their links.
bool is_inner(const Grid& grid, Index point) {
  const std::vector<Index> points = grid.points();
  const GridPart part = grid.own_part();
  for (int side = grid.dimension() - 1; side >= 0; point /= part.points[side--]) {
    const Index index = part.first[side] + point % part.points[side];
    if (points[side] >= 4 && (index == 0 || index >= points[side] - 2)) return false;
  }
  return true;
}

}  // namespace

AxisStiffness probe_stiffness(const Grid& grid, const CompiledDensity& density,
                              std::shared_ptr<CoefficientFields> coefficients) {
  constexpr int kSide = 12;
  if (grid.dimension() == 1) return kIsotropic;
  Grid small = grid;
  while (small.extent(0) > kSide || small.extent(1) > kSide || small.extent(2) > kSide) {
    const GridPair grids(
        small, {small.extent(0) > kSide, small.extent(1) > kSide, small.extent(2) > kSide});
    coefficients = std::make_shared<CoefficientFields>(grids, coefficients);
    small = grids.coarse;
  }
  EnergyAssembly assembly(small, density);
  const Vector<double> u = zeros_like(small, density.components);
  Vector<double> gradient = zeros_like(u);
  const Vector<double>* fields = coefficients->values();
  assembly.evaluate(u, u, fields != nullptr ? *fields : u, std::vector<double>(density.components),
                    false, gradient);

  AxisStiffness shares{};
  const std::vector<AxisStiffness> moments = second_moments(assembly.hessian());
  for (Index n = 0; n < small.size(); ++n) {
    const double total =
        std::abs(moments[n][0]) + std::abs(moments[n][1]) + std::abs(moments[n][2]);
    if (!is_inner(small, n) || !std::isnormal(total)) continue;
    for (int axis = 0; axis < 3; ++axis) shares[axis] += std::abs(moments[n][axis]) / total;
  }
  grid.context().ranks().reduce(Reduction::sum, shares.data(), 3);
  // A density that is degenerate at zero may be anything elsewhere, and a mild anisotropy costs
  // less than the larger levels that it would bring.
  double least = INFINITY;
  double most = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (small.extent(axis) == 1) continue;
    least = std::min(least, shares[axis]);
    most = std::max(most, shares[axis]);
  }
  return least > 0 && most > 3 * least ? shares : kIsotropic;
}

}  // namespace terrace::detail
