#pragma once

// Builds a Network's links from the finer level's.

#include <terrace/kernels/aggregation/network.hpp>
#include <terrace/kernels/aggregation/rules.hpp>

namespace terrace::detail {

/// Collects one coarse node's links, adding up those with the same end and side.
struct CoarseRow {
  Network::Link* links;
  std::uint8_t* sides;
  int count = 0;
  float shift = 0;

  KOKKOS_FORCEINLINE_FUNCTION void append(int to, int side, float weight) {
    links[count] = {to, weight};
    sides[count++] = static_cast<std::uint8_t>(side);
  }
  KOKKOS_FORCEINLINE_FUNCTION void add(int to, int side, float weight) {
    for (int n = count - 1; n >= 0; --n) {
      if (links[n].to != to || sides[n] != side) continue;
      links[n].weight += weight;
      return;
    }
    append(to, side, weight);
  }
};

/// Runs `kernel(place, number)` on the cells in row order. `links` says how much work that is.
template <class Kernel>
void for_each_cell(const Network& network, const char* label, Index links, const Kernel& kernel) {
  const Cells cells = network.cells;
  for_each_item(
      network.context, label, {cells.numbers(), links}, KOKKOS_LAMBDA(int count) {
        const Place place = cells.in_row_order(count);
        kernel(place, cells.number(place));
      });
}

/// The same on the ghost cells that have nodes.
template <class Kernel>
void for_each_ghost_cell(const Network& network, const char* label, const Kernel& kernel) {
  const Cells cells = network.cells;
  const int* first_node = network.first_node.data();
  for_each_item(
      network.context, label, {cells.ghosts(), network.ghost_nodes}, KOKKOS_LAMBDA(int count) {
        const int number = cells.ghost_number(count);
        if (first_node[number] < first_node[number + 1]) kernel(cells.ghost_place(count), number);
      });
}

/// Gives links and shifts to a network that has its nodes. `fine.room(place)` bounds the number of
/// a cell's links, and `fine.collect(place, node, row)` fills a CoarseRow.
template <class Fine>
void contract(const Fine& fine, Index fine_links, Network& coarse) {
  const Context& context = coarse.context;
  const Cells cells = coarse.cells;
  const int* first_node = coarse.first_node.data();

  const List<int> draft_starts(context, Index{cells.numbers()} + 1);
  int* draft_start = draft_starts.data();
  for_each_cell(
      coarse, "terrace::contraction::room", fine_links,
      KOKKOS_LAMBDA(const Place& place, int cell) {
        draft_start[cell] = cells.holds(place) ? fine.room(place) : 0;
      });
  const int room = counts_to_starts(context, draft_starts);

  const List<Network::Link> draft_links(context, room);
  const List<std::uint8_t> draft_sides(context, room);
  coarse.allocate_rows();
  const CoarseRow draft{draft_links.data(), draft_sides.data()};
  int* first_link = coarse.first_link.data();
  float* shifts = coarse.shifts.data();
  float* inverse_diagonal = coarse.inverse_diagonal.data();
  for_each_cell(
      coarse, "terrace::contraction::collect", fine_links,
      KOKKOS_LAMBDA(const Place& place, int cell) {
        int start = draft_start[cell];
        for (int node = first_node[cell]; node < first_node[cell + 1]; ++node) {
          CoarseRow row{draft.links + start, draft.sides + start};
          fine.collect(place, node, row);
          float diagonal = row.shift;
          for (int n = 0; n < row.count; ++n) diagonal += row.links[n].weight;
          first_link[node] = row.count;
          shifts[node] = row.shift;
          inverse_diagonal[node] = diagonal > kNoLink ? 1 / diagonal : 0;
          start += row.count;
        }
      });

  coarse.allocate_links();
  Network::Link* links = coarse.links.data();
  std::uint8_t* sides = coarse.sides.data();
  for_each_item(
      context, "terrace::contraction::compact", {cells.numbers(), coarse.links.size()},
      KOKKOS_LAMBDA(int cell) {
        const int end = first_link[first_node[cell + 1]];
        for (int from = draft_start[cell], to = first_link[first_node[cell]]; to < end; ++to) {
          links[to] = draft.links[from];
          sides[to] = draft.sides[from++];
        }
      });
  context.fence();
}

}  // namespace terrace::detail
