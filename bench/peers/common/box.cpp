#include "common/box.hpp"

#include <mpi.h>

#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

#include "common/world.hpp"

namespace peers {

double distance(Field const& a, Field const& b) {
  auto const squared_difference = [](double x, double y) { return (x - y) * (x - y); };
  return std::sqrt(
      std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), squared_difference));
}

double norm(Field const& a) {
  return std::sqrt(std::inner_product(a.begin(), a.end(), a.begin(), 0.0));
}

OwnedPoints::OwnedPoints(Box const& box)
    : first(std::size_t{1} * box.points[0] * world_rank() / world_size() * box.stride(0)),
      end(std::size_t{1} * box.points[0] * (world_rank() + 1) / world_size() * box.stride(0)) {}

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
