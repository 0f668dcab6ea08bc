#include <terrace/solvers/linear/algebraic_preconditioner.hpp>
#include <terrace/solvers/linear/diagonal_preconditioner.hpp>
#include <terrace/solvers/linear/hiptmair_xu.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>
#include <utility>

namespace terrace {
namespace {

struct Attempt {
  KrylovMethod krylov;
  bool uses_levels;
};

// The first is the default, and each of the others takes over if the one before breaks down.
std::vector<Attempt> plan_attempts(const CleanMatrix& a, std::optional<KrylovMethod> chosen) {
  const MatrixSurvey& found = a.survey;
  const bool is_symmetric = a.is_symmetric;
  const bool has_diagonal = found.zero_diagonals == 0;
  const bool may_be_definite =
      has_diagonal && (found.positive_diagonals == 0 || found.negative_diagonals == 0);
  if (chosen) {
    const bool needs_symmetry = *chosen == KrylovMethod::cg || *chosen == KrylovMethod::minres;
    require(is_symmetric || !needs_symmetry,
            "the matrix is not symmetric, which cg and minres need; use gmres");
    return {{*chosen, *chosen == KrylovMethod::gmres ? has_diagonal : may_be_definite}};
  }
  if (!is_symmetric && has_diagonal)
    return {{KrylovMethod::gmres, true}, {KrylovMethod::gmres, false}};
  if (!is_symmetric) return {{KrylovMethod::gmres, false}};
  if (!may_be_definite) return {{KrylovMethod::minres, false}};
  return {{KrylovMethod::cg, true}, {KrylovMethod::gmres, true}, {KrylovMethod::minres, false}};
}

std::string describe(const Attempt& attempt, const std::string& levels) {
  SparseOptions options{attempt.krylov};
  return option_fields(options).front().value + ", " +
         (attempt.uses_levels ? levels : "diagonal scaling");
}

}  // namespace

class SparseSolver::Implementation {
 public:
  Implementation(const SparseMatrix& a, const SparseOptions& options, MatrixHints hints)
      : options_(options), hints_(std::move(hints)), a_(a) {
    validate(options);
    if (hints_.gradient) {
      require(hints_.coordinates.has_value(), "a discrete gradient needs the nodes' coordinates");
      require(!hints_.near_null_space && !hints_.prolongations,
              "a discrete gradient goes with neither a near-null space nor prolongations");
    }
    prepare();
  }

  void update(const SparseMatrix& a, UpdateDepth depth) {
    CleanMatrix next(a);
    next.require_pattern_of(a_.matrix);
    plan_attempts(next, options_.krylov);  // It may refuse, and nothing has changed yet.
    a_ = std::move(next);
    prepare(depth);
  }

  Report solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping) {
    require_alike("solve", a_.matrix, b, x);
    std::vector<LevelReport> levels{{"matrix", b.size()}};
    levels[0].entries = a_.matrix.entries();
    Progress progress(stopping, "residual",
                      multigrid_ ? level_reports(multigrid_->hierarchy()) : levels,
                      kKrylovIterations);
    if (multigrid_) multigrid_->report_to(&progress);
    // The rest then see a symmetric matrix, and one whose diagonal has one sign.
    if (lone_diagonal_) solve_lone_rows(*lone_diagonal_, b, x);
    const MatrixOperator a(a_.matrix);
    for (const Attempt& attempt : attempts_) {
      const bool is_first = &attempt == &attempts_.front();
      last_attempt_ = attempt;
      const std::optional<Failure> failure =
          is_first ? krylov_->iterate(a, preconditioner(attempt), b, x, progress)
                   : KrylovSolver(attempt.krylov, b.context(), b.layout())
                         .iterate(a, preconditioner(attempt), b, x, progress);
      if (!failure) break;
    }
    b.context().fence();
    return progress.finish(setup_seconds);
  }

  std::string method() const { return describe(last_attempt_, levels_method()); }

  double setup_seconds = 0;

 private:
  void prepare(UpdateDepth depth = UpdateDepth::all_levels) {
    const SparseMatrix& a = a_.matrix;
    lone_diagonal_.reset();
    diagonal_.reset();
    if (a_.survey.lone_diagonals > 0) lone_diagonal_ = lone_diagonal(a);
    const auto earlier = std::exchange(attempts_, plan_attempts(a_, options_.krylov));
    last_attempt_ = attempts_.front();
    if (hiptmair_xu_) {
      hiptmair_xu_->update(a_);
    } else if (hints_.gradient) {
      hiptmair_xu_.emplace(a_, *hints_.gradient, *hints_.coordinates, options_);
    } else if (multigrid_) {
      multigrid_->update(a_, depth);
    } else if (attempts_.front().uses_levels) {
      multigrid_.emplace(a_, options_, hints_);
      hints_ = {};
    }
    preconditioner(attempts_.front());
    if (earlier.empty() || earlier.front().krylov != attempts_.front().krylov) {
      krylov_.emplace(attempts_.front().krylov, a.context(), a.layout());
    }
    a.context().fence();
  }

  Preconditioner& preconditioner(const Attempt& attempt) {
    if (attempt.uses_levels && hiptmair_xu_) return *hiptmair_xu_;
    if (attempt.uses_levels) return *multigrid_;
    if (!diagonal_) diagonal_.emplace(equilibrating_diagonal(a_.matrix));
    return *diagonal_;
  }

  std::string levels_method() const {
    if (hiptmair_xu_) return "Hiptmair-Xu";
    return multigrid_ ? multigrid_->hierarchy().method() : "";
  }

  SparseOptions options_;
  MatrixHints hints_;
  CleanMatrix a_;
  std::optional<Vector<double>> lone_diagonal_;
  std::vector<Attempt> attempts_;
  Attempt last_attempt_{};
  std::optional<AlgebraicPreconditioner> multigrid_;
  std::optional<HiptmairXu> hiptmair_xu_;
  std::optional<DiagonalPreconditioner> diagonal_;
  std::optional<KrylovSolver> krylov_;
};

SparseSolver::SparseSolver(const SparseMatrix& a, const SparseOptions& options,
                           const MatrixHints& hints) {
  const Stopwatch watch;
  implementation_ = std::make_unique<Implementation>(a, options, hints);
  implementation_->setup_seconds = watch.seconds();
}

SparseSolver::SparseSolver(SparseSolver&&) noexcept = default;
SparseSolver& SparseSolver::operator=(SparseSolver&&) noexcept = default;
SparseSolver::~SparseSolver() = default;

void SparseSolver::update(const SparseMatrix& a, UpdateDepth depth) {
  const Stopwatch watch;
  implementation_->update(a, depth);
  implementation_->setup_seconds = watch.seconds();
}

Report SparseSolver::solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping) {
  return implementation_->solve(b, x, stopping);
}

std::string SparseSolver::method() const { return implementation_->method(); }

}  // namespace terrace
