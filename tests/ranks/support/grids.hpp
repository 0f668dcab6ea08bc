#pragma once

// Grids on many ranks beside their twins on one, which serve as the reference.

#include <algorithm>
#include <cmath>
#include <random>
#include <ranks/support/world.hpp>
#include <terrace/kernels/grid/pack.hpp>

namespace terrace::test {

/// This rank's box, from cuts at random places. Boxes may be thin, need not line up with their
/// neighbours, and are empty on some ranks.
inline GridPart random_part(const Communicator& ranks, const std::vector<Index>& points,
                            unsigned seed) {
  std::mt19937 random(seed);
  std::vector<GridPart> parts{{std::vector<Index>(points.size()), points}};
  while (static_cast<int>(parts.size()) < ranks.size()) {
    GridPart& low = parts[random() % parts.size()];
    GridPart high = low;
    const std::size_t axis = random() % points.size();
    const Index width = low.points[axis];
    const Index cuts[] = {static_cast<Index>(random() % (width + 1)), width / 2,
                          std::min<Index>(width, 1), width - width / 3,
                          std::max<Index>(width - 1, 0)};
    low.points[axis] = cuts[random() % std::size(cuts)];
    high.first[axis] += low.points[axis];
    high.points[axis] -= low.points[axis];
    parts.push_back(high);
  }
  std::shuffle(parts.begin(), parts.end(), random);
  return parts[ranks.rank()];
}

/// This rank's entries among those of the whole grid.
template <class T>
std::vector<T> own_entries(const Grid& grid, const std::vector<T>& whole, int components = 1) {
  const GridPart part = grid.own_part();
  const std::vector<Index> points = grid.points();
  std::vector<T> own;
  for (Index n = 0; n < grid.size(); ++n) {
    Index place = 0;
    Index stride = components;
    Index rest = n;
    for (int axis = grid.dimension() - 1; axis >= 0; --axis) {
      place += (part.first[axis] + rest % part.points[axis]) * stride;
      rest /= part.points[axis];
      stride *= points[axis];
    }
    own.insert(own.end(), whole.begin() + place, whole.begin() + place + components);
  }
  return own;
}

/// The same field for a seed, however the grid is spread.
inline Vector<double> random_field(const Grid& grid, unsigned seed, int components = 1,
                                   double lowest = -1, double highest = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(lowest, highest);
  std::vector<double> whole(global_size(grid) * components);
  for (double& entry : whole) entry = uniform(random);
  return from_host(grid, own_entries(grid, whole, components), components);
}

/// The largest difference on this rank, over the largest entry of the reference. NaN if any is.
inline double mismatch(const Grid& grid, const Vector<double>& field, const Grid& twin,
                       const Vector<double>& reference) {
  const std::vector<double> whole = to_host(twin, reference);
  const std::vector<double> expected = own_entries(grid, whole, field.layout().components);
  const std::vector<double> found = to_host(grid, field);
  double size = 1e-300;
  for (const double entry : whole) size = std::max(size, std::abs(entry));
  double largest = 0;
  for (std::size_t n = 0; n < found.size(); ++n) {
    const double difference = std::abs(found[n] - expected[n]);
    if (std::isnan(difference) || difference > largest) largest = difference;
  }
  return largest / size;
}

}  // namespace terrace::test
