#pragma once

#include <terrace/kernels/grid/partition.hpp>

namespace terrace {

/// The ghosts that a kernel reads.
struct Reach {
  std::array<int, 3> depth;
  bool has_corners;  ///< or only the points straight along each axis

  bool operator==(const Reach& other) const {
    return depth == other.depth && has_corners == other.has_corners;
  }
};

inline constexpr Reach kNoGhosts{{0, 0, 0}, true};
inline constexpr Reach kFaceGhosts{{1, 1, 1}, false};
inline constexpr Reach kAllGhosts{{1, 1, 1}, true};

/// What one rank sends and receives, in the order of the other ranks. Each region is where its
/// points lie in the whole grid as this rank sees it, which may be beyond a periodic face.
struct Routes {
  std::vector<Piece> sends, receives;
};

/// To fill each piece of `to`, and its ghosts, from the pieces of `from`. Ghosts on the boundary
/// come from the piece beside them. If the two are one object, only ghosts are filled.
Routes find_routes(const Partition& from, const Partition& to, int rank, const Reach& reach);

}  // namespace terrace
