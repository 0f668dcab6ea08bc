#include <terrace/hierarchy/sparse_hessian.hpp>
#include <terrace/hierarchy/sparse_transfer.hpp>
#include <utility>

namespace terrace {

// Coarsening would take a diagonal that is not positive for that of a negative definite matrix, or
// of a constraint.
std::optional<SparseGalerkin> choose_level(AlgebraicCoarsener& coarsener,
                                           const SparseMatrix& hessian) {
  // The coarsest level is solved by Lanczos steps without a preconditioner.
  constexpr int kCoarsestRows = 40;
  if (hessian.global_rows() <= kCoarsestRows) return std::nullopt;
  const Pivots rows(hessian);
  const SparseMatrix positive = rows.replaced > 0 ? with_diagonal(hessian, rows.pivots) : hessian;
  return coarsener.next(positive, RowMeasures(positive));
}

SparseTransfer::SparseTransfer(SparseGalerkin product) : product_(std::move(product)) {
  Vector<double> fine(coarse_matrix().context(), Layout::flat(product_.prolongation().rows()));
  Vector<double> coarse = zeros_like(coarse_matrix());
  norm_ = estimate_norm(fine, coarse);
}

void SparseTransfer::prolong(const Vector<double>& coarse, Vector<double>& fine) const {
  terrace::prolong(product_.prolongation(), coarse, fine, Update::overwrite);
}

void SparseTransfer::restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const {
  restrict_residual(product_.prolongation(), fine, coarse);
}

void SparseTransfer::restrict_state(const Vector<double>& /*fine*/,
                                    Vector<double>& /*coarse*/) const {
  throw Error("algebraic levels have no states, and take only Galerkin and subspace models");
}

void SparseTransfer::restrict_room(const Vector<double>& fine, Vector<double>& coarse) const {
  restrict_least(product_.prolongation(), fine, coarse);
}

void SparseTransfer::coarsen(const Hessian& fine, const Vector<double>* free,
                             std::unique_ptr<Hessian>& coarse) {
  const auto* sparse = dynamic_cast<const SparseHessian*>(&fine);
  if (sparse == nullptr) throw Error("Galerkin models on algebraic levels need a SparseHessian");
  const SparseMatrix& matrix = sparse->matrix();
  if (free != nullptr) {
    if (truncated_values_.extent(0) == 0) {
      truncated_values_ = allocate<double>(matrix.context(), matrix.entries(), "the coarse levels");
    }
    mask_values(matrix, *free, truncated_values_);
  }
  product_.update(free != nullptr ? matrix.with_values(truncated_values_) : matrix);
  if (!coarse) coarse = std::make_unique<SparseHessian>(coarse_matrix());
  dynamic_cast<SparseHessian&>(*coarse).values_changed();
}

}  // namespace terrace
