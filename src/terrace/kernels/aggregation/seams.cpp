#include <algorithm>
#include <terrace/kernels/aggregation/seams.hpp>
#include <terrace/kernels/grid/stencil_point.hpp>
#include <utility>

namespace terrace::detail {
namespace {

Region region_of(const Partition& partition, int rank) {
  const Piece* piece = partition.piece_of(rank);
  return piece != nullptr ? piece->region : Region{};
}

List<int> to_list(const Context& context, const std::vector<int>& values) {
  List<int> list(context, static_cast<Index>(values.size()));
  Kokkos::deep_copy(context.space(), list.array(),
                    Kokkos::View<const int*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                        values.data(), values.size()));
  context.fence();
  return list;
}

// Appends the numbers of the cells on some routes, and returns how many each rank has.
std::vector<Peer> list_cells(const std::vector<Piece>& routes, const Partition& partition, int rank,
                             std::vector<int>& numbers) {
  const Cells cells = cells_of(partition, rank);
  const Region own = region_of(partition, rank);
  std::vector<Peer> peers;
  for (const Piece& route : routes) {
    // A field has ghosts beyond the boundary, but there are no cells.
    const Region region = intersection(route.region, partition.shape().all());
    if (peers.empty() || peers.back().rank != route.rank) peers.push_back({route.rank, 0});
    peers.back().count += region.size();
    for (int i = region.begin[0]; i < region.end[0]; ++i) {
      for (int j = region.begin[1]; j < region.end[1]; ++j) {
        for (int k = region.begin[2]; k < region.end[2]; ++k) {
          numbers.push_back(
              cells.any_number({{k - own.begin[2], i - own.begin[0], j - own.begin[1]}}));
        }
      }
    }
  }
  return peers;
}

List<bool> flags_at(const Context& context, int count, const List<int>& chosen) {
  List<bool> list(context, count);
  bool* flags = list.data();
  const int* indices = chosen.data();
  Kokkos::deep_copy(context.space(), list.array(), false);
  for_each_item(
      context, "terrace::seams::flags", {static_cast<int>(chosen.size()), chosen.size()},
      KOKKOS_LAMBDA(int n) { flags[indices[n]] = true; });
  return list;
}

}  // namespace

Cells cells_of(const Partition& partition, int rank) {
  const Region own = region_of(partition, rank);
  Cells cells{};
  for (int m = 0; m < 3; ++m) cells.extent[m] = own.extent(axis_of_link(m));
  Index ghosts = 0;
  for (int side = 0; side < 6; ++side) {
    const int m = side / 2;
    const int axis = axis_of_link(m);
    if (side % 2 == 0 ? own.begin[axis] > 0 : own.end[axis] < partition.shape().extent[axis]) {
      ghosts += Index{cells.extent[(m + 1) % 3] + 2} * (cells.extent[(m + 2) % 3] + 2);
    }
    cells.first_ghost[side + 1] = static_cast<int>(ghosts);
  }
  const Index numbers =
      round_up(cells.extent[0], 2) * cells.extent[1] * cells.extent[2] + 2 + ghosts;
  require(numbers <= std::numeric_limits<int>::max(), "a coarse level would have ", numbers,
          " cells, which is more than one process can index");
  return cells;
}

ListCopy cell_copy(const Context& context, const Partition& from, const Partition& to,
                   const Reach& reach) {
  const int rank = context.ranks().rank();
  const auto end = [&](const std::vector<Piece>& routes, const Partition& partition) {
    std::vector<int> numbers;
    std::vector<Peer> peers = list_cells(routes, partition, rank, numbers);
    return ListCopy::End{to_list(context, numbers), std::move(peers)};
  };
  const Routes routes = find_routes(from, to, rank, reach);
  return {context, end(routes.sends, from), end(routes.receives, to)};
}

Seams::Seams(const Context& context, const Partition& partition, ListCopy cell_ghosts,
             const List<int>& first_node)
    : cells(std::move(cell_ghosts)), nodes(cells.of_ranges(first_node, first_node)) {
  const int rank = context.ranks().rank();
  const Cells own = cells_of(partition, rank);
  std::vector<int> numbers;
  list_cells(find_routes(partition, partition, rank, kFaceGhosts).sends, partition, rank, numbers);
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  border = to_list(context, numbers);
  red_border = static_cast<int>(std::lower_bound(numbers.begin(), numbers.end(), own.per_colour()) -
                                numbers.begin());
  is_border = flags_at(context, own.numbers(), border);
}

}  // namespace terrace::detail
