#ifdef TERRACE_HAS_HYPRE

#include <ranks/support/spread.hpp>
#include <terrace/hypre/prolongations.hpp>
#include <terrace/hypre/solver.hpp>
#include <terrace/kernels/sparse/apply.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;

class Hypre : public testing::Test {
 protected:
  SparseMatrix matrix(const SparseRows& rows, int variant = 0) const {
    const auto size = static_cast<int>(rows.size());
    return spread(context, to_sparse(alone, rows, size),
                  Ownership(ranks, uneven(ranks, size, variant).size(), variant));
  }

  // For a known solution.
  template <class Solver>
  static Report solve(Solver&& solver, const SparseMatrix& a) {
    const Column expected = random_column(static_cast<int>(a.global_rows()), 1);
    Vector<double> b = zeros_like(a);
    apply(a, to_vector(a.context(), own_part(expected, a.row_ownership())), b);
    Vector<double> x = zeros_like(a);
    Report report = solver.solve(b, x, {1e-11});
    EXPECT_TRUE(report.converged()) << report.reason;
    EXPECT_LT(deviation(collected(x), expected), 1e-8);
    EXPECT_EQ(report.levels.front().unknowns, a.global_rows());
    return report;
  }

  static SparseSolver on_hypres_levels(const SparseMatrix& a) {
    return SparseSolver(a, {}, {{}, {}, {}, hypre_prolongations(a)});
  }

  const Communicator ranks = world();
  const Context context{ranks};
  const Context alone;
};

// hypre coarsens each rank's rows on their own first, which costs a few iterations.
TEST_F(Hypre, SolvesInAboutTheIterationsOfOneRank) {
  const SparseRows rows = diffusion(40);
  const SparseMatrix whole = to_sparse(alone, rows, 1600);
  const int theirs = solve(HypreSolver(whole), whole).iterations();
  for (const int variant : {0, 1}) {
    const SparseMatrix a = matrix(rows, variant);
    const Report own = solve(HypreSolver(a), a);
    EXPECT_LE(own.iterations(), theirs + 3);
    const Report imported = solve(on_hypres_levels(a), a);
    EXPECT_LE(imported.iterations(), own.iterations() + 2);
    EXPECT_GE(imported.levels.size(), 3);
    EXPECT_EQ(imported.levels.at(1).unknowns, own.levels.at(1).unknowns);
  }
}

TEST_F(Hypre, ChoosesItsMethodFromAllRanks) {
  SparseRows rows = diffusion(12);
  rows[143][142] *= 0.5;
  const SparseMatrix a = matrix(rows);
  HypreSolver solver(a);
  EXPECT_THAT(solver.method(), HasSubstr("gmres"));
  solve(solver, a);
}

TEST_F(Hypre, TakesFewerRowsThanRanks) {
  for (const int side : {1, 2}) {
    const SparseMatrix a = matrix(diffusion(side));
    solve(HypreSolver(a), a);
    solve(on_hypres_levels(a), a);
  }
}

TEST_F(Hypre, ABadRowOnOneRankIsRefusedOnAll) {
  SparseRows rows = diffusion(12);
  rows[140][140] = 0;
  EXPECT_THAT(refusal(ranks, [&] { HypreSolver(matrix(rows)); }), HasSubstr("zero in row 140"));
  rows[140][140] = NAN;
  EXPECT_THAT(refusal(ranks, [&] { hypre_prolongations(matrix(rows)); }), HasSubstr("row 140"));
}

}  // namespace
}  // namespace terrace::test

#endif
