// A program of its own, because MPI starts only once in a process.

#include <HYPRE_utilities.h>
#include <gmock/gmock.h>
#include <mpi.h>

#include <terrace/hypre/prolongations.hpp>
#include <terrace/hypre/solver.hpp>

#include "hypre/systems.hpp"

namespace terrace::test {
namespace {

TEST(HypreInAnApplication, RefusesMoreEntriesThanHypreCanCount) {
  if (sizeof(HYPRE_Int) > sizeof(int)) GTEST_SKIP() << "this hypre counts in 64 bits";
  // The count is checked before any entry is read, so the Views need no memory behind them.
  const Context context;
  const SparseMatrix small = five_point(1).on(context);
  constexpr std::size_t kEntries = std::size_t{1} << 31;
  const SparseMatrix large(SparseMatrix::Unchecked{}, context, 1, small.offsets(),
                           SparseMatrix::Indices(small.indices().data(), kEntries),
                           SparseMatrix::Values(small.values().data(), kEntries));
  EXPECT_THAT([&] { hypre_prolongations(large); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("2147483648")));
}

TEST(HypreInAnApplication, LeavesMpiToTheApplicationThatStartedIt) {
  MPI_Init(nullptr, nullptr);
  HYPRE_Init();
  const Context context;
  const SparseMatrix a = five_point(12).on(context);
  Vector<double> x = zeros_like(a);
  EXPECT_TRUE(HypreSolver(a).solve(to_vector(context, random_numbers(a.rows())), x).converged());
  EXPECT_EQ(HYPRE_GetError(), 0);
  HYPRE_Finalize();
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);

  EXPECT_THAT([&] { HypreSolver{a}; },
              testing::ThrowsMessage<Error>(testing::HasSubstr("finalized")));
}

}  // namespace
}  // namespace terrace::test
