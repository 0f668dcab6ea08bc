#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/kernels/sparse/galerkin_rows.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <utility>

namespace terrace {

SparseGalerkin::SparseGalerkin(const SparseMatrix& a, Prolongation p)
    : SparseGalerkin(std::numeric_limits<Index>::max(), a, std::move(p)) {}

std::optional<SparseGalerkin> SparseGalerkin::within(Index most_entries, const SparseMatrix& a,
                                                     Prolongation p) {
  SparseGalerkin product(most_entries, a, std::move(p));
  if (!product.coarse_ || product.coarse_->entries() > most_entries) return std::nullopt;
  return product;
}

SparseGalerkin::SparseGalerkin(Index most_entries, const SparseMatrix& a, Prolongation p)
    : p_(std::move(p)) {
  require(a.rows() == a.columns() && a.rows() == p_.rows(), "a ", a.rows(), " x ", a.columns(),
          " matrix cannot be coarsened by a prolongation with ", p_.rows(), " rows");
  if (a.context().traversal() == Traversal::rows) {
    coarse_ = detail::galerkin_by_rows(a, p_, most_entries);
    return;
  }
  const SparseMatrix weights = p_.matrix();
  const SparseMatrix transpose = transposed(weights);
  const detail::LibraryProduct a_p(sorted_and_merged(a), weights);
  by_library_ = {weights, transpose, a_p, {transpose, a_p.result()}};
  coarse_ = by_library_->whole.result();
}

void SparseGalerkin::forget_values() {
  if (by_library_ || !coarse_) return;
  offsets_ = coarse_->offsets();
  indices_ = coarse_->indices();
  coarse_.reset();
}

void SparseGalerkin::update(const SparseMatrix& a) {
  require(a.rows() == p_.rows() && a.columns() == p_.rows(), "expected a matrix with ", p_.rows(),
          " rows and columns, got ", a.rows(), " x ", a.columns());
  if (!coarse_) {
    coarse_.emplace(
        SparseMatrix::Unchecked{}, a.context(), p_.columns(), offsets_, indices_,
        allocate<double>(a.context(), static_cast<Index>(indices_.extent(0)), "a coarse matrix"));
  }
  if (!by_library_) return detail::update_galerkin_by_rows(a, p_, *coarse_);
  by_library_->a_p.update(sorted_and_merged(a), by_library_->p);
  by_library_->whole.update(by_library_->p_transposed, by_library_->a_p.result());
}

}  // namespace terrace
