#include "petsc/grid.hpp"

#include <algorithm>

#include "common/world.hpp"
#include "petsc/check.hpp"

namespace peers {

std::vector<Box> nested_boxes(Box const& finest) {
  // DMDA needs nested grids, and rows enough for every rank's coarse slab to lie over its fine one.
  auto const can_halve = [](int points) { return points % 2 == 1 && points > 4 * world_size(); };
  std::vector<Box> boxes{finest};
  while (std::all_of(boxes.back().points.begin(), boxes.back().points.end(), can_halve)) {
    boxes.push_back({{boxes.back().points[0] / 2, boxes.back().points[1] / 2}});
  }
  return boxes;
}

void create_grid(Box const& box, DMDAStencilType stencil, PetscInt coarser_levels, DM* grid) {
  check(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, stencil,
                     box.points[1] + 2, box.points[0] + 2, 1, world_size(), 1, 1, nullptr, nullptr,
                     grid));
  // Spares DMCreateMatrix a pass that fills the matrix with zeros.
  check(DMSetMatrixPreallocateOnly(*grid, PETSC_TRUE));
  check(DMSetUp(*grid));
  // Both FAS and PCMG take their number of levels from this.
  check(DMSetRefineLevel(*grid, coarser_levels));
}

Field gather_interior(DM grid, Vec vector) {
  DMDALocalInfo info{};
  double const* const* u = nullptr;
  check(DMDAGetLocalInfo(grid, &info));
  check(DMDAVecGetArrayRead(grid, vector, &u));
  Field interior;
  for (PetscInt row = info.ys; row < info.ys + info.ym; ++row) {
    if (!on_boundary(info, row, 1)) {
      interior.insert(interior.end(), u[row] + 1, u[row] + info.mx - 1);
    }
  }
  check(DMDAVecRestoreArrayRead(grid, vector, &u));
  return join_slabs(interior);
}

}  // namespace peers
