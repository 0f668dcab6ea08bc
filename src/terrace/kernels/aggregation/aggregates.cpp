#include <terrace/kernels/aggregation/aggregates.hpp>
#include <terrace/kernels/aggregation/blocks.hpp>
#include <terrace/kernels/aggregation/contraction.hpp>
#include <terrace/kernels/aggregation/grouping.hpp>

namespace terrace {
namespace {

using detail::Cells;
using detail::Member;
using detail::Place;

struct FineNetwork {
  Cells cells;
  int boundary;
  int side_count;
  const int* first_node;
  const int* first_link;
  const Network::Link* links;
  const std::uint8_t* sides;
  const float* shifts;

  explicit FineNetwork(const Network& a)
      : cells(a.cells),
        boundary(a.nodes),
        side_count(2 * a.dimension),
        first_node(a.first_node.data()),
        first_link(a.first_link.data()),
        links(a.links.data()),
        sides(a.sides.data()),
        shifts(a.shifts.data()) {}

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_link(int node, const Visit& visit) const {
    const int end = first_link[node + 1];
    for (int n = first_link[node]; n < end; ++n) visit(links[n].to, links[n].weight, sides[n]);
  }

  KOKKOS_FORCEINLINE_FUNCTION detail::Group group(int node) const {
    detail::Group group{shifts[node], shifts[node]};
    for_each_link(node, [&](int to, float weight, int /*side*/) {
      group = group + detail::Group{weight, to == boundary ? weight : 0};
    });
    return group;
  }
};

// The fine nodes of one coarse cell: a range of them for each fine cell.
struct CoarseCell {
  const FineNetwork& fine;
  const int* owner;
  int number;
  int ranges = 0;
  int begin[8] = {}, end[8] = {};

  KOKKOS_FORCEINLINE_FUNCTION CoarseCell(const FineNetwork& fine, const Place& place,
                                         const int* owner = nullptr, int number = 0)
      : fine(fine), owner(owner), number(number) {
    for (int corner = 0; corner < 8; ++corner) {
      const Place part{{2 * place.at[0] + (corner & 1), 2 * place.at[1] + (corner >> 1 & 1),
                        2 * place.at[2] + (corner >> 2)}};
      if (!fine.cells.holds(part)) continue;
      const int* first = fine.first_node + fine.cells.number(part);
      begin[ranges] = first[0];
      end[ranges++] = first[1];
    }
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_member(const Visit& visit) const {
    for (int range = 0; range < ranges; ++range) {
      for (int node = begin[range]; node < end[range]; ++node) visit(node);
    }
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_inner_link(int node, const Visit& visit) const {
    fine.for_each_link(node, [&](int to, float weight, int side) {
      if (owner[to] == number) visit(to, weight, side);
    });
  }
};

struct AggregateLinks {
  FineNetwork fine;
  const int* parent;
  const int* first_member;
  const int* next_member;
  // For each fine node and side, the sum of its links there that stay within its aggregate.
  const float* inner;

  KOKKOS_INLINE_FUNCTION int room(const Place& place) const {
    const CoarseCell cell(fine, place);
    int links = 0;
    for (int range = 0; range < cell.ranges; ++range) {
      links += fine.first_link[cell.end[range]] - fine.first_link[cell.begin[range]];
    }
    return links;
  }

  KOKKOS_INLINE_FUNCTION void collect(const Place& /*place*/, int node,
                                      detail::CoarseRow& row) const {
    for (int member = first_member[node]; member >= 0; member = next_member[member]) {
      row.shift += fine.shifts[member];
      fine.for_each_link(member, [&](int to, float weight, int side) {
        if (parent[to] == node) return;
        const float here = inner[Index{member} * fine.side_count + (side ^ 1)];
        const float there = to == fine.boundary ? 0 : inner[Index{to} * fine.side_count + side];
        row.add(parent[to], side, detail::coarse_link(weight, here, there));
      });
    }
  }
};

// Sets the coarse nodes, and which fine ones each holds.
void find_aggregates(const Network& network, float least_cohesion, MergedNodes& aggregates) {
  const Context& context = network.context;
  const FineNetwork fine(network);
  Network& coarse = aggregates.coarse;
  const Index work = network.links.size();
  const detail::List<Member> member_list(context, network.nodes);
  Member* members = member_list.data();
  int* first_node = coarse.first_node.data();
  int* parent = aggregates.parent.data();

  // Until the aggregates have numbers, `parent` holds each node's coarse cell.
  const int outer_nodes = 1 + network.ghost_nodes;
  detail::for_each_item(
      context, "terrace::aggregates::disown", {outer_nodes, outer_nodes},
      KOKKOS_LAMBDA(int n) { parent[fine.boundary + n] = -1; });
  detail::for_each_cell(
      coarse, "terrace::aggregates::own", work, KOKKOS_LAMBDA(const Place& place, int number) {
        CoarseCell(fine, place).for_each_member([&](int node) { parent[node] = number; });
      });
  detail::for_each_cell(
      coarse, "terrace::aggregates::group", work, KOKKOS_LAMBDA(const Place& place, int number) {
        const CoarseCell cell(fine, place, parent, number);
        cell.for_each_member(
            [&](int node) { members[node] = Member::alone(node, fine.group(node)); });
        first_node[number] = form_groups(cell, members, fine.side_count / 2, least_cohesion);
      });
  coarse.number_nodes(kFaceGhosts);
  const int nodes = coarse.nodes;

  aggregates.first_member = {context, nodes};
  int* first_member = aggregates.first_member.data();
  int* next_member = aggregates.next_member.data();
  detail::for_each_cell(
      coarse, "terrace::aggregates::number", work, KOKKOS_LAMBDA(const Place& place, int number) {
        if (number == 0) parent[fine.boundary] = nodes;
        int node = first_node[number];
        CoarseCell(fine, place).for_each_member([&](int root) {
          if (members[root].root != root) return;
          for (int member = root; member >= 0; member = members[member].next) {
            parent[member] = node;
            next_member[member] = members[member].next;
          }
          first_member[node++] = root;
        });
      });
  context.fence();
}

// Tells each ghost its aggregate, by the number that it has on this rank.
void find_ghosts_parents(const Network& fine, const Network& coarse, int* parent) {
  const detail::List<int> owners_list(fine.context, coarse.cells.all_numbers());
  Kokkos::deep_copy(fine.context.space(), owners_list.array(), 0);
  int* first_at_owner = owners_list.data();
  const int* first_here = coarse.first_node.data();
  coarse.seams->cells.run(first_here, first_at_owner);
  fine.seams->nodes.run(parent, parent);
  const Cells cells = coarse.cells;
  const int* first_node = fine.first_node.data();
  detail::for_each_ghost_cell(
      fine, "terrace::aggregates::ghosts", KOKKOS_LAMBDA(const Place& place, int number) {
        const int cell = cells.any_number({{place.at[0] >> 1, place.at[1] >> 1, place.at[2] >> 1}});
        for (int node = first_node[number]; node < first_node[number + 1]; ++node) {
          parent[node] += first_here[cell] - first_at_owner[cell];
        }
      });
  fine.context.fence();
}

detail::List<float> inner_links(const Network& network, const int* parent) {
  const FineNetwork fine(network);
  detail::List<float> list(network.context, network.layout().storage * fine.side_count);
  float* inner = list.data();
  detail::for_each_item(
      network.context, "terrace::aggregates::inner_links", {network.nodes, network.links.size()},
      KOKKOS_LAMBDA(int node) {
        float* sums = inner + Index{node} * fine.side_count;
        for (int side = 0; side < fine.side_count; ++side) sums[side] = 0;
        fine.for_each_link(node, [&](int to, float weight, int side) {
          sums[side] += parent[to] == parent[node] ? weight : 0;
        });
      });
  for (int side = 0; network.seams && side < fine.side_count; ++side) {
    network.seams->nodes.run(inner + side, inner + side, fine.side_count);
  }
  return list;
}

}  // namespace

MergedNodes aggregate(const Network& fine, float least_cohesion) {
  const Context& context = fine.context;
  MergedNodes aggregates{{context, partition_of_blocks(*fine.partition, {true, true, true})},
                         {context, fine.layout().storage},
                         {},
                         {context, fine.nodes}};
  find_aggregates(fine, least_cohesion, aggregates);
  if (fine.seams) find_ghosts_parents(fine, aggregates.coarse, aggregates.parent.data());
  const detail::List<float> inner = inner_links(fine, aggregates.parent.data());
  detail::contract(
      AggregateLinks{FineNetwork(fine), aggregates.parent.data(), aggregates.first_member.data(),
                     aggregates.next_member.data(), inner.data()},
      fine.links.size(), aggregates.coarse);
  return aggregates;
}

template <class T>
void restrict_sum(const MergedNodes& aggregates, const Vector<T>& fine, Vector<T>& coarse) {
  const int* first_member = aggregates.first_member.data();
  const int* next_member = aggregates.next_member.data();
  const T* in = fine.data();
  T* out = coarse.data();
  detail::for_each_item(
      fine.context(), "terrace::aggregates::restrict", {aggregates.coarse.nodes, fine.size()},
      KOKKOS_LAMBDA(int node) {
        T sum = 0;
        for (int member = first_member[node]; member >= 0; member = next_member[member]) {
          sum += in[member];
        }
        out[node] = sum;
      });
}

template <class T>
void prolong_add(const MergedNodes& aggregates, const Vector<T>& coarse, Vector<T>& fine) {
  const int* parent = aggregates.parent.data();
  const T* in = coarse.data();
  T* out = fine.data();
  detail::for_each_item(
      fine.context(), "terrace::aggregates::prolong", {static_cast<int>(fine.size()), fine.size()},
      KOKKOS_LAMBDA(int node) { out[node] += in[parent[node]]; });
}

#define TERRACE_INSTANTIATE(T)                                                  \
  template void restrict_sum(const MergedNodes&, const Vector<T>&, Vector<T>&); \
  template void prolong_add(const MergedNodes&, const Vector<T>&, Vector<T>&);
TERRACE_INSTANTIATE(float)
TERRACE_INSTANTIATE(double)

}  // namespace terrace
