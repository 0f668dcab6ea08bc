#include <functional>
#include <terrace/kernels/sparse/scaling.hpp>
#include <terrace/solvers/linear/algebraic_preconditioner.hpp>
#include <terrace/solvers/linear/diagonal_preconditioner.hpp>
#include <terrace/solvers/linear/gathered_preconditioner.hpp>
#include <terrace/solvers/linear/hiptmair_xu.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>
#include <terrace/solvers/linear/sparse_solver.hpp>
#include <terrace/solvers/same_options.hpp>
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
  const bool may_be_definite = has_diagonal && !found.has_both_signs();
  if (chosen) {
    const bool needs_symmetry = *chosen != KrylovMethod::gmres;
    require(is_symmetric || !needs_symmetry,
            "the matrix is not symmetric, which cg, fcg and minres need; use gmres");
    return {{*chosen, *chosen == KrylovMethod::gmres ? has_diagonal : may_be_definite}};
  }
  std::vector<Attempt> attempts;
  if (is_symmetric && may_be_definite) attempts.push_back({KrylovMethod::cg, true});
  if (has_diagonal) attempts.push_back({KrylovMethod::gmres, true});
  attempts.push_back({is_symmetric ? KrylovMethod::minres : KrylovMethod::gmres, false});
  return attempts;
}

KrylovSolver solver_for(const Attempt& attempt, const SparseMatrix& a) {
  if (attempt.uses_levels) return {attempt.krylov, a.context(), a.layout()};
  // Without levels GMRES lives on a long memory, which a small system can afford.
  constexpr Index kAffordableEntries = 2'000'000;
  const Index rows = std::max<Index>(1, a.global_rows());
  const int restart = std::max(40, static_cast<int>(std::min(rows, kAffordableEntries / rows)));
  return {attempt.krylov, a.context(), a.layout(), restart};
}

std::string describe(const Attempt& attempt, const std::string& levels) {
  SparseOptions options{attempt.krylov};
  return option_fields(options).front().value + ", " +
         (attempt.uses_levels ? levels : "diagonal scaling");
}

std::string kinds_of(const MatrixHints& hints) {
  const auto components = [](const auto& vector) {
    return vector ? vector->layout().components : 0;
  };
  return join_text(components(hints.near_null_space), ' ', components(hints.coordinates), ' ',
                   hints.gradient.has_value(),
                   hints.prolongations ? hints.prolongations->size() + 1 : 0);
}

}  // namespace

class SparseSolver::Implementation {
 public:
  Implementation(const SparseMatrix& a, const SparseOptions& options, MatrixHints hints)
      : options_(options), hints_(std::move(hints)), a_(a) {
    validate(options);
    require_same_options(ranks(), options);
    require_same_on_ranks(ranks(), "kinds of hints", [&] { return kinds_of(hints_); });
    if (hints_.gradient) {
      require(hints_.coordinates.has_value(), "a discrete gradient needs the nodes' coordinates");
      require(!hints_.near_null_space && !hints_.prolongations,
              "a discrete gradient goes with neither a near-null space nor prolongations");
    }
    if (!hints_.prolongations && GatheredPreconditioner::suits(a)) {
      gathered_.emplace(a);
      hints_ = GatheredPreconditioner::gather(hints_);
    }
    prepare(a_, UpdateDepth::all_levels);
  }

  void update(const SparseMatrix& a, UpdateDepth depth) {
    CleanMatrix next(a);
    next.require_pattern_of(a_.matrix);
    prepare(std::move(next), depth);
  }

  Report solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping) {
    require_alike("solve", a_.matrix, b, x);
    require_distinct("solve", b, x);

    Progress progress(x.context(), stopping, "residual",
                      multigrid_ ? level_reports(multigrid_->hierarchy()) : lone_level(),
                      kKrylovIterations);
    if (multigrid_) multigrid_->report_to(&progress);
    // The rest then see a symmetric matrix, and one whose diagonal has one sign.
    if (lone_diagonal_) solve_lone_rows(*lone_diagonal_, b, x);
    const MatrixOperator a(a_.matrix);
    for (const Attempt& attempt : attempts_) {
      const bool is_first = &attempt == &attempts_.front();
      last_attempt_ = attempt;
      std::optional<KrylovSolver> other;
      KrylovSolver& solver = is_first ? *krylov_ : other.emplace(solver_for(attempt, a_.matrix));
      // Unlike CG, restarted GMRES does not speed up after a slow start.
      const bool may_give_up =
          attempt.krylov == KrylovMethod::gmres && &attempt != &attempts_.back();
      if (!solver.iterate(a, preconditioner(attempt), b, x, progress, may_give_up)) break;
    }
    b.context().fence();
    Report report = progress.finish(setup_seconds);
    if (multigrid_ && !multigrid_->is_reporting())
      report.levels = level_reports(multigrid_->hierarchy());
    if (multigrid_) multigrid_->report_to(nullptr);
    return report;
  }

  std::string method() const { return describe(last_attempt_, levels_method()); }

  const Communicator& ranks() const { return a_.matrix.context().ranks(); }

  double setup_seconds = 0;

 private:
  // If this throws, solves still see the earlier matrix.
  void prepare(CleanMatrix a, UpdateDepth depth) {
    std::vector<Attempt> attempts = plan_attempts(a, options_.krylov);
    const CleanMatrix finest = gathered_ ? GatheredPreconditioner::gather(a) : a;
    if (hiptmair_xu_) {
      hiptmair_xu_->update(finest);
    } else if (hints_.gradient) {
      hiptmair_xu_.emplace(finest, *hints_.gradient, *hints_.coordinates, options_);
    } else if (multigrid_) {
      multigrid_->update(finest, depth);
    } else if (attempts.front().uses_levels) {
      multigrid_.emplace(finest, options_, hints_);
      hints_ = {};
    }
    std::optional<Vector<double>> lone;
    if (a.survey.lone_diagonals > 0) lone = lone_diagonal(a.matrix);
    if (attempts_.empty() || attempts_.front().krylov != attempts.front().krylov ||
        attempts_.front().uses_levels != attempts.front().uses_levels) {
      krylov_ = solver_for(attempts.front(), a.matrix);
    }
    a_ = std::move(a);
    attempts_ = std::move(attempts);
    last_attempt_ = attempts_.front();
    lone_diagonal_ = lone;
    diagonal_.reset();
    preconditioner(last_attempt_);
    a_.matrix.context().fence();
  }

  Preconditioner& preconditioner(const Attempt& attempt) {
    if (attempt.uses_levels) {
      Preconditioner& levels =
          hiptmair_xu_ ? static_cast<Preconditioner&>(*hiptmair_xu_) : *multigrid_;
      if (!gathered_) return levels;
      gathered_->use(levels);
      return *gathered_;
    }
    if (!diagonal_) diagonal_.emplace(equilibrating_diagonal(a_.matrix));
    return *diagonal_;
  }

  std::vector<LevelReport> lone_level() const {
    LevelReport level = describe_level("matrix", a_.matrix.context(), a_.matrix.layout());
    level.entries = a_.matrix.global_entries();
    return {level};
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
  std::optional<GatheredPreconditioner> gathered_;
  std::optional<DiagonalPreconditioner> diagonal_;
  std::optional<KrylovSolver> krylov_;
};

SparseSolver::SparseSolver(const SparseMatrix& a, const SparseOptions& options,
                           const MatrixHints& hints) {
  const Stopwatch watch;
  const ProfileRegion region("terrace::setup");
  a.context().ranks().together(
      [&] { implementation_ = std::make_unique<Implementation>(a, options, hints); });
  implementation_->setup_seconds = watch.seconds();
}

SparseSolver::SparseSolver(SparseSolver&&) noexcept = default;
SparseSolver& SparseSolver::operator=(SparseSolver&&) noexcept = default;
SparseSolver::~SparseSolver() = default;

void SparseSolver::update(const SparseMatrix& a, UpdateDepth depth) {
  const Stopwatch watch;
  const ProfileRegion region("terrace::setup");
  const Communicator ranks = implementation_->ranks();
  ranks.together([&] { implementation_->update(a, depth); });
  implementation_->setup_seconds = watch.seconds();
}

Report SparseSolver::solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping) {
  const ProfileRegion region("terrace::solve");
  return implementation_->ranks().together([&] { return implementation_->solve(b, x, stopping); });
}

std::string SparseSolver::method() const { return implementation_->method(); }

}  // namespace terrace
