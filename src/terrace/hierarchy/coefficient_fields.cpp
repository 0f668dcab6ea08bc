#include <cmath>
#include <terrace/hierarchy/coefficient_fields.hpp>
#include <terrace/kernels/grid/ghosts.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {

CoefficientFields::CoefficientFields(const Grid& grid, std::vector<Vector<double>> fields)
    : grid_(grid), shared_(std::move(fields)) {
  for (const Vector<double>& field : shared_) require_alike("a coefficient field", grid, field);
  if (!shared_.empty()) values_ = zeros_like(grid, static_cast<int>(shared_.size()));
}

CoefficientFields::CoefficientFields(const GridPair& grids,
                                     std::shared_ptr<CoefficientFields> finer)
    : grid_(grids.coarse), finer_(std::move(finer)), transfer_(grids) {
  if (finer_->values_) values_ = zeros_like(grid_, finer_->values_->layout().components);
}

const Vector<double>* CoefficientFields::values() {
  if (!values_) return nullptr;
  if (values_version_ == version()) return &*values_;
  if (finer_) transfer_->restrict_state(*finer_->values(), *values_);
  for (int n = 0; n < static_cast<int>(shared_.size()); ++n) {
    require(std::isfinite(max_norm(shared_[n])), "coefficient field ", n, " holds NaN or infinity");
    Vector<double> part = values_->component(n);
    copy(shared_[n], part);
  }
  extend_into_ghosts(grid_, *values_);
  values_version_ = version();
  return &*values_;
}

}  // namespace terrace
