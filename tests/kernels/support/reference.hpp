#pragma once

// Plain sequential linear algebra in double, to compare kernels with.

#include <algorithm>
#include <array>
#include <cmath>
#include <terrace/kernels/grid/grid_pair.hpp>
#include <terrace/kernels/grid/stencil.hpp>
#include <vector>

namespace terrace::test {

/// The owned entries of a vector, in storage order.
using Values = std::vector<double>;

/// Indices along the storage axes.
using Indices = std::array<int, 3>;

inline Indices indices_of(const Layout& layout, Index n) {
  const Index row = n / layout.extent[2];
  return {static_cast<int>(row / layout.extent[1]), static_cast<int>(row % layout.extent[1]),
          static_cast<int>(n % layout.extent[2])};
}

inline Index number_of(const Layout& layout, const Indices& p) {
  return (Index{p[0]} * layout.extent[1] + p[1]) * layout.extent[2] + p[2];
}

/// `function(Position)` at every point.
template <class Function>
Values tabulate(const Grid& grid, const Function& function) {
  Values values(grid.size());
  for (Index n = 0; n < grid.size(); ++n) {
    const Indices p = indices_of(grid.layout(), n);
    double position[3] = {};
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.uses(axis)) position[grid.user_axis(axis)] = (p[axis] + 1) * grid.spacing(axis);
    }
    values[n] = function(Position{position[0], position[1], position[2]});
  }
  return values;
}

/// a x + b y
inline Values combination(double a, const Values& x, double b, const Values& y) {
  Values sum(x.size());
  for (std::size_t n = 0; n < x.size(); ++n) sum[n] = a * x[n] + b * y[n];
  return sum;
}

inline Values times(double a, const Values& x) { return combination(a, x, 0, x); }

inline double inner_product(const Values& x, const Values& y) {
  double sum = 0;
  for (std::size_t n = 0; n < x.size(); ++n) sum += x[n] * y[n];
  return sum;
}

inline Values magnitudes(Values x) {
  for (double& entry : x) entry = std::abs(entry);
  return x;
}

inline double largest_magnitude(const Values& x) {
  double largest = 0;
  for (const double entry : x) largest = std::max(largest, std::abs(entry));
  return largest;
}

/// A sparse matrix as a list of entries per row.
struct Matrix {
  struct Entry {
    Index column;
    double value;
  };
  std::vector<std::vector<Entry>> rows;
  Index columns;

  Matrix(Index row_count, Index column_count) : rows(row_count), columns(column_count) {}

  Index row_count() const { return static_cast<Index>(rows.size()); }
  void add(Index row, Index column, double value);
  void add(double factor, const Matrix& other);
  double row_times(Index row, const Values& x) const;
  Values diagonal() const;
  Matrix transposed() const;
};

Values operator*(const Matrix& a, const Values& x);
Matrix operator*(const Matrix& a, const Matrix& b);

/// P, from the hat functions of the coarse points.
Matrix linear_interpolation(const GridPair& grids);

}  // namespace terrace::test
