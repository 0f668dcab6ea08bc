#include <terrace/kernels/sparse/near_null.hpp>
#include <terrace/solvers/linear/algebraic_preconditioner.hpp>
#include <utility>

namespace terrace {
namespace {

std::shared_ptr<AlgebraicHierarchy> make_hierarchy(const CleanMatrix& a, AlgebraicOptions options,
                                                   const MatrixHints& hints) {
  if (hints.prolongations) return std::make_shared<AlgebraicHierarchy>(a, *hints.prolongations);
  std::optional<Vector<double>> near_null_space = hints.near_null_space;
  if (hints.coordinates) {
    const int axes = hints.coordinates->layout().components;
    const Index nodes = hints.coordinates->size() / axes;
    const bool has_axes = axes > 1 && nodes * axes == a.matrix.rows();
    require(has_axes || nodes == a.matrix.rows(), "the coordinates of ", nodes, " nodes along ",
            axes, " axes do not fit a matrix with ", a.matrix.rows(),
            " rows: each node needs one unknown, or one for each axis");
    if (has_axes && !options.block_size) options.block_size = axes;
    if (has_axes && !near_null_space) near_null_space = rigid_body_modes(*hints.coordinates);
  }
  return std::make_shared<AlgebraicHierarchy>(a, options, near_null_space);
}

}  // namespace

AlgebraicPreconditioner::AlgebraicPreconditioner(const CleanMatrix& a, const SparseOptions& options,
                                                 MatrixHints hints)
    : a_(a), options_(options), hints_(std::move(hints)) {
  validate(options);
  choose_levels();
  // Given levels are never chosen again, so only the fact is kept.
  if (hints_.prolongations) hints_.prolongations->clear();
}

void AlgebraicPreconditioner::choose_levels() {
  const auto hierarchy = make_hierarchy(a_, options_.levels, hints_);
  cycle_ = std::make_unique<CyclePreconditioner>(hierarchy, options_.cycle_options());
  hierarchy_ = hierarchy;
  is_updated_ = false;
}

void AlgebraicPreconditioner::update(const CleanMatrix& a, UpdateDepth depth) {
  hierarchy_->update(a, depth);
  cycle_->refresh();
  a_ = a;
  is_updated_ = true;
}

bool AlgebraicPreconditioner::strengthen(const Difficulty& difficulty) {
  // A setup and a restart cost less than this many iterations.
  constexpr double kWorthChanging = 100;
  const double left = difficulty.iterations_left;
  if (hints_.prolongations || left < kWorthChanging) return cycle_->strengthen(difficulty);
  if (!is_updated_) usual_iterations_ = std::max(usual_iterations_, left);
  if (!is_updated_ || left <= 3 * usual_iterations_) {
    const bool may_be_unstable =
        !a_.is_symmetric && !options_.levels.coarsening && hierarchy_->levels() > 1;
    if (!may_be_unstable) return cycle_->strengthen(difficulty);
    options_.levels.coarsening = AlgebraicCoarsening::plain_aggregation;
  }
  choose_levels();
  return true;
}

}  // namespace terrace
