#pragma once

namespace terrace {

/// What it takes to minimize x·A x / 2 - b·x along x, or over the plane of x and y.
struct Products {
  double b_x, b_y, x_a_x, y_a_x;
};

}  // namespace terrace
