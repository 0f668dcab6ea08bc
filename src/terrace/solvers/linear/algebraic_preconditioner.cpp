#include <cmath>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/solvers/linear/algebraic_preconditioner.hpp>
#include <terrace/solvers/linear/krylov.hpp>
#include <terrace/solvers/linear/matrix_operator.hpp>
#include <utility>

namespace terrace {
namespace {

// With one sign on the diagonal, the symmetric part of a saddle-point matrix is definite.
RowDivisor usual_divisor(const CleanMatrix& a) {
  return a.survey.has_both_signs() ? RowDivisor::diagonal_sign : RowDivisor::none;
}

bool suits_cg(const CleanMatrix& a) { return a.is_symmetric && !a.survey.has_both_signs(); }

// The digits that a few iterations gain on a system with a random solution.
double digits_gained(const CleanMatrix& a, Preconditioner& cycle) {
  const MatrixOperator matrix(a.matrix);
  Vector<double> x = zeros_like(a.matrix);
  Vector<double> b = zeros_like(a.matrix);
  fill_signs(x, 1);
  matrix.apply(x, b);
  fill(x, 0);
  if (a.survey.lone_diagonals > 0) solve_lone_rows(lone_diagonal(a.matrix), b, x);
  KrylovSolver solver(suits_cg(a) ? KrylovMethod::cg : KrylovMethod::gmres, b.context(),
                      b.layout());
  const Report report = solver.solve(matrix, cycle, b, x, {1e-13, 0, 24});
  // The first ones only remove what any smoother would.
  const int settled = std::min(4, report.iterations() / 4);
  const double digits = std::log10(report.history[settled].relative_norm / report.relative_norm());
  return report.converged() ? std::max(digits, 13.0) : std::max(0.0, digits);
}

}  // namespace

AlgebraicPreconditioner::AlgebraicPreconditioner(const CleanMatrix& a, const SparseOptions& options,
                                                 MatrixHints hints)
    : a_(a), options_(options), hints_(std::move(hints)) {
  a.matrix.context().ranks().together([&] {
    validate(options);
    choose_levels();
  });
  // Given levels are never chosen again, so only the fact is kept.
  if (hints_.prolongations) hints_.prolongations->clear();
}

void AlgebraicPreconditioner::choose_levels() {
  cycle_ = std::make_unique<AlgebraicCycle>(a_, options_, hints_, usual_divisor(a_));
  is_updated_ = false;
  has_alternatives_ = !options_.levels.coarsening && !options_.levels.aggressive_levels &&
                      options_.levels.max_levels > 1;
}

void AlgebraicPreconditioner::update(const CleanMatrix& a, UpdateDepth depth) {
  a.matrix.context().ranks().together([&] {
    cycle_->update(a, depth);
    const bool has_changed_kind =
        suits_cg(a) != suits_cg(a_) || usual_divisor(a) != usual_divisor(a_);
    a_ = a;
    is_updated_ = true;
    if (has_changed_kind && !hints_.prolongations) choose_levels();
  });
}

bool AlgebraicPreconditioner::strengthen(const Difficulty& difficulty) {
  // A setup and a restart cost less than this many iterations.
  constexpr double kWorthChanging = 100;
  // The residual of CG may stand still for a while on its way.
  constexpr int kPatienceWithCg = 64;
  const double left = difficulty.iterations_left;
  if (hints_.prolongations || left < kWorthChanging) return cycle_->strengthen(difficulty);
  if (!is_updated_)
    usual_iterations_ = std::clamp<double>(left, usual_iterations_, kKrylovIterations);
  if (is_updated_ && left > 3 * usual_iterations_) {
    choose_levels();
    return true;
  }
  const bool is_certain = !suits_cg(a_) || difficulty.iterations_done >= kPatienceWithCg;
  if (is_certain && std::exchange(has_alternatives_, false) && try_alternatives()) return true;
  return cycle_->strengthen(difficulty);
}

bool AlgebraicPreconditioner::try_alternatives() {
  std::vector<std::pair<AlgebraicCoarsening, RowDivisor>> alternatives;
  if (hierarchy().kind() != AlgebraicCoarsening::classical) {
    alternatives.emplace_back(AlgebraicCoarsening::classical, usual_divisor(a_));
  } else {
    alternatives.emplace_back(AlgebraicCoarsening::aggregation, usual_divisor(a_));
  }
  if (!suits_cg(a_)) {
    // Rows may have scales of their own, and smooth transfers may make unstable levels.
    alternatives.emplace_back(AlgebraicCoarsening::classical, RowDivisor::diagonal);
    alternatives.emplace_back(AlgebraicCoarsening::plain_aggregation, usual_divisor(a_));
    alternatives.emplace_back(AlgebraicCoarsening::plain_aggregation, RowDivisor::diagonal);
  }
  constexpr double kEnoughDigits = 6;
  double to_beat = 1.5 * digits_gained(a_, *cycle_);
  bool has_changed = false;
  for (const auto& alternative : alternatives) {
    const AlgebraicCoarsening coarsening = alternative.first;
    SparseOptions options = options_;
    options.levels.coarsening = coarsening;
    if (coarsening == AlgebraicCoarsening::classical) options.levels.block_size = 1;
    std::unique_ptr<AlgebraicCycle> candidate;
    double digits = 0;
    const Communicator& ranks = a_.matrix.context().ranks();
    ranks.agree();
    try {
      ranks.together([&] {
        candidate =
            std::make_unique<AlgebraicCycle>(a_, options, MatrixHints{}, alternative.second);
        digits = digits_gained(a_, *candidate);
      });
    } catch (const std::exception&) {
      // A candidate that does not fit in memory must not end a solve that may yet converge.
      continue;
    }
    if (digits <= to_beat) continue;
    cycle_ = std::move(candidate);
    to_beat = digits;
    has_changed = true;
    if (digits > kEnoughDigits) break;
  }
  return has_changed;
}

}  // namespace terrace
