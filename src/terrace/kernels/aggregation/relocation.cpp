#include <algorithm>
#include <terrace/kernels/aggregation/blocks.hpp>
#include <terrace/kernels/aggregation/contraction.hpp>
#include <terrace/kernels/aggregation/relocation.hpp>

namespace terrace {
namespace {

using detail::ListCopy;
using detail::Place;

// An odd cut goes to the multiple of four beside it, which serves the level after the next too.
Partition with_even_cuts(const Partition& partition) {
  const GridShape& shape = partition.shape();
  const auto even = [&](int axis, int cut) {
    return cut % 2 == 0 ? cut : std::min((cut + 1) / 4 * 4, shape.extent[axis]);
  };
  std::vector<Piece> pieces = partition.mapped(shape, even).pieces();
  const auto is_empty = [](const Piece& piece) { return piece.region.is_empty(); };
  pieces.erase(std::remove_if(pieces.begin(), pieces.end(), is_empty), pieces.end());
  return {shape, std::move(pieces)};
}

std::optional<Partition> better_partition(const Network& network) {
  // A node takes several times as long as a point of a grid, so fewer make up for a message.
  constexpr double kPointsPerNode = 6;
  const Communicator& ranks = network.context.ranks();
  const Partition& partition = *network.partition;
  const double cells_per_node =
      static_cast<double>(partition.shape().all().size()) / static_cast<double>(network.all_nodes);
  const double least_nodes = static_cast<double>(ranks.options().least_unknowns) / kPointsPerNode;
  const auto least_cells = std::max<Index>(1, static_cast<Index>(least_nodes * cells_per_node));
  const std::optional<Partition> fewer = partition.gathered(least_cells, ranks.size());
  if (!fewer && !cuts_blocks(partition, {true, true, true})) return std::nullopt;
  return with_even_cuts(fewer ? *fewer : partition);
}

// Between node numbers and a form of a link's end that holds on any rank: twice the node's place
// in its cell, plus 1 if that cell is the neighbour on the link's side.
template <bool ToPortable>
void translate_links(const Network& network) {
  const detail::Cells cells = network.cells;
  const int* first_node = network.first_node.data();
  const int* first_link = network.first_link.data();
  const std::uint8_t* sides = network.sides.data();
  Network::Link* links = network.links.data();
  detail::for_each_cell(
      network, "terrace::relocation::translate", network.links.size(),
      KOKKOS_LAMBDA(const Place& place, int cell) {
        const int first = first_node[cell];
        const int end = first_node[cell + 1];
        for (int n = first_link[first]; n < first_link[end]; ++n) {
          const int to = links[n].to;
          const int crosses = ToPortable ? int{to < first || to >= end} : to % 2;
          const int base = crosses == 1 ? first_node[cells.neighbour(place, sides[n])] : first;
          links[n].to = ToPortable ? 2 * (to - base) + crosses : base + to / 2;
        }
      });
}

void move_rows(Network& from, ListCopy& nodes, Network& to) {
  const Context& context = to.context;
  to.allocate_rows();
  nodes.run(from.shifts.data(), to.shifts.data());
  nodes.run(from.inverse_diagonal.data(), to.inverse_diagonal.data());
  nodes.run_lengths(from.first_link, to.first_link.data());
  to.allocate_links();
  ListCopy links = nodes.of_ranges(from.first_link, to.first_link);
  translate_links<true>(from);
  links.run(from.links.data(), to.links.data());
  links.run(from.sides.data(), to.sides.data());
  translate_links<false>(to);
  context.fence();
  from.first_link = {};
  from.links = {};
  from.sides = {};
  from.shifts = from.inverse_diagonal = {};
}

}  // namespace

Placed<Lattice> place(const Lattice& formed) {
  const Communicator& ranks = formed.context().ranks();
  const auto& near = formed.distribution;
  auto fewer = near->partition().gathered(ranks.options().least_unknowns, ranks.size());
  if (!fewer) return {formed};
  const auto far = std::make_shared<const Distribution>(formed.context(), std::move(*fewer),
                                                        formed.layout().user_axis);
  const Lattice moved(far, formed.shifts.has_value());
  Redistribution(near, far).copy(formed.fields(), moved.fields(), Lattice::kReach);
  return {moved, std::make_shared<Relocation>(formed.layout(), Redistribution(near, far),
                                              Redistribution(far, near))};
}

Placed<Network> place(Network& formed) {
  std::optional<Partition> better = better_partition(formed);
  if (!better) return {formed};
  Network moved(formed.context, std::move(*better));
  ListCopy cells =
      detail::cell_copy(formed.context, *formed.partition, *moved.partition, kNoGhosts);
  // Some numbers have no cell.
  Kokkos::deep_copy(moved.context.space(), moved.first_node.array(), 0);
  cells.run_lengths(formed.first_node, moved.first_node.data());
  moved.number_nodes(kFaceGhosts);
  ListCopy nodes = cells.of_ranges(formed.first_node, moved.first_node);
  move_rows(formed, nodes, moved);
  ListCopy back = nodes.reversed();
  return {moved, std::make_shared<Relocation>(formed.layout(), std::move(nodes), std::move(back))};
}

}  // namespace terrace
