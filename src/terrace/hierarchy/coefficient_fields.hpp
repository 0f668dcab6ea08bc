#pragma once

#include <memory>
#include <terrace/hierarchy/grid_transfer.hpp>

namespace terrace {

/// An energy's coefficient fields on one level, as the components of one Vector with values in its
/// ghosts. A coarse level averages the level above when it is first asked.
class CoefficientFields {
 public:
  /// The finest level, which shares the caller's fields.
  CoefficientFields(const Grid& grid, std::vector<Vector<double>> fields);
  CoefficientFields(const GridPair& grids, std::shared_ptr<CoefficientFields> finer);

  /// On the finest level: says that the caller's fields may have changed.
  void invalidate() { ++version_; }
  /// Grows with each `invalidate`, on all levels.
  long version() const { return finer_ ? finer_->version() : version_; }

  /// Null if there are no fields.
  const Vector<double>* values();

 private:
  Grid grid_;
  std::vector<Vector<double>> shared_;
  std::shared_ptr<CoefficientFields> finer_;
  std::optional<GridTransfer> transfer_;
  std::optional<Vector<double>> values_;
  long version_ = 0;
  long values_version_ = -1;
};

}  // namespace terrace
