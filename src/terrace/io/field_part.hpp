#pragma once

#include <terrace/io/array_parts.hpp>
#include <terrace/kernels/grid/grid.hpp>

namespace terrace::detail {

/// A field as an array, and this rank's box of it. Several components add a last axis.
struct FieldPart {
  FieldPart(Shape points, ArrayBox own, int components)
      : shape(std::move(points)), box(std::move(own)) {
    if (components == 1) return;
    shape.push_back(components);
    box.first.push_back(0);
    box.extent.push_back(components);
  }
  FieldPart(const Grid& grid, int components)
      : FieldPart(grid.points(), {grid.own_part().first, grid.own_part().points}, components) {}

  Shape shape;
  ArrayBox box;
};

}  // namespace terrace::detail
