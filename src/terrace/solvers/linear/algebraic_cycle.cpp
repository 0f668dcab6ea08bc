#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/sparse/near_null.hpp>
#include <terrace/kernels/sparse/scaling.hpp>
#include <terrace/solvers/linear/algebraic_cycle.hpp>

namespace terrace {
namespace {

std::shared_ptr<AlgebraicHierarchy> make_hierarchy(const CleanMatrix& a, AlgebraicOptions options,
                                                   const MatrixHints& hints) {
  if (hints.prolongations) return std::make_shared<AlgebraicHierarchy>(a, *hints.prolongations);
  std::optional<Vector<double>> near_null_space = hints.near_null_space;
  if (hints.coordinates) {
    const int axes = hints.coordinates->layout().components;
    const Index nodes = global_size(*hints.coordinates) / axes;
    const bool has_axes = axes > 1 && nodes * axes == a.matrix.global_rows();
    require(has_axes || nodes == a.matrix.global_rows(), "the coordinates of ", nodes,
            " nodes along ", axes, " axes do not fit a matrix with ", a.matrix.global_rows(),
            " rows: each node needs one unknown, or one for each axis");
    if (has_axes && !options.block_size) options.block_size = axes;
    if (has_axes && !near_null_space) near_null_space = rigid_body_modes(*hints.coordinates);
  }
  return std::make_shared<AlgebraicHierarchy>(a, options, near_null_space);
}

}  // namespace

AlgebraicCycle::AlgebraicCycle(const CleanMatrix& a, const SparseOptions& options,
                               const MatrixHints& hints, RowDivisor divisor)
    : divisor_(divisor),
      hierarchy_(make_hierarchy(divided(a), options.levels, hints)),
      cycle_(hierarchy_, options.cycle_options()) {}

CleanMatrix AlgebraicCycle::divided(const CleanMatrix& a) {
  if (divisor_ == RowDivisor::none) return a;
  divisors_ = diagonal_divisors(a.matrix, divisor_ == RowDivisor::diagonal_sign);
  if (!divided_residual_) divided_residual_ = zeros_like(a.matrix);
  return divide_rows(a.matrix, *divisors_);
}

void AlgebraicCycle::update(const CleanMatrix& a, UpdateDepth depth) {
  hierarchy_->update(divided(a), depth);
  cycle_.refresh();
}

void AlgebraicCycle::apply(const Vector<double>& r, Vector<double>& z) {
  if (divisors_) divide(r, *divisors_, *divided_residual_);
  cycle_.apply(divisors_ ? *divided_residual_ : r, z);
}

double AlgebraicCycle::apply_and_dot(const Vector<double>& r, Vector<double>& z) {
  return divisors_ ? Preconditioner::apply_and_dot(r, z) : cycle_.apply_and_dot(r, z);
}

}  // namespace terrace
