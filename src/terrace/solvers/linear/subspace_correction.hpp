#pragma once

// Subspace correction for linear systems (Xu, 1992). Subspace i has an injection I_i, the local
// matrix A_i = I_i^T A I_i and an approximate inverse R_i of it. Each subspace costs a pass over
// the whole space: for many small ones, see block_relaxation.hpp.

#include <functional>
#include <memory>
#include <terrace/kernels/sparse/matrix.hpp>
#include <terrace/solvers/linear/preconditioner.hpp>
#include <vector>

namespace terrace {

/// Makes an approximate inverse of a local matrix.
using LocalSolver = std::function<std::shared_ptr<Preconditioner>(const SparseMatrix& local)>;

struct LinearSubspace {
  SparseMatrix injection;  ///< Its columns span the subspace.
  double damping = 1;      ///< a factor on the local solver
  /// Without one the solve is exact, which allows up to 600 columns and a singular local matrix.
  LocalSolver solver{};
};

/// The injection of some of a matrix's unknowns, in rising order. Each rank gives the global
/// numbers of those that it owns.
SparseMatrix injection_of(const SparseMatrix& a, const std::vector<Index>& indices);

enum class Succession {
  forward,    ///< First to last.
  symmetric,  ///< And back again, as CG and MINRES need.
};

namespace detail {

double checked_damping(double damping);

template <class Visit>
void in_succession(Succession succession, std::size_t count, const Visit& visit) {
  for (std::size_t n = 0; n < count; ++n) visit(n);
  if (succession == Succession::forward) return;
  for (std::size_t n = count; n > 0; --n) visit(n - 1);
}

/// The local problems, which the two orders share.
class LocalProblems : public Preconditioner {
 public:
  LocalProblems(const SparseMatrix& a, const std::vector<LinearSubspace>& subspaces);

  bool strengthen(const Difficulty& difficulty) override;

 protected:
  std::size_t count() const { return problems_.size(); }

  /// z += I R I^T r, for one subspace.
  void correct(std::size_t number, const Vector<double>& r, Vector<double>& z);

 private:
  void set_up(const SparseMatrix& a, const std::vector<LinearSubspace>& subspaces);

  struct Problem {
    SparseMatrix injection, restriction;
    double damping;
    std::shared_ptr<Preconditioner> solver;
    Vector<double> r, z;
  };

  std::vector<Problem> problems_;
};

}  // namespace detail

/// B is the sum of I_i R_i I_i^T.
class ParallelCorrection final : public detail::LocalProblems {
 public:
  using LocalProblems::LocalProblems;

  void apply(const Vector<double>& r, Vector<double>& z) override;
};

/// From z = 0, z += I_i R_i I_i^T (r - A z) for one subspace after another.
class SuccessiveCorrection final : public detail::LocalProblems {
 public:
  SuccessiveCorrection(const SparseMatrix& a, const std::vector<LinearSubspace>& subspaces,
                       Succession succession = Succession::symmetric);

  void apply(const Vector<double>& r, Vector<double>& z) override;

 private:
  SparseMatrix a_;
  Succession succession_;
  Vector<double> residual_;
};

}  // namespace terrace
