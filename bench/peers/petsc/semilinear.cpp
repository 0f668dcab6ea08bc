#include "petsc/semilinear.hpp"

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/diffusion.hpp"
#include "petsc/grid.hpp"

namespace peers {
namespace {

Field profile(Box const& box, int axis) {
  Field values(box.points[axis]);
  for (int i = 0; i < box.points[axis]; ++i) {
    double const x = (i + 1) * box.spacing(axis);
    values[i] = std::sin(2 * M_PI * x * (1 - x));
  }
  return values;
}

Level inject(Level const& fine, Box const& box) {
  Level coarse{box, {}};
  std::size_t const stride = fine.box.stride(0);
  for (int row = 1; row < fine.box.points[0]; row += 2) {
    for (int column = 1; column < fine.box.points[1]; column += 2) {
      coarse.source.push_back(fine.source[row * stride + column]);
    }
  }
  return coarse;
}

}  // namespace

Field exact_solution(Box const& box) {
  Field const along_row = profile(box, 1);
  Field solution;
  solution.reserve(box.size());
  for (double const row_factor : profile(box, 0)) {
    for (double const column_factor : along_row) {
      solution.push_back(row_factor * column_factor);
    }
  }
  return solution;
}

Field semilinear_operator(Box const& box, Field const& u) {
  Field result = Diffusion{box}.apply(u);
  for (std::size_t i = 0; i < u.size(); ++i) {
    result[i] += std::exp(u[i]);
  }
  return result;
}

std::vector<Level> make_levels(Level finest) {
  std::vector<Box> const boxes = nested_boxes(finest.box);
  std::vector<Level> levels;
  levels.push_back(std::move(finest));
  while (levels.size() < boxes.size()) {
    levels.push_back(inject(levels.back(), boxes[levels.size()]));
  }
  return levels;
}

}  // namespace peers
