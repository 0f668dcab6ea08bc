#include <gtest/gtest.h>

#include <map>
#include <random>
#include <terrace/kernels/grid/routes.hpp>

namespace terrace {
namespace {

TEST(Partition, CartesianPiecesTileTheGridForAnyRankCount) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto side = [&] { return 1 + static_cast<int>(random() % (trial % 2 == 0 ? 6 : 300)); };
    const int dimension = 1 + trial % 3;
    const GridShape shape{dimension,
                          {dimension >= 2 ? side() : 1, dimension == 3 ? side() : 1, side()}};
    const int ranks = 1 + static_cast<int>(random() % 70);
    const Partition partition = Partition::cartesian(shape, ranks, ranks);
    Index points = 0;
    for (const Piece& piece : partition.pieces()) {
      ASSERT_GT(piece.region.size(), 0);
      ASSERT_EQ(intersection(piece.region, shape.all()).size(), piece.region.size());
      ASSERT_EQ(partition.piece_of(piece.rank), &piece);
      points += piece.region.size();
      for (const Piece* other = partition.pieces().data(); other != &piece; ++other) {
        ASSERT_TRUE(intersection(piece.region, other->region).is_empty());
      }
    }
    EXPECT_EQ(points, shape.all().size());
  }
}

TEST(Partition, StaysBalancedOnAPrimeNumberOfManyRanks) {
  const GridShape shape{3, {5887, 5887, 5887}};
  const int ranks = 100003;
  const Partition partition = Partition::cartesian(shape, ranks, ranks);
  Index largest = 0;
  for (const Piece& piece : partition.pieces()) largest = std::max(largest, piece.region.size());
  EXPECT_LT(largest, 1.2 * static_cast<double>(shape.all().size()) / ranks);
  const Routes routes =
      find_routes(partition, partition, partition.pieces()[50505].rank, kFaceGhosts);
  EXPECT_LE(routes.sends.size(), 6);
}

TEST(Partition, SmallLevelsMoveOntoFewerRanksAndThenOne) {
  const auto owners_after_gathering = [](int side) {
    const auto fewer = Partition::cartesian({2, {side, 1, side}}, 64, 64).gathered(800, 64);
    return fewer ? fewer->pieces().size() : 64;
  };
  EXPECT_EQ(owners_after_gathering(80), 64);
  EXPECT_EQ(owners_after_gathering(40), 8);
  EXPECT_EQ(owners_after_gathering(39), 1);
}

TEST(Partition, WhatOneRankSendsAnotherReceives) {
  const Partition partition = Partition::cartesian({3, {5, 4, 70}, {true, false, true}}, 12, 12);
  for (const Reach& reach : {kFaceGhosts, kAllGhosts, Reach{{3, 3, 3}, true}}) {
    std::map<std::pair<int, int>, std::vector<Index>> sent, received;
    for (int rank = 0; rank < 12; ++rank) {
      const Routes routes = find_routes(partition, partition, rank, reach);
      for (const Piece& piece : routes.sends)
        sent[{rank, piece.rank}].push_back(piece.region.size());
      for (const Piece& piece : routes.receives)
        received[{piece.rank, rank}].push_back(piece.region.size());
    }
    EXPECT_FALSE(sent.empty());
    EXPECT_EQ(sent, received);
  }
}

}  // namespace
}  // namespace terrace
