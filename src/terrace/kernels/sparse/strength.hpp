#pragma once

// Which links of a matrix matter to coarsening.

#include <optional>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// One pass over the rows of a square matrix with no repeated entries.
struct RowMeasures {
  /// `magnitudes` tells how large the terms were that gave each diagonal entry of a coarse matrix.
  explicit RowMeasures(const SparseMatrix& a, const std::optional<Vector<double>>& magnitudes = {});

  /// Zero where only rounding errors are left of it.
  DeviceArray<double> diagonal;
  /// The entry that opposes the diagonal most. Zero where there is none, or the diagonal outweighs
  /// the rest of the row so far that smoothing is enough. It covers the ghosts too.
  DeviceArray<const double> strongest;

  /// The largest entry with the diagonal's sign, in percent of the diagonal and at most 100.
  DeviceArray<const unsigned char> kinship;

  double smallest_diagonal, largest_diagonal;  ///< in size, without zeros
  /// The largest sum of the sizes of a row's other entries, over that of its diagonal.
  double coupling;
  /// The least diagonal over its magnitude: the energy of a coarse basis function as the finest
  /// smoother sees it.
  double least_energy;

  /// Brings the middle of the diagonal's range to 1, for the sake of float.
  double centring_scale() const;
};

/// The share of a coarse level's basis functions that the finest smoother damps well by itself.
double rough_share(const RowMeasures& measures, const Vector<double>& magnitudes);

/// Tells kernels the rows whose other entries are as nothing beside the diagonal, as at Dirichlet
/// conditions.
struct FixedRows {
  const double* strongest;
  const unsigned char* kinship;

  explicit FixedRows(const RowMeasures& measures)
      : strongest(measures.strongest.data()), kinship(measures.kinship.data()) {}

  KOKKOS_FORCEINLINE_FUNCTION bool holds(int i) const {
    return strongest[i] == 0 && kinship[i] == 0;
  }
};

/// A diagonal entry or a pivot is noise if it is this small beside the terms that it came from.
inline constexpr double kNoiseShare = 1e-13;

/// Tells kernels the strong links: those with at least a share of the strongest in their row.
struct Strength {
  MatrixRows a;
  const double* strongest;
  /// The entry of the transpose at each entry's place.
  const double* mirrored;
  double share;

  Strength(const SparseMatrix& a, const RowMeasures& measures, double share,
           const double* mirrored = nullptr)
      : a(a.data()),
        strongest(measures.strongest.data()),
        mirrored(mirrored ? mirrored : a.data().values),
        share(share > 1e-12 ? share : 1e-12) {}

  struct Row {
    double sign, least;

    /// Never true of the diagonal, nor in a row without links.
    KOKKOS_FORCEINLINE_FUNCTION bool is_strong(double value) const { return sign * value > least; }
  };

  KOKKOS_FORCEINLINE_FUNCTION bool has_links(int i) const { return strongest[i] != 0; }
  KOKKOS_FORCEINLINE_FUNCTION Row row(int i) const {
    const double link = strongest[i];
    const double sign = static_cast<int>(link > 0) - static_cast<int>(link < 0);
    // The margin keeps a link that meets the share but for rounding.
    return {sign, 0.999999 * share * sign * link};
  }
};

/// For nodes of `size` consecutive unknowns: minus the norms of the blocks of `a` scaled to a unit
/// diagonal. Its own diagonal equals the strongest link, since no norm of a block tells whether a
/// pointwise smoother can do without levels.
SparseMatrix node_matrix(const SparseMatrix& a, const RowMeasures& measures, int size);

}  // namespace terrace
