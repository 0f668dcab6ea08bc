#pragma once

// From a Network to a coarser one, whose cells are twice as wide. P is constant on each aggregate.

#include <terrace/kernels/aggregation/network.hpp>

namespace terrace {

struct MergedNodes {
  Network coarse;
  detail::List<int> parent{};  ///< each fine node's aggregate
  /// The fine nodes of an aggregate form a chain from `first_member` along `next_member` to -1.
  detail::List<int> first_member{}, next_member{};
};

/// Merges nodes within each coarse cell, where their cohesion is at least `least_cohesion`. The
/// cuts between ranks must be even.
MergedNodes aggregate(const Network& fine, float least_cohesion);

/// coarse = P^T fine
template <class T>
void restrict_sum(const MergedNodes& aggregates, const Vector<T>& fine, Vector<T>& coarse);

/// fine += P coarse
template <class T>
void prolong_add(const MergedNodes& aggregates, const Vector<T>& coarse, Vector<T>& fine);

}  // namespace terrace
