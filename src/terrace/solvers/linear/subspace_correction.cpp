#include <cmath>
#include <numeric>
#include <terrace/hierarchy/index_transfer.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/dense_inverse.hpp>
#include <terrace/kernels/sparse/library_kernels.hpp>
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

SparseMatrix product(const SparseMatrix& a, const SparseMatrix& b) {
  return sorted_and_merged(detail::LibraryProduct(a, b).result());
}

}  // namespace

SparseMatrix injection_of(const SparseMatrix& a, const std::vector<Index>& indices) {
  const std::vector<Index> sorted = sorted_index_set(indices, a.rows(), "the subspace");
  std::vector<Offset> offsets(sorted.size() + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  return transposed(SparseMatrix::from_host(a.context(), a.rows(), offsets,
                                            {sorted.begin(), sorted.end()},
                                            std::vector<double>(sorted.size(), 1)));
}

namespace detail {

double checked_damping(double damping) {
  require(damping > 0 && std::isfinite(damping), "a damping must be positive, not ", damping);
  return damping;
}

LocalProblems::LocalProblems(const SparseMatrix& a, const std::vector<LinearSubspace>& subspaces) {
  require_square(a);
  require(!subspaces.empty(), "there must be at least one subspace");
  const SparseMatrix sorted = sorted_and_merged(a);
  const Vector<double> whole_diagonal = diagonal(a);
  for (const LinearSubspace& subspace : subspaces) {
    const std::size_t number = problems_.size();
    const SparseMatrix injection = sorted_and_merged(subspace.injection);
    require(injection.rows() == a.rows() && injection.columns() > 0, "the injection of subspace ",
            number, " is ", injection.rows(), " x ", injection.columns(), ", but needs ", a.rows(),
            " rows and at least one column");
    require(injection.context() == a.context(), "subspace ", number,
            " belongs to another Context than the matrix");
    require(subspace.solver || injection.columns() <= DenseInverse::kMaxRows, "subspace ", number,
            " has ", injection.columns(), " dimensions; above ", DenseInverse::kMaxRows,
            " it needs a local solver");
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
