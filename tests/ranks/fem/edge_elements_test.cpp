#include <ranks/support/spread.hpp>
#include <support/edge_elements.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/upload.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>

#ifdef TERRACE_HAS_HYPRE
#include <terrace/hypre/solver.hpp>
#endif

namespace terrace::test {
namespace {

using testing::HasSubstr;

// The nodes are dealt out with no regard to their edges.
EdgeSystem dealt_out(const Context& context, const EdgeSystem& whole) {
  const Ownership edges = uneven(context.ranks(), whole.a.rows());
  const Ownership nodes = uneven(context.ranks(), whole.gradient.columns(), 1);
  return {spread(context, whole.a, edges), spread(context, whole.gradient, edges, nodes),
          spread(context, whole.coordinates, nodes)};
}

MatrixHints hints_of(const EdgeSystem& system) { return {{}, system.coordinates, system.gradient}; }

// For a random solution, so that the system is consistent. Returns the iterations.
template <class Solver>
int solve(Solver&& solver, const SparseMatrix& a, const SparseMatrix& whole) {
  Vector<double> b = zeros_like(whole);
  apply(whole, to_vector(whole.context(), random_column(whole.rows(), 4)), b);
  Vector<double> x = zeros_like(a);
  const Report report = solver.solve(spread(a.context(), b, a.row_ownership()), x);
  EXPECT_TRUE(report.converged()) << report.reason;
  Vector<double> product = zeros_like(whole);
  apply(whole, to_vector(whole.context(), collected(x)), product);
  EXPECT_LT(length(to_column(product) - to_column(b)), 1.01e-8 * norm(b));
  return report.iterations();
}

TEST(EdgeElements, HiptmairXuTakesTheIterationsOfOneRank) {
  const Context context(world());
  const Coefficient half = [](const Position& at) { return at[0] < 0.5 ? 0.0 : 1.0; };
  const std::vector<EdgeProblem> problems{{2, 24},
                                          {3, 7, Walls::removed},
                                          {3, 6, Walls::natural},
                                          {3, 6, Walls::eliminated, constant(1), half},
                                          {2, 1}};
  for (const EdgeProblem& problem : problems) {
    const EdgeSystem whole = assemble(Context(), problem);
    const EdgeSystem own = dealt_out(context, whole);
    SparseSolver solver(own.a, {}, hints_of(own));
    EXPECT_THAT(solve(solver, own.a, whole.a),
                IsCloseToCount(solve(SparseSolver(whole.a, {}, hints_of(whole)), whole.a, whole.a)))
        << problem.dimension << " dimensions, " << problem.cells << " cells";
    EXPECT_EQ(solver.method(), "cg, Hiptmair-Xu");
  }
}

TEST(EdgeElements, HiptmairXuTakesNewValuesOnEachTraversal) {
  const EdgeSystem first = assemble(Context(), {2, 12});
  const EdgeSystem second = assemble(Context(), {2, 12, Walls::natural, constant(3), constant(50)});
  const int expected = solve(SparseSolver(second.a, {}, hints_of(second)), second.a, second.a);
  for (const Context& alone : all_contexts()) {
    const Context context(world(), alone.space(), alone.traversal());
    const EdgeSystem own = dealt_out(context, first);
    SparseSolver solver(own.a, {}, hints_of(own));
    const SparseMatrix next = dealt_out(context, second).a;
    solver.update(next);
    EXPECT_LE(solve(solver, next, second.a), expected + 3);
  }
}

TEST(EdgeElements, ABadRowOfTheGradientIsNamedOnAllRanks) {
  const Context context(world());
  EdgeSystem whole = assemble(Context(), {2, 4});
  Column values = download(context, whole.gradient.values());
  values.back() = 2;
  whole.gradient = whole.gradient.with_values(upload(context, "values", values));
  const EdgeSystem own = dealt_out(context, whole);
  EXPECT_THAT(refusal(context.ranks(), [&] { SparseSolver(own.a, {}, hints_of(own)); }),
              HasSubstr(join_text("row ", whole.a.rows() - 1, " of the discrete gradient")));
}

#ifdef TERRACE_HAS_HYPRE
TEST(EdgeElements, HypresAmsSolves) {
  const EdgeSystem whole = assemble(Context(), {3, 6});
  const EdgeSystem own = dealt_out(Context(world()), whole);
  EXPECT_LT(solve(HypreSolver(own.a, {}, hints_of(own)), own.a, whole.a), 30);
}
#endif

}  // namespace
}  // namespace terrace::test
