#include <algorithm>
#include <terrace/kernels/grid/routes.hpp>

namespace terrace {
namespace {

Region held_by(const Piece& piece, const GridShape& shape) {
  Region held = piece.region;
  if (held.is_empty()) return held;
  for (int axis = 0; axis < 3; ++axis) {
    if (!shape.uses(axis) || shape.periodic[axis]) continue;
    if (held.begin[axis] == 0) --held.begin[axis];
    if (held.end[axis] == shape.extent[axis]) ++held.end[axis];
  }
  return held;
}

Region moved(Region region, int axis, int distance) {
  region.begin[axis] += distance;
  region.end[axis] += distance;
  return region;
}

// Visits the points of `held`, and of its periodic images, that lie in `wanted`: as their holder
// sees them, and as the receiver does.
template <class Visit>
void visit_images(const GridShape& shape, const Region& held, const Region& wanted,
                  const Visit& visit) {
  int periods[3];
  for (int axis = 0; axis < 3; ++axis) {
    periods[axis] = shape.periodic[axis] ? 1 + kDeepestGhosts / shape.extent[axis] : 0;
  }
  for (int i = -periods[0]; i <= periods[0]; ++i) {
    for (int j = -periods[1]; j <= periods[1]; ++j) {
      for (int k = -periods[2]; k <= periods[2]; ++k) {
        const auto shifted = [&](const Region& region, int sign) {
          return moved(
              moved(moved(region, 0, sign * i * shape.extent[0]), 1, sign * j * shape.extent[1]), 2,
              sign * k * shape.extent[2]);
        };
        const Region there = intersection(shifted(held, 1), wanted);
        if (!there.is_empty()) visit(shifted(there, -1), there, i != 0 || j != 0 || k != 0);
      }
    }
  }
}

// Rules out most of many pieces quickly.
bool may_meet(const GridShape& shape, const Region& a, const Region& b) {
  for (int axis = 0; axis < 3; ++axis) {
    const int gap = std::max(a.begin[axis] - b.end[axis], b.begin[axis] - a.end[axis]);
    const int gap_across_face = shape.extent[axis] - gap - a.extent(axis) - b.extent(axis);
    if (gap > kDeepestGhosts && (!shape.periodic[axis] || gap_across_face > kDeepestGhosts))
      return false;
  }
  return true;
}

template <class Visit>
void visit_overlaps(const Partition& from, const Piece& source, const Partition& to,
                    const Piece& target, const Reach& reach, const Visit& visit) {
  const GridShape& shape = to.shape();
  if (!may_meet(shape, source.region, target.region)) return;
  const Region held = held_by(source, shape);
  if (held.is_empty()) return;
  const bool is_in_place = &from == &to && source.rank == target.rank;
  for (int part = 0; part < (reach.has_corners ? 1 : 3); ++part) {
    Region wanted = target.region;
    for (int axis = 0; axis < 3; ++axis) {
      if (!shape.uses(axis) || !(reach.has_corners || axis == part)) continue;
      const int depth = std::min(reach.depth[axis], to.is_split()[axis] ? kDeepestGhosts : 1);
      wanted.begin[axis] -= depth;
      wanted.end[axis] += depth;
    }
    visit_images(shape, held, wanted, [&](const Region& here, const Region& there, bool is_image) {
      if (is_image || !is_in_place) visit(here, there);
    });
  }
}

}  // namespace

Routes find_routes(const Partition& from, const Partition& to, int rank, const Reach& reach) {
  Routes routes;
  if (const Piece* own = from.piece_of(rank)) {
    for (const Piece& target : to.pieces()) {
      visit_overlaps(from, *own, to, target, reach,
                     [&](const Region& here, const Region& /*there*/) {
                       routes.sends.push_back({target.rank, here});
                     });
    }
  }
  if (const Piece* own = to.piece_of(rank)) {
    for (const Piece& source : from.pieces()) {
      visit_overlaps(from, source, to, *own, reach,
                     [&](const Region& /*here*/, const Region& there) {
                       routes.receives.push_back({source.rank, there});
                     });
    }
  }
  return routes;
}

}  // namespace terrace
