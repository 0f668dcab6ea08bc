#pragma once

#include <optional>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// What an application may know of its matrix beyond the entries. All of it is optional.
struct MatrixHints {
  /// Vectors that the matrix nearly annihilates, such as rigid-body modes, one per component.
  std::optional<Vector<double>> near_null_space{};
  /// Of the nodes, one component per axis. With `gradient` the nodes are its columns. Otherwise
  /// each has one unknown or one per axis, and the latter gives rigid-body modes.
  std::optional<Vector<double>> coordinates{};
  /// The discrete gradient, edges by nodes, of an H(curl) problem. It needs `coordinates`, and
  /// selects the Hiptmair-Xu preconditioner.
  std::optional<SparseMatrix> gradient{};
  /// Levels made elsewhere, finest first, to use in place of Terrace's own.
  std::optional<std::vector<SparseMatrix>> prolongations{};
};

}  // namespace terrace
