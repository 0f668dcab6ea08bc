#include <cmath>
#include <numeric>
#include <terrace/hierarchy/index_transfer.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/dense_inverse.hpp>
#include <terrace/kernels/sparse/ghost_rows.hpp>
#include <terrace/kernels/sparse/prolongation.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/solvers/linear/subspace_correction.hpp>

namespace terrace {
namespace {

class ExactSolver final : public Preconditioner {
 public:
  ExactSolver(const SparseMatrix& local, const Vector<double>& magnitudes)
      : inverse_(local, magnitudes) {}

  void apply(const Vector<double>& r, Vector<double>& z) override { inverse_.solve(1, r, z); }

 private:
  DenseInverse inverse_;
};

}  // namespace

SparseMatrix injection_of(const SparseMatrix& a, const std::vector<Index>& indices) {
  const Communicator& ranks = a.context().ranks();
  return ranks.together([&] {
    require(ranks.any(!indices.empty()), "the subspace has no indices");
    const Ownership& rows = a.row_ownership();
    const std::vector<Index> sorted =
        sorted_index_set(indices, rows.first(), rows.first() + rows.size(), "the subspace");
    std::vector<Offset> offsets(sorted.size() + 1);
    std::iota(offsets.begin(), offsets.end(), 0);
    return transposed(SparseMatrix::from_global_host(a.context(), a.rows(), offsets, sorted,
                                                     std::vector<double>(sorted.size(), 1),
                                                     rows.base()));
  });
}

namespace detail {

double checked_damping(double damping) {
  require(damping > 0 && std::isfinite(damping), "a damping must be positive, not ", damping);
  return damping;
}

LocalProblems::LocalProblems(const SparseMatrix& a, const std::vector<LinearSubspace>& subspaces) {
  a.context().ranks().together([&] { set_up(a, subspaces); });
}

void LocalProblems::set_up(const SparseMatrix& a, const std::vector<LinearSubspace>& subspaces) {
  require_square(a);
  const auto count = static_cast<double>(subspaces.size());
  require(a.context().ranks().maximum(count) == count,
          "all ranks must list the same number of subspaces, though their parts may be empty");
  require(count > 0, "there must be at least one subspace");
  const SparseMatrix sorted = sorted_and_merged(a);
  const Vector<double> whole_diagonal = diagonal(a);
  for (const LinearSubspace& subspace : subspaces) {
    const std::size_t number = problems_.size();
    const SparseMatrix injection = sorted_and_merged(subspace.injection);
    const Index dimensions = injection.global_columns();
    require(injection.rows() == a.rows() && dimensions > 0, "the injection of subspace ", number,
            " is ", injection.rows(), " x ", dimensions, ", but needs ", a.rows(),
            " rows and at least one column");
    require(injection.context() == a.context(), "subspace ", number,
            " belongs to another Context than the matrix");
    require(subspace.solver || dimensions <= DenseInverse::kMaxRows, "subspace ", number, " has ",
            dimensions, " dimensions; above ", DenseInverse::kMaxRows, " it needs a local solver");
    const SparseMatrix restriction = transposed(injection);
    // SparseGalerkin would round the injection to float.
    const SparseMatrix local = product(restriction, product(sorted, injection));
    const std::shared_ptr<Preconditioner> solver =
        subspace.solver ? subspace.solver(local)
                        : std::make_shared<ExactSolver>(
                              local, restrict_diagonal(Prolongation(injection), whole_diagonal));
    require(solver != nullptr, "the local solver of subspace ", number, " is null");
    problems_.push_back({injection, restriction, checked_damping(subspace.damping), solver,
                         zeros_like(local), zeros_like(local)});
  }
}

bool LocalProblems::strengthen(const Difficulty& difficulty) {
  bool has_changed = false;
  for (Problem& problem : problems_) has_changed |= problem.solver->strengthen(difficulty);
  return has_changed;
}

void LocalProblems::correct(std::size_t number, const Vector<double>& r, Vector<double>& z) {
  Problem& problem = problems_[number];
  terrace::apply(problem.restriction, r, problem.r);
  problem.solver->apply(problem.r, problem.z);
  if (problem.damping != 1) scale(problem.damping, problem.z, problem.z);
  apply_and_add(problem.injection, problem.z, z);
}

}  // namespace detail

void ParallelCorrection::apply(const Vector<double>& r, Vector<double>& z) {
  require_distinct("subspace correction", r, z);
  fill(z, 0);
  for (std::size_t n = 0; n < count(); ++n) correct(n, r, z);
}

SuccessiveCorrection::SuccessiveCorrection(const SparseMatrix& a,
                                           const std::vector<LinearSubspace>& subspaces,
                                           Succession succession)
    : LocalProblems(a, subspaces), a_(a), succession_(succession), residual_(zeros_like(a)) {}

void SuccessiveCorrection::apply(const Vector<double>& r, Vector<double>& z) {
  require_distinct("subspace correction", r, z);
  fill(z, 0);
  bool is_first = true;
  detail::in_succession(succession_, count(), [&](std::size_t n) {
    if (!is_first) residual(a_, r, z, 1, residual_);
    correct(n, is_first ? r : residual_, z);
    is_first = false;
  });
}

}  // namespace terrace
