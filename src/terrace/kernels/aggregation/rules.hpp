#pragma once

// The two rules of aggregation: which groups of unknowns may merge, and what link joins two
// aggregates. Neither multiplies two coefficients, so both hold over the whole range of float.

#include <terrace/kernels/math.hpp>

namespace terrace::detail {

/// The least `cohesion` of a merge. Equal links in three dimensions give 1/3. It is no round
/// number, so that rounding seldom decides.
inline constexpr float kLeastCohesion = 0.177F;

/// Below this, a single merge slows the whole iteration.
inline constexpr float kBrokenCohesion = 0.043F;

/// Keeps 0 / 0 out of ratios of links.
inline constexpr float kNoLink = 1e-37F;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T smaller(T a, T b) {
  return a < b ? a : b;
}

KOKKOS_FORCEINLINE_FUNCTION float in_series(float a, float b) {
  return a * (b / (a + b + kNoLink));
}

/// Some unknowns that will share one coarse value.
struct Group {
  float mass;    ///< the sum of their diagonals
  float ground;  ///< the part of it that is shifts and links to the boundary

  KOKKOS_FORCEINLINE_FUNCTION Group operator+(const Group& other) const {
    return {mass + other.mass, ground + other.ground};
  }
};

/// The energy of a difference between two groups over its size in the diagonal's norm. A merge
/// leaves that difference to the smoother, which damps it at about this rate.
KOKKOS_FORCEINLINE_FUNCTION float cohesion(const Group& a, const Group& b, float link) {
  return (link + in_series(a.ground, b.ground) + kNoLink) / (in_series(a.mass, b.mass) + kNoLink);
}

/// What a link contributes to the coarse link between two aggregates. Whole links would give
/// P^T A P, which is twice too stiff for smooth functions, as it has no resistance inside an
/// aggregate. So the link is put in series with half of each inner link that continues it (0 if
/// there is none). A much weaker inner link is no bottleneck: the flux takes another way.
KOKKOS_FORCEINLINE_FUNCTION float coarse_link(float link, float inner_here, float inner_there) {
  const auto lengthening = [link](float inner) {
    return smaller(link, 2 * inner) / (math::max(link, 2 * inner) + kNoLink);
  };
  return link / (1 + (lengthening(inner_here) + lengthening(inner_there)));
}

}  // namespace terrace::detail
