#pragma once

#include <terrace/hierarchy/linear_hierarchy.hpp>
#include <terrace/kernels/grid/stencil.hpp>

namespace terrace {

/// Levels whose unknowns are aggregates of strongly linked ones, down to a single one. They follow
/// jumps and anisotropy. Returns null unless the stencil is a stored star between Dirichlet faces,
/// with no negative link or shift, and diagonals that are positive and within 1e50 of each other.
std::shared_ptr<const LinearHierarchy> aggregation_hierarchy(const Stencil<double>& stencil);

/// Whether those levels have a smoother.
bool aggregation_offers(SmootherKind kind);

}  // namespace terrace
