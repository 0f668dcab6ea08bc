#include <terrace/hierarchy/coarsening.hpp>
#include <terrace/hierarchy/geometric_hierarchy.hpp>
#include <terrace/hierarchy/grid_transfer.hpp>

#include "support/host_problem.hpp"

namespace terrace::test {
namespace {

using testing::ElementsAre;
using testing::PrintToString;

const std::vector<Diffusion> kBoxes = {{{2}}, {{37}}, {{16, 21}}, {{50, 3}}, {{7, 10, 8}}};

std::vector<std::string> level_names(const Diffusion& a) {
  const auto hierarchy = geometric_hierarchy(a.stencil(a.grid()));
  std::vector<std::string> names(hierarchy->levels());
  for (int level = 0; level < hierarchy->levels(); ++level) names[level] = hierarchy->name(level);
  return names;
}

Vector<double> random_field(const Grid& grid, unsigned seed) {
  return from_host(grid, Diffusion{grid.points()}.random(-1, 1, seed));
}

TEST(GeometricHierarchy, HalvesAnySizeDownToOnePoint) {
  EXPECT_THAT(level_names({{1}}), ElementsAre("1"));
  EXPECT_THAT(level_names({{13}}), ElementsAre("13", "6", "3", "1"));
  EXPECT_THAT(level_names({{8, 7}}), ElementsAre("8 x 7", "4 x 3", "2 x 1", "1 x 1"));
}

TEST(GeometricHierarchy, CoarsensOnlyTheStronglyCoupledAxes) {
  EXPECT_THAT(level_names({{15, 3}}), ElementsAre("15 x 3", "7 x 3", "3 x 3", "1 x 1"));
  EXPECT_THAT(level_names({{7, 7}, {4, 1}}),
              ElementsAre("7 x 7", "7 x 3", "7 x 1", "3 x 1", "1 x 1"));
}

TEST(GeometricHierarchy, AsksForKrylovAndDoubleOnlyWhereCoefficientsNeedThem) {
  const auto traits = [](const Diffusion& a) {
    return geometric_hierarchy(a.stencil(a.grid()))->traits();
  };
  const auto constant = traits({{20, 20}, {}, 1e30});
  EXPECT_TRUE(constant.fits_float);
  EXPECT_FALSE(constant.needs_krylov);
  const auto varying =
      traits({{20, 20}, {}, 1, 0, [](Position p) { return p.x < 0.5 ? 1 : 1e20; }});
  EXPECT_FALSE(varying.fits_float);
  EXPECT_TRUE(varying.needs_krylov);
}

TEST(GridTransfer, RestrictsGradientsByTheTransposeOfP) {
  for (const Diffusion& a : kBoxes) {
    const GridPair grids = coarsen(a.stencil(a.grid())).value();
    const GridTransfer transfer(grids);
    const Vector<double> fine = random_field(grids.fine, 1);
    const Vector<double> coarse = random_field(grids.coarse, 2);
    Vector<double> prolonged = zeros_like(fine);
    Vector<double> restricted = zeros_like(coarse);
    transfer.prolong(coarse, prolonged);
    transfer.restrict_gradient(fine, restricted);
    EXPECT_NEAR(inner_product(to_host(grids.fine, prolonged), to_host(grids.fine, fine)),
                inner_product(to_host(grids.coarse, restricted), to_host(grids.coarse, coarse)),
                1e-13)
        << PrintToString(a.points);
  }
}

TEST(GridTransfer, RestrictsStatesByAnAverage) {
  for (const Diffusion& a : kBoxes) {
    const GridPair grids = coarsen(a.stencil(a.grid())).value();
    Vector<double> coarse = zeros_like(grids.coarse);
    GridTransfer(grids).restrict_state(from_host(grids.fine, a.constant(3)), coarse);
    EXPECT_THAT(to_host(grids.coarse, coarse), testing::Each(testing::DoubleEq(3)));
  }
}

TEST(GridTransfer, BoundsTheNormOfPClosely) {
  for (const Diffusion& a : kBoxes) {
    const GridPair grids = coarsen(a.stencil(a.grid())).value();
    const GridTransfer transfer(grids);
    Vector<double> coarse = random_field(grids.coarse, 1);
    Vector<double> fine = zeros_like(grids.fine);
    for (int power = 0; power < 100; ++power) {
      scale(1 / norm(coarse), coarse, coarse);
      transfer.prolong(coarse, fine);
      transfer.restrict_gradient(fine, coarse);
    }
    EXPECT_LE(norm(fine), transfer.norm()) << PrintToString(a.points);
    EXPECT_GT(norm(fine), 0.75 * transfer.norm()) << PrintToString(a.points);
  }
}

}  // namespace
}  // namespace terrace::test
