#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <ranks/support/world.hpp>
#include <terrace/kernels/ranks/exchange.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Communicator, ReducesAndKeepsNaN) {
  const Communicator ranks = world();
  const int size = ranks.size();
  EXPECT_EQ(ranks.sum(ranks.rank()), size * (size - 1) / 2);
  EXPECT_EQ(ranks.maximum(-1.0 - ranks.rank()), -1);
  EXPECT_TRUE(ranks.any(ranks.rank() == size / 2));
  EXPECT_FALSE(ranks.any(false));
  for (int odd_one = 0; odd_one < size; ++odd_one) {
    EXPECT_TRUE(std::isnan(ranks.maximum(ranks.rank() == odd_one ? NAN : 1)));
  }
}

TEST(Communicator, GathersAndDelivers) {
  const Communicator ranks = world();
  std::vector<int> expected;
  for (int rank = 0; rank < ranks.size(); ++rank) expected.insert(expected.end(), rank, rank);
  EXPECT_EQ(ranks.gather_all(std::vector<int>(ranks.rank(), ranks.rank())), expected);

  const auto parcel = [](int from, int to) {
    return std::vector<long>((from + 2L * to) % 3 * 20000, 100L * from + to);
  };
  Parcels<long> outgoing, incoming;
  for (int other = 0; other < ranks.size(); ++other) {
    outgoing[other] = parcel(ranks.rank(), other);
    if (!parcel(other, ranks.rank()).empty()) incoming[other] = parcel(other, ranks.rank());
  }
  for (int round = 0; round < 3; ++round) EXPECT_TRUE(ranks.deliver(outgoing) == incoming);
}

TEST(Communicator, SumsOfOneStepShareAReduction) {
  const Context context(world());
  Vector<double> x(context, Layout::flat(context.ranks().rank()));
  fill(x, 2);
  const double size = static_cast<double>(global_size(x));
  const long before = context.reductions();
  const auto sums = context.in_one_reduction([&] { return std::array{dot(x, x), 3 * dot(x, x)}; });
  EXPECT_EQ(context.reductions() - before, 1);
  EXPECT_THAT(sums, testing::ElementsAre(4 * size, 12 * size));
  EXPECT_EQ(
      dot(Vector<double>(context.local(), x.view()), Vector<double>(context.local(), x.view())),
      4 * x.size());
}

// Steps of every kind, with messages too long to be buffered.
void communicate(const Context& context, int steps, const std::function<void(int)>& before_step) {
  const Communicator& ranks = context.ranks();
  const int next = (ranks.rank() + 1) % ranks.size();
  const int previous = (ranks.rank() + ranks.size() - 1) % ranks.size();
  detail::Exchange ring(context, {{next, 50000}}, {{previous, 50000}});
  for (int step = 0; step < steps; ++step) {
    before_step(step);
    if (step % 5 == 0) ring.start(8, [](void*) {});
    if (step % 5 == 1) ring.finish([](const void*) {});
    if (step % 5 == 2) {
      EXPECT_EQ(ranks.maximum(ranks.rank()), ranks.size() - 1);
    }
    if (step % 5 == 3) {
      EXPECT_EQ(ranks.gather_all(std::vector<int>{step}), std::vector<int>(ranks.size(), step));
    }
    if (step % 5 == 4) {
      EXPECT_EQ(ranks.deliver(Parcels<int>{{next, {step}}}), (Parcels<int>{{previous, {step}}}));
    }
  }
}

TEST(Failure, OnAnyRankAtAnyStepReachesAllAndLeavesThemUsable) {
  const Context context(world());
  const Communicator& ranks = context.ranks();
  for (int culprit = 0; culprit < ranks.size(); ++culprit) {
    for (int failing_step = 0; failing_step < 10; ++failing_step) {
      const auto fail = [&](int step) {
        if (step == failing_step && ranks.rank() == culprit) throw std::logic_error("no more");
      };
      EXPECT_THAT(
          [&] { ranks.together([&] { ranks.together([&] { communicate(context, 10, fail); }); }); },
          ThrowsMessage<std::exception>(
              ranks.rank() == culprit ? "no more" : join_text("no more (on rank ", culprit, ")")));
      ranks.together([&] { communicate(context, 5, [](int) {}); });
    }
  }
}

TEST(Failure, OnSeveralRanksAtOnce) {
  const Context context(world());
  const Communicator& ranks = context.ranks();
  for (int round = 0; round < 10; ++round) {
    const auto fail = [&](int step) {
      require(step != (round + 3 * ranks.rank()) % 10 || ranks.rank() == 2, "no more");
    };
    EXPECT_THAT([&] { ranks.together([&] { communicate(context, 10, fail); }); },
                ThrowsMessage<Error>(HasSubstr("no more")));
    ranks.agree();
  }
}

// It ends the job, so CMake runs it alone.
TEST(Failure, DISABLED_AbortsIfTheOthersAreBlocked) {
  const Communicator ranks = world({std::nullopt, 8, 0.2});
  ranks.together([&] {
    require(ranks.rank() != 1, "no more");
    MPI_Barrier(MPI_COMM_WORLD);
  });
  ADD_FAILURE();
}

TEST(Communicator, RefusesWhatIsNoCommunicator) {
  EXPECT_THAT([] { from_mpi(MPI_COMM_NULL); }, ThrowsMessage<Error>(HasSubstr("MPI_COMM_NULL")));
  EXPECT_THAT([] { world({std::nullopt, 0}); }, ThrowsMessage<Error>(HasSubstr("least_unknowns")));
}

}  // namespace
}  // namespace terrace::test
