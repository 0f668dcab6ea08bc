#include "common/box.hpp"

#include <mpi.h>

#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

#include "common/world.hpp"

namespace peers {

std::size_t Box::stride(int axis) const {
  return std::accumulate(points.begin() + axis + 1, points.end(), std::size_t{1},
                         std::multiplies<>());
}

Field negative_laplacian(Box const& box, Field const& u) {
  Field result(u.size(), 0.0);
  for (int axis = 0; axis < box.dimension(); ++axis) {
    double const coupling = box.coupling(axis);
    std::size_t const stride = box.stride(axis);
    std::size_t const block = stride * box.points[axis];
    for (std::size_t start = 0; start < u.size(); start += block) {
      for (std::size_t i = start; i < start + block; ++i) {
        double const below = i >= start + stride ? u[i - stride] : 0.0;
        double const above = i + stride < start + block ? u[i + stride] : 0.0;
        result[i] += coupling * ((u[i] - below) + (u[i] - above));
      }
    }
  }
  return result;
}

double distance(Field const& a, Field const& b) {
  auto const squared_difference = [](double x, double y) { return (x - y) * (x - y); };
  return std::sqrt(
      std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), squared_difference));
}

double norm(Field const& a) {
  return std::sqrt(std::inner_product(a.begin(), a.end(), a.begin(), 0.0));
}

Field join_slabs(Field const& slab) {
  int const count = static_cast<int>(slab.size());
  std::vector<int> counts(world_size());
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> offsets(counts.size() + 1, 0);
  std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
  Field whole(offsets.back());
  MPI_Allgatherv(slab.data(), count, MPI_DOUBLE, whole.data(), counts.data(), offsets.data(),
                 MPI_DOUBLE, MPI_COMM_WORLD);
  return whole;
}

}  // namespace peers
