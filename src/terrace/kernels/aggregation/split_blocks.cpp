#include <terrace/kernels/aggregation/block_point.hpp>
#include <terrace/kernels/aggregation/contraction.hpp>
#include <terrace/kernels/aggregation/grouping.hpp>
#include <terrace/kernels/aggregation/split_blocks.hpp>
#include <terrace/kernels/traversal/launch.hpp>

namespace terrace {
namespace {

using detail::Block;
using detail::BlockedLattice;
using detail::Cells;
using detail::Member;
using detail::Place;
using detail::Point;

template <class Operator>
struct BlockCell : Block<Operator> {
  KOKKOS_FORCEINLINE_FUNCTION BlockCell(const BlockedLattice<Operator>& lattice, const Place& place)
      : Block<Operator>(lattice, place) {}

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_member(const Visit& visit) const {
    for (int member = 0; member < Block<Operator>::kMembers; ++member) {
      if (this->holds(member)) visit(member);
    }
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_inner_link(int member, const Visit& visit) const {
    TERRACE_UNROLL
    for (int m = 0; m < Operator::kDimension; ++m) {
      const int bit = 1 << m;
      if (!this->holds(bit)) continue;
      visit(member ^ bit, this->lattice.a.ahead(m, this->index(member & ~bit)), 2 * m);
    }
  }
};

// Counts each block's parts, and notes the part of each of its points in four bits.
template <class Operator>
struct FindParts {
  BlockedLattice<Operator> fine;
  Cells cells;
  const bool* is_split;
  int* part_count;
  unsigned* parts;

  KOKKOS_INLINE_FUNCTION void operator()(const Place& place, int cell) const {
    parts[cell] = 0;
    part_count[cell] = cells.holds(place) ? 1 : 0;
    if (!cells.holds(place) || !is_split[fine.number(place)]) return;
    const BlockCell<Operator> block(fine, place);
    Member members[Block<Operator>::kMembers] = {};
    block.for_each_member(
        [&](int member) { members[member] = Member::alone(member, block.group(member)); });
    part_count[cell] = form_groups(block, members, Operator::kDimension, detail::kLeastCohesion);
    unsigned part = 0;
    block.for_each_member([&](int root) {
      if (members[root].root != root) return;
      for (int member = root; member >= 0; member = members[member].next) {
        parts[cell] |= part << 4 * member;
      }
      ++part;
    });
  }
};

template <class Operator>
struct NumberParts {
  BlockedLattice<Operator> fine;
  const int* first_node;
  const unsigned* parts;
  int* parent;

  KOKKOS_INLINE_FUNCTION void operator()(const Place& place, int cell) const {
    const int first = first_node[cell];
    if (first == first_node[cell + 1]) return;
    const BlockCell<Operator> block(fine, place);
    const unsigned packed = parts[cell];
    block.for_each_member([&](int member) {
      parent[block.index(member)] = first + static_cast<int>(packed >> 4 * member & 15);
    });
  }
};

template <class Operator>
struct PartLinks {
  static constexpr int kSides = 2 * Operator::kDimension;

  BlockedLattice<Operator> fine;
  Operator whole_blocks;
  Cells cells;
  const int* first_node;
  const int* parent;
  int boundary;

  // -1 if the cell has several.
  KOKKOS_FORCEINLINE_FUNCTION int only_node(int cell) const {
    const int* first = first_node + cell;
    return first[1] - first[0] == 1 ? first[0] : -1;
  }

  // Where neither a block nor its neighbours are split, its links are known already.
  KOKKOS_FORCEINLINE_FUNCTION bool is_regular(const Place& place, int (&neighbours)[kSides]) const {
    int any = only_node(cells.number(place));
    TERRACE_UNROLL
    for (int side = 0; side < kSides; ++side) {
      any |= neighbours[side] = only_node(cells.neighbour(place, side));
    }
    return any >= 0;
  }

  KOKKOS_INLINE_FUNCTION int room(const Place& place) const {
    int neighbours[kSides];
    const int faces = only_node(cells.number(place)) >= 0 ? Block<Operator>::kMembers / 2
                                                          : Block<Operator>::kMembers;
    return is_regular(place, neighbours) ? kSides : kSides * faces;
  }

  KOKKOS_INLINE_FUNCTION void collect(const Place& place, int node, detail::CoarseRow& row) const {
    int neighbours[kSides];
    if (is_regular(place, neighbours)) {
      Index p = 0;
      TERRACE_UNROLL
      for (int m = 0; m < Operator::kDimension; ++m) p += place.at[m] * whole_blocks.step(m);
      row.shift = whole_blocks.shift(p);
      TERRACE_UNROLL
      for (int side = 0; side < kSides; ++side) {
        row.append(neighbours[side], side, link(whole_blocks, p, side));
      }
      return;
    }
    const BlockCell<Operator> block(fine, place);
    block.for_each_member([&](int member) {
      const Index p = block.index(member);
      if (parent[p] != node) return;
      row.shift += fine.a.shift(p);
      TERRACE_UNROLL
      for (int side = 0; side < kSides; ++side) {
        collect_link(p, block.at(member, side / 2), side, node, row);
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION static float link(const Operator& a, Index p, int side) {
    return side % 2 == 1 ? a.ahead(side / 2, p) : a.behind(side / 2, p);
  }

  // `at` is the coordinate of point p in the link's direction.
  KOKKOS_FORCEINLINE_FUNCTION void collect_link(Index p, int at, int side, int node,
                                                detail::CoarseRow& row) const {
    const int sign = side % 2 == 1 ? 1 : -1;
    const Index step = sign * fine.a.step(side / 2);
    const auto node_at = [&](int steps) {
      const int there = at + sign * steps;
      const bool is_outside = there < fine.begin[side / 2] || there >= fine.end[side / 2];
      return is_outside ? boundary : parent[p + steps * step];
    };
    const int to = node_at(1);
    if (to == node) return;
    const float inner_here = node_at(-1) == node ? link(fine.a, p, side ^ 1) : 0;
    const float inner_there = to != boundary && node_at(2) == to ? link(fine.a, p + step, side) : 0;
    row.add(to, side, detail::coarse_link(link(fine.a, p, side), inner_here, inner_there));
  }
};

}  // namespace

SplitBlocks split_blocks(const Lattice& fine, const Blocks& blocks) {
  const Context& context = fine.context();
  const Index fine_links = fine.own_link_count();
  SplitBlocks split{
      blocks.whole, {context, blocks.whole.coarse->partition()}, {context, fine.layout().storage}};
  Network& coarse = split.coarse;
  const Cells cells = coarse.cells;
  const detail::List<unsigned> parts(context, cells.all_numbers());
  int* first_node = coarse.first_node.data();
  int* parent = split.parent();
  detail::visit_lattice(fine, [&](const auto& point) {
    using Operator = std::decay_t<decltype(point)>;
    const BlockedLattice<Operator> lattice(point, blocks.whole);
    detail::for_each_cell(
        coarse, "terrace::split_blocks::find", fine_links,
        FindParts<Operator>{lattice, cells, blocks.is_split.data(), first_node, parts.data()});
    // A point of a block that is cut may find its node on a rank across a corner.
    coarse.number_nodes(blocks.whole.are_cut ? kAllGhosts : kFaceGhosts);
    if (coarse.seams) coarse.seams->cells.run(parts.data(), parts.data());
    const NumberParts<Operator> number{lattice, first_node, parts.data(), parent};
    detail::for_each_cell(coarse, "terrace::split_blocks::number", fine_links, number);
    detail::for_each_ghost_cell(coarse, "terrace::split_blocks::number", number);
    detail::contract(PartLinks<Operator>{lattice, Operator(blocks.coarse), cells, first_node,
                                         parent, coarse.nodes},
                     fine_links, coarse);
  });
  return split;
}

// Launched on the first fine row of each block, so that it can share a pass with the residual.
template <class T>
void restrict_sum(const SplitBlocks& blocks, const Vector<T>& fine, Vector<T>& coarse) {
  const Layout layout = fine.layout();
  const Cells cells = blocks.coarse.cells;
  const detail::Sites sites = detail::first_points(blocks.whole);
  const int lead = blocks.whole.lead(2);
  const int planes = layout.whole[0] - layout.start[0];
  const int rows = layout.whole[1] - layout.start[1];
  const int columns = layout.whole[2] - layout.start[2] - lead;
  const int* first_node = blocks.coarse.first_node.data();
  const int* parent = blocks.parent();
  const T* in = fine.data();
  T* out = coarse.data();
  // Beyond an odd extent lie ghosts, which are zero. A direction that is not in use has none.
  const int dimension = blocks.coarse.dimension;
  if (blocks.whole.are_cut) blocks.whole.fine->request_ghosts(fine, kAllGhosts);
  detail::for_each_point<detail::Tail::exact>(
      fine.context(), "terrace::split_blocks::restrict", sites, KOKKOS_LAMBDA(Point p) {
        const int* nodes = first_node + cells.number({{p.k, p.i >> 1, p.j >> 1}});
        const Index origin = p.index + p.k + lead;
        if (nodes[1] - nodes[0] == 1) {
          const auto pair = [&](Index offset) {
            return in[origin + offset] + in[origin + offset + 1];
          };
          T sum = pair(0);
          if (dimension >= 2) sum += pair(layout.stride[0]);
          if (dimension == 3)
            sum += pair(layout.stride[1]) + pair(layout.stride[0] + layout.stride[1]);
          out[nodes[0]] = sum;
          return;
        }
        for (int node = nodes[0]; node < nodes[1]; ++node) out[node] = 0;
        for (int i = 0; i < 2 && p.i + i < planes; ++i) {
          for (int j = 0; j < 2 && p.j + j < rows; ++j) {
            const Index q = origin + i * layout.stride[0] + j * layout.stride[1];
            out[parent[q]] += in[q];
            if (2 * p.k + 1 < columns) out[parent[q + 1]] += in[q + 1];
          }
        }
      });
}

template <class T>
void prolong_add(const SplitBlocks& blocks, const Vector<T>& coarse, Vector<T>& fine) {
  const int* parent = blocks.parent();
  const T* in = coarse.data();
  T* out = fine.data();
  if (blocks.whole.are_cut) update_ghosts(blocks.coarse, coarse);
  detail::for_each_point<detail::Tail::exact>(
      fine.context(), "terrace::split_blocks::prolong", fine.layout(),
      KOKKOS_LAMBDA(Point p) { out[p.index] += in[parent[p.index]]; });
  detail::note_streams(fine.context(), out, parent);
}

#define TERRACE_INSTANTIATE(T)                                                  \
  template void restrict_sum(const SplitBlocks&, const Vector<T>&, Vector<T>&); \
  template void prolong_add(const SplitBlocks&, const Vector<T>&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
