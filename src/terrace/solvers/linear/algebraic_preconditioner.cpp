#include <terrace/kernels/sparse/near_null.hpp>
#include <terrace/solvers/linear/algebraic_preconditioner.hpp>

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
                                                 const MatrixHints& hints)
    : a_(a),
      options_(options),
      hierarchy_(make_hierarchy(a, options.levels, hints)),
      cycle_(std::in_place, hierarchy_, options.cycle_options()),
      may_choose_again_(!options.levels.coarsening && !hints.prolongations &&
                        hierarchy_->levels() > 1) {}

void AlgebraicPreconditioner::update(const CleanMatrix& a, UpdateDepth depth) {
  hierarchy_->update(a, depth);
  cycle_->refresh();
  a_ = a;
}

bool AlgebraicPreconditioner::strengthen(const Difficulty& difficulty) {
  // Plain aggregation takes about this many.
  constexpr double kWorthChanging = 100;
  if (!may_choose_again_ || a_.is_symmetric || difficulty.iterations_left < kWorthChanging) {
    return cycle_->strengthen(difficulty);
  }
  may_choose_again_ = false;
  options_.levels.coarsening = AlgebraicCoarsening::plain_aggregation;
  hierarchy_ = make_hierarchy(a_, options_.levels, {});
  cycle_.emplace(hierarchy_, options_.cycle_options());
  return true;
}

}  // namespace terrace
