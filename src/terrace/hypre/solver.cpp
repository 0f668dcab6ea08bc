#include <algorithm>
#include <cmath>
#include <limits>
#include <terrace/hypre/objects.hpp>
#include <terrace/hypre/solver.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <terrace/solvers/progress.hpp>

namespace terrace {
namespace {

using hypre::IjMatrix;
using hypre::IjVector;
using Solver = hypre::Owned<HYPRE_Solver>;

// hypre has the same calls for each Krylov method, under other names.
struct KrylovCalls {
  const char* name;
  Solver (*make)(MPI_Comm);
  decltype(&HYPRE_ParCSRPCGSetPrecond) set_preconditioner;
  decltype(&HYPRE_ParCSRPCGSetTol) set_tolerance;
  decltype(&HYPRE_ParCSRPCGSetMaxIter) set_limit;
  HYPRE_PtrToParSolverFcn setup;
  HYPRE_PtrToParSolverFcn solve;
  decltype(&HYPRE_ParCSRPCGGetNumIterations) get_iterations;
};

Solver make_cg(MPI_Comm ranks) {
  Solver cg = hypre::make(HYPRE_ParCSRPCGDestroy, HYPRE_ParCSRPCGCreate, ranks);
  HYPRE_ParCSRPCGSetTwoNorm(cg.get(), 1);
  return cg;
}

Solver make_gmres(MPI_Comm ranks) {
  Solver gmres = hypre::make(HYPRE_ParCSRGMRESDestroy, HYPRE_ParCSRGMRESCreate, ranks);
  HYPRE_ParCSRGMRESSetKDim(gmres.get(), 30);  // hypre's default of 5 stalls too easily.
  return gmres;
}

constexpr KrylovCalls kCg{"cg",
                          make_cg,
                          HYPRE_ParCSRPCGSetPrecond,
                          HYPRE_ParCSRPCGSetTol,
                          HYPRE_ParCSRPCGSetMaxIter,
                          HYPRE_ParCSRPCGSetup,
                          HYPRE_ParCSRPCGSolve,
                          HYPRE_ParCSRPCGGetNumIterations};
constexpr KrylovCalls kGmres{"gmres",
                             make_gmres,
                             HYPRE_ParCSRGMRESSetPrecond,
                             HYPRE_ParCSRGMRESSetTol,
                             HYPRE_ParCSRGMRESSetMaxIter,
                             HYPRE_ParCSRGMRESSetup,
                             HYPRE_ParCSRGMRESSolve,
                             HYPRE_ParCSRGMRESGetNumIterations};

const KrylovCalls& choose_krylov(hypre::SystemKind kind, std::optional<KrylovMethod> wanted) {
  if (!wanted) return kind.suits_cg ? kCg : kGmres;
  require(wanted == KrylovMethod::cg || wanted == KrylovMethod::gmres,
          "with hypre, the Krylov method must be cg or gmres");
  return wanted == KrylovMethod::cg ? kCg : kGmres;
}

// What AMS reads during its setup and solves.
struct EdgeMesh {
  EdgeMesh(const SparseMatrix& a, const MatrixHints& hints) : gradient(*hints.gradient) {
    const int nodes = hints.gradient->columns();
    require(hints.gradient->context() == a.context(),
            "the matrix and the discrete gradient belong to different Contexts");
    require(hints.gradient->rows() == a.rows(), "the gradient needs a row for each of the ",
            a.rows(), " edges, not ", hints.gradient->rows());
    require(hints.coordinates.has_value(), "a gradient needs the coordinates of its nodes");
    const int dimension = hints.coordinates->layout().components;
    require((dimension == 2 || dimension == 3) &&
                hints.coordinates->component(0).layout() == Layout::flat(nodes),
            "the gradient's ", nodes, " nodes need two or three coordinates each, not ",
            hints.coordinates->layout());
    require(std::isfinite(norm(*hints.coordinates)), "the coordinates hold NaN or infinity");
    for (int axis = 0; axis < dimension; ++axis) {
      axes.emplace_back(a.context(), hints.gradient->halo().ownership())
          .copy_from(hints.coordinates->component(axis));
    }
  }

  IjMatrix gradient;
  std::vector<IjVector> axes;
};

Solver make_ams(const EdgeMesh& mesh, const AlgebraicOptions& options) {
  Solver ams = hypre::make(HYPRE_AMSDestroy, HYPRE_AMSCreate);
  HYPRE_AMSSetTol(ams.get(), 0);
  HYPRE_AMSSetMaxIter(ams.get(), 1);
  HYPRE_AMSSetPrintLevel(ams.get(), 0);
  HYPRE_AMSSetDimension(ams.get(), static_cast<HYPRE_Int>(mesh.axes.size()));
  HYPRE_AMSSetDiscreteGradient(ams.get(), mesh.gradient.get());
  HYPRE_AMSSetCoordinateVectors(ams.get(), mesh.axes[0].get(), mesh.axes[1].get(),
                                mesh.axes.size() > 2 ? mesh.axes[2].get() : nullptr);
  constexpr int kHmis = 10;
  constexpr int kSymmetricGaussSeidel = 8;  // The default is not symmetric, which CG needs.
  constexpr int kExtendedInterpolation = 6;
  constexpr int kEntriesPerRow = 4;
  for (const auto set : {HYPRE_AMSSetAlphaAMGOptions, HYPRE_AMSSetBetaAMGOptions}) {
    set(ams.get(), kHmis, options.aggressive_levels.value_or(1), kSymmetricGaussSeidel,
        options.strength.value_or(0.25), kExtendedInterpolation, kEntriesPerRow);
  }
  return ams;
}

}  // namespace

class HypreSolver::Implementation {
 public:
  Implementation(const SparseMatrix& a, const SparseOptions& options, const MatrixHints& hints)
      : a_(a),
        kind_(hypre::checked_kind(a)),
        krylov_(choose_krylov(kind_, options.krylov)),
        matrix_(a, kind_.orientation),
        rhs_(a.context(), a.row_ownership()),
        correction_(a.context(), a.row_ownership()),
        work_(zeros_like(a)),
        mesh_(hints.gradient ? std::make_optional<EdgeMesh>(a, hints) : std::nullopt),
        preconditioner_(mesh_ ? make_ams(*mesh_, options.levels)
                              : hypre::make_boomeramg(a, options.levels)),
        solver_(krylov_.make(hypre::communicator_of(a.context()))) {
    krylov_.set_preconditioner(solver_.get(), mesh_ ? HYPRE_AMSSolve : HYPRE_BoomerAMGSolve,
                               mesh_ ? HYPRE_AMSSetup : HYPRE_BoomerAMGSetup,
                               preconditioner_.get());
    hypre::call_together(a.context(), "its setup", [&] {
      krylov_.setup(solver_.get(), matrix_.get(), rhs_.get(), correction_.get());
    });
    setup_seconds_ = since_start_.seconds();
  }

  const Communicator& ranks() const { return a_.context().ranks(); }

  Report solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping) {
    require_alike("HypreSolver::solve", a_, b, x);
    require_distinct("HypreSolver::solve", b, x);

    // Progress counts calls to hypre, each of which takes many iterations.
    std::vector<int> iterations{0};
    Stopping rules = stopping;
    if (stopping.monitor) {
      rules.monitor = [&](Iterate iterate) {
        iterate.iteration = iterations.back();
        return stopping.monitor(iterate);
      };
    }
    Progress progress(x.context(), rules, "residual", levels(), kKrylovIterations);
    const double reference = norm(b);
    progress.set_reference(reference);
    if (reference == 0) fill(x, 0);

    // hypre's CG stops on a recurrence, so the true residual may need a second call.
    double before = std::numeric_limits<double>::infinity();
    for (double now = residual_norm(b, x); progress.record(now); now = residual_norm(b, x)) {
      const int left = progress.iteration_limit() - iterations.back();
      if (left <= 0) {
        progress.stop(Status::max_iterations, join_text("the limit of ", progress.iteration_limit(),
                                                        " iterations was reached"));
        break;
      }
      if (now > 0.5 * before) {
        // On an inconsistent system x grows until its rounding explains any residual.
        if (now < 1e-3 * reference && now <= rounding_error(a_, x)) {
          progress.stop_at_rounding_limit();
        } else {
          progress.stop(Status::stalled,
                        "hypre stopped making progress: the matrix may be indefinite or singular");
        }
        break;
      }
      const double reduction = std::clamp(progress.tolerance() / now, 1e-15, 0.25);
      iterations.push_back(iterations.back() + correct(now, reduction, left, x));
      before = now;
    }

    Report report = progress.finish(setup_seconds_);
    for (std::size_t n = 0; n < iterations.size(); ++n) report.history[n].iteration = iterations[n];
    for (LevelReport& level : report.levels) level.visits = iterations.back();
    return report;
  }

  std::string method() const {
    return join_text(krylov_.name, ", hypre's ", mesh_ ? "AMS" : "BoomerAMG");
  }

 private:
  std::vector<LevelReport> levels() const {
    std::vector levels{describe_level("matrix", a_.context(), a_.layout())};
    if (mesh_) return levels;
    const std::vector<Index> sizes = hypre::own_level_sizes(preconditioner_.get());
    for (std::size_t n = 1; n < sizes.size(); ++n) {
      levels.push_back(describe_level("coarse points", a_.context(), Layout::flat(sizes[n])));
    }
    return levels;
  }

  // Leaves the residual in work_.
  double residual_norm(const Vector<double>& b, const Vector<double>& x) {
    return norm_from_square(work_, residual(a_, b, x, 1.0, work_));
  }

  // Solves for the residual in work_, scaled to norm 1. Returns the number of iterations.
  int correct(double residual_norm, double reduction, int limit, Vector<double>& x) {
    scale(kind_.orientation / residual_norm, work_, work_);
    rhs_.copy_from(work_);
    HYPRE_ParVectorSetConstantValues(correction_.get(), 0);
    krylov_.set_tolerance(solver_.get(), reduction);
    krylov_.set_limit(solver_.get(), limit);
    ranks().agree();
    krylov_.solve(solver_.get(), matrix_.get(), rhs_.get(), correction_.get());
    HYPRE_Int iterations = 0;
    krylov_.get_iterations(solver_.get(), &iterations);
    // A breakdown shows in the true residual.
    HYPRE_ClearAllErrors();
    correction_.copy_to(work_);
    add(residual_norm, work_, 1.0, x, x);
    return static_cast<int>(iterations);
  }

  Stopwatch since_start_;
  SparseMatrix a_;
  hypre::SystemKind kind_;
  const KrylovCalls& krylov_;
  IjMatrix matrix_;
  IjVector rhs_, correction_;
  Vector<double> work_;
  std::optional<EdgeMesh> mesh_;
  Solver preconditioner_, solver_;
  double setup_seconds_ = 0;
};

HypreSolver::HypreSolver(const SparseMatrix& a, const SparseOptions& options,
                         const MatrixHints& hints) {
  a.context().ranks().together([&] {
    validate(options);
    require(!hints.prolongations, "hypre makes its own levels, and cannot take prolongations");
    start_hypre();  // Starting MPI is no part of the setup's time.
    implementation_ = std::make_unique<Implementation>(a, options, hints);
  });
}

HypreSolver::HypreSolver(HypreSolver&&) noexcept = default;
HypreSolver& HypreSolver::operator=(HypreSolver&&) noexcept = default;
HypreSolver::~HypreSolver() = default;

Report HypreSolver::solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping) {
  return implementation_->ranks().together([&] { return implementation_->solve(b, x, stopping); });
}

std::string HypreSolver::method() const { return implementation_->method(); }

}  // namespace terrace
