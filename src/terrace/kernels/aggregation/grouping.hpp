#pragma once

// Splits the unknowns of one cell into aggregates.

#include <terrace/kernels/aggregation/rules.hpp>

namespace terrace::detail {

/// An unknown's part in the grouping. A group is a chain of members that starts at its root.
struct Member {
  int root;
  int next;  ///< -1 ends the chain.

  // The rest counts for roots only.
  Group group;
  int last;
  int merged_in;  ///< the direction of the latest merge
  int seeker;     ///< the root that `link` and `faces` refer to
  float link;
  bool faces;  ///< whether a part of `link` has the direction at hand

  KOKKOS_FORCEINLINE_FUNCTION static Member alone(int self, const Group& group) {
    return {self, -1, group, self, -1, -1, 0, false};
  }
};

/// The group that `root` should join in a direction, or -1. Groups merge in pairs, which keeps them
/// compact. Only a much lighter one may join a pair, so that a hub can take all its satellites.
template <class Cell>
KOKKOS_FORCEINLINE_FUNCTION int best_partner(const Cell& cell, Member* members, int root,
                                             int direction, float least_cohesion) {
  constexpr float kLight = 0.19F;
  constexpr float kTie = 1.01F;
  const Group own = members[root].group;
  int best = -1;
  for (int member = root; member >= 0; member = members[member].next) {
    cell.for_each_inner_link(member, [&](int neighbour, float weight, int side) {
      const int candidate = members[neighbour].root;
      if (candidate == root) return;
      Member& other = members[candidate];
      const bool is_known = other.seeker == root;
      other.seeker = root;
      other.link = (is_known ? other.link : 0) + weight;
      other.faces = (is_known && other.faces) || side / 2 == direction;
      if (!other.faces) return;
      const bool is_light =
          smaller(own.mass, other.group.mass) < kLight * math::max(own.mass, other.group.mass);
      if (other.merged_in == direction && !is_light) return;
      const float found = cohesion(own, other.group, other.link);
      if (found < least_cohesion) return;
      least_cohesion = kTie * found;
      best = candidate;
    });
  }
  return best;
}

/// Merges members that start alone, in one direction after the other. Returns the number of groups.
/// The cell has `for_each_member(visit)` and `for_each_inner_link(member, visit)`.
template <class Cell>
KOKKOS_FORCEINLINE_FUNCTION int form_groups(const Cell& cell, Member* members, int dimension,
                                            float least_cohesion) {
  for (int direction = 0; direction < dimension; ++direction) {
    cell.for_each_member([&](int member) { members[member].seeker = -1; });
    cell.for_each_member([&](int root) {
      const Member& own = members[root];
      if (own.root != root || own.merged_in == direction) return;
      const int partner = best_partner(cell, members, root, direction, least_cohesion);
      if (partner < 0) return;
      for (int member = root; member >= 0; member = members[member].next) {
        members[member].root = partner;
      }
      Member& joined = members[partner];
      members[joined.last].next = root;
      joined.last = own.last;
      joined.group = joined.group + own.group;
      joined.merged_in = direction;
    });
  }
  int groups = 0;
  cell.for_each_member([&](int member) { groups += members[member].root == member ? 1 : 0; });
  return groups;
}

}  // namespace terrace::detail
