#include <algorithm>
#include <terrace/kernels/grid/partition.hpp>
#include <terrace/kernels/portability.hpp>
#include <utility>

namespace terrace {
namespace {

using Counts = std::array<int, 3>;

// The work of the largest piece, in points. A seam costs as much as a few layers, and one that cuts
// rows many more, since its points lie apart in memory, and on a CPU it breaks up the fused pass.
double cost_of(const GridShape& shape, const Counts& counts) {
  constexpr double kLayers[] = {4, 4.01, kRunsOnHost ? 200 : 16};
  double points = 1;
  double share_of_seams = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double width = static_cast<double>(shape.extent[axis]) / counts[axis];
    points *= width;
    share_of_seams += std::min(counts[axis] - 1, 2) * kLayers[axis] / width;
  }
  return points * (1 + share_of_seams);
}

std::vector<int> divisors(int number) {
  std::vector<int> found;
  for (int divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor != 0) continue;
    found.push_back(divisor);
    if (divisor != number / divisor) found.push_back(number / divisor);
  }
  return found;
}

Counts best_counts(const GridShape& shape, int parts) {
  constexpr double kLeastUse = 0.97;
  const int most = static_cast<int>(std::min<Index>(parts, shape.all().size()));
  std::optional<Counts> best;
  for (int used = most; !best || used >= kLeastUse * most; --used) {
    for (const int planes : divisors(used)) {
      for (const int rows : divisors(used / planes)) {
        const Counts counts{planes, rows, used / planes / rows};
        const bool fits =
            std::equal(counts.begin(), counts.end(), shape.extent.begin(), std::less_equal<>());
        if (fits && (!best || cost_of(shape, counts) < cost_of(shape, *best))) best = counts;
      }
    }
  }
  return *best;
}

// Cuts at multiples of a power of two stay between blocks for several coarsenings.
int cut(int extent, int count, int number) {
  constexpr int kLeastGrains = 16;
  if (number == count) return extent;
  Index grain = 1;
  while (2 * grain * kLeastGrains * count <= extent + 1) grain *= 2;
  return static_cast<int>((Index{extent} * number + grain * count / 2) / (grain * count) * grain);
}

}  // namespace

Partition::Partition(const GridShape& shape, std::vector<Piece> pieces)
    : shape_(shape), pieces_(std::move(pieces)) {
  for (const Piece& piece : pieces_) {
    for (int axis = 0; axis < 3; ++axis) {
      if (piece.region.extent(axis) < shape.extent[axis]) is_split_[axis] = true;
    }
  }
}

Partition Partition::cartesian(const GridShape& shape, int parts, int ranks) {
  const Counts counts = best_counts(shape, parts);
  const int used = counts[0] * counts[1] * counts[2];
  std::vector<Piece> pieces;
  pieces.reserve(used);
  for (int number = 0; number < used; ++number) {
    const Counts place{number / counts[2] / counts[1], number / counts[2] % counts[1],
                       number % counts[2]};
    Piece piece{static_cast<int>(Index{number} * ranks / used), {}};
    for (int axis = 0; axis < 3; ++axis) {
      piece.region.begin[axis] = cut(shape.extent[axis], counts[axis], place[axis]);
      piece.region.end[axis] = cut(shape.extent[axis], counts[axis], place[axis] + 1);
    }
    pieces.push_back(piece);
  }
  return {shape, std::move(pieces)};
}

const Piece* Partition::piece_of(int rank) const {
  const auto found = std::partition_point(pieces_.begin(), pieces_.end(),
                                          [&](const Piece& piece) { return piece.rank < rank; });
  return found != pieces_.end() && found->rank == rank ? &*found : nullptr;
}

Partition Partition::mapped(const GridShape& shape,
                            const std::function<int(int, int)>& move) const {
  std::vector<Piece> pieces = pieces_;
  for (Piece& piece : pieces) {
    for (int axis = 0; axis < 3; ++axis) {
      for (int* edge : {&piece.region.begin[axis], &piece.region.end[axis]}) {
        if (*edge > 0)
          *edge = *edge == shape_.extent[axis] ? shape.extent[axis] : move(axis, *edge);
      }
    }
  }
  return {shape, std::move(pieces)};
}

std::optional<Partition> Partition::gathered(Index least_points, int ranks) const {
  const auto owners = static_cast<Index>(pieces_.size());
  const Index points = shape_.all().size();
  // A rank's messages cost the same among few ranks as among many, and only one rank has none.
  const Index least_share = std::max<Index>(1, least_points / 8);
  if (owners > 1 && points / 2 < least_points) return cartesian(shape_, 1, ranks);
  if (owners > 1 && points / owners < least_share) {
    return cartesian(shape_, static_cast<int>(points / least_share / 2), ranks);
  }
  const auto is_empty = [](const Piece& piece) { return piece.region.is_empty(); };
  if (std::none_of(pieces_.begin(), pieces_.end(), is_empty)) return std::nullopt;
  return cartesian(shape_, static_cast<int>(owners), ranks);
}

}  // namespace terrace
