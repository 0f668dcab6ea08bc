#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/recurrence.hpp>

namespace terrace {
namespace {

std::unique_ptr<detail::Recurrence> recurrence_of(KrylovMethod method, const Context& context,
                                                  const Layout& layout, int restart) {
  require(restart >= 1, "GMRES needs at least one step between restarts, not ", restart);
  switch (method) {
    case KrylovMethod::cg:
    case KrylovMethod::fcg:
      return detail::cg_recurrence(context, layout, method == KrylovMethod::fcg);
    case KrylovMethod::minres:
      return detail::minres_recurrence(context, layout);
    case KrylovMethod::gmres:
      return detail::gmres_recurrence(context, layout, restart);
  }
  throw Error(join_text("there is no Krylov method number ", static_cast<int>(method)));
}

}  // namespace

KrylovSolver::KrylovSolver(KrylovMethod method, const Context& context, const Layout& layout,
                           int restart)
    : IterativeSolver(recurrence_of(method, context, layout, restart)) {}

}  // namespace terrace
