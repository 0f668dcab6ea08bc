#pragma once

#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// The most columns that one coarse node may have.
inline constexpr int kMaxWidth = 16;

/// Compressed rows whose entries each hold `width` weights.
struct WeightRows {
  struct Data {
    const Offset* offsets;
    const int* indices;
    const float* weights;
    Offset entries;
  };

  DeviceArray<const Offset> offsets;
  DeviceArray<const int> indices;
  DeviceArray<const float> weights;

  int rows() const { return static_cast<int>(offsets.extent(0)) - 1; }
  Data data() const { return {offsets.data(), indices.data(), weights.data(), indices.extent(0)}; }
};

/// A sparse P and its transpose, in float. The columns of P come in nodes of `width`, which share
/// their pattern. Copies share the data.
///
/// On several ranks, sizes are this rank's, and nodes have the local numbers of `halo()`.
class Prolongation {
 public:
  /// Rounds the entries to float, and throws if one is beyond its range.
  explicit Prolongation(const SparseMatrix& p);

  /// The indices of `by_row` are coarse nodes, all of this rank.
  Prolongation(const Context& context, int coarse_nodes, int width, WeightRows by_row);
  /// They are the local numbers of a Halo.
  Prolongation(Halo nodes, int width, WeightRows by_row);

  /// With the coarse nodes on fewer ranks, if some have less than `RankOptions::least_unknowns`.
  /// An unknown counts `width` times, as its row is that much longer.
  Prolongation gathered() const;
  /// Reads its rows from the start of longer arrays that begin with them.
  void share_rows_with(const WeightRows& longer);

  const Context& context() const { return halo_.context(); }
  const Halo& halo() const { return halo_; }
  const Seam& seam() const { return seam_; }
  int rows() const { return by_row_.rows(); }
  int coarse_nodes() const { return halo_.own(); }
  int width() const { return width_; }
  int columns() const { return coarse_nodes() * width_; }
  /// Each holds `width` weights.
  Index entries() const { return static_cast<Index>(by_row_.indices.extent(0)); }

  const WeightRows& by_row() const { return by_row_; }
  /// This rank's fine rows, for the ghosts too.
  const WeightRows& by_node() const { return by_node_; }

  SparseMatrix matrix() const;

 private:
  Halo halo_;
  int width_;
  WeightRows by_row_, by_node_;
  Seam seam_;
};

/// fine = P coarse, or fine += P coarse.
template <class T>
void prolong(const Prolongation& p, const Vector<T>& coarse, Vector<T>& fine, Update update);

/// coarse = P^T fine
template <class T>
void restrict_residual(const Prolongation& p, const Vector<T>& fine, Vector<T>& coarse);

/// The diagonal of P^T diag(|fine|) P.
Vector<double> restrict_diagonal(const Prolongation& p, const Vector<double>& fine);

namespace detail {

/// The rows as a sorted matrix on `context.local()`.
SparseMatrix expanded(const Context& context, const WeightRows& rows, int nodes, int width);

/// Calls `visit` with the width as a constant if it is a common one, and else with the constant 0.
template <class Visit>
void visit_width(int width, const Visit& visit) {
  switch (width) {
    case 1:
      return visit(std::integral_constant<int, 1>{});
    case 2:
      return visit(std::integral_constant<int, 2>{});
    case 3:
      return visit(std::integral_constant<int, 3>{});
    case 6:
      return visit(std::integral_constant<int, 6>{});
    default:
      return visit(std::integral_constant<int, 0>{});
  }
}

}  // namespace detail
}  // namespace terrace
