#pragma once

#include <terrace/kernels/allocate.hpp>
#include <terrace/kernels/sparse/halo.hpp>
#include <terrace/kernels/vector.hpp>
#include <vector>

namespace terrace {

/// A position among the entries of a sparse matrix, of which there may be more than 2^31.
using Offset = std::size_t;

/// The rows of a sparse matrix, as kernels see them.
struct MatrixRows {
  const Offset* offsets;
  const int* indices;
  const double* values;
};

/// The rows that read ghosts, and the few before them from which `row_times` would reach those.
struct Seam {
  Seam() = default;
  Seam(const Halo& halo, const DeviceArray<const Offset>& offsets,
       const DeviceArray<const int>& indices);

  int count() const { return static_cast<int>(rows.extent(0)); }

  DeviceArray<const int> rows;
  DeviceArray<const bool> holds;  ///< by row, or empty if there are no ghosts
};

/// A matrix in compressed rows, which shares its Views with the application and never changes
/// them. Rows may be unsorted, and repeated entries add up.
///
/// On several ranks each has a range of the rows, and one of the columns, which is its part of the
/// vectors that the matrix takes. Sizes are this rank's, and indices are the local numbers of
/// `halo()`. All ranks construct a matrix together.
class SparseMatrix {
 public:
  using Offsets = DeviceArray<const Offset>;
  using Indices = DeviceArray<const int>;
  using Values = DeviceArray<const double>;

  /// For kernels whose results need no check.
  struct Unchecked {};

  /// Throws unless the offsets rise from 0 to the number of entries, and all indices are in range.
  /// On several ranks these are blocks on the diagonal; `from_global` couples them.
  SparseMatrix(const Context& context, int columns, Offsets offsets, Indices indices,
               Values values);
  SparseMatrix(Unchecked, const Context& context, int columns, Offsets offsets, Indices indices,
               Values values);

  /// With local numbers, which are not checked. It does not communicate.
  SparseMatrix(Ownership rows, Halo columns, Offsets offsets, Indices indices, Values values);

  /// This rank's rows with global column numbers, of which it owns `columns`: for a square matrix
  /// as many as it has rows. Rows and columns are numbered through the ranks in turn, from `base`.
  static SparseMatrix from_global(const Context& context, int columns, Offsets offsets,
                                  const DeviceArray<const Index>& indices, Values values,
                                  Index base = 0);
  /// The same, copied from the host.
  static SparseMatrix from_global_host(const Context& context, int columns,
                                       const std::vector<Offset>& offsets,
                                       const std::vector<Index>& indices,
                                       const std::vector<double>& values, Index base = 0);

  /// Wraps a KokkosSparse::CrsMatrix of doubles with int columns. Only offsets of another type than
  /// Offset are copied.
  template <class Crs>
  SparseMatrix(const Context& context, const Crs& crs)
      : SparseMatrix(context, crs.numCols(), as_offsets(context, crs.graph.row_map),
                     crs.graph.entries, crs.values) {}

  /// Copies arrays from the host.
  static SparseMatrix from_host(const Context& context, int columns,
                                const std::vector<Offset>& offsets, const std::vector<int>& indices,
                                const std::vector<double>& values);

  /// The same pattern, shared, with other values.
  SparseMatrix with_values(Values values) const;

  /// This rank's rows on `context().local()`, with a column for each local number.
  SparseMatrix local() const;

  const Context& context() const { return halo_.context(); }
  int rows() const { return static_cast<int>(offsets_.extent(0)) - 1; }
  int columns() const { return halo_.own(); }
  Index entries() const { return static_cast<Index>(indices_.extent(0)); }

  const Ownership& row_ownership() const { return row_ownership_; }
  const Halo& halo() const { return halo_; }
  const Seam& seam() const { return seam_; }
  Index global_rows() const { return row_ownership_.total(); }
  Index global_columns() const { return halo_.ownership().total(); }
  /// Takes a reduction.
  Index global_entries() const;

  /// Of the vectors that it returns, and of those that it takes.
  Layout layout() const { return Layout::flat(rows()); }
  Layout column_layout() const { return Layout::flat(columns()); }

  const Offsets& offsets() const { return offsets_; }
  const Indices& indices() const { return indices_; }
  const Values& values() const { return values_; }
  MatrixRows data() const { return {offsets_.data(), indices_.data(), values_.data()}; }

 private:
  template <class Integer>
  static Offsets widened(const Context& context, const DeviceArray<const Integer>& offsets);

  template <class View>
  static Offsets as_offsets(const Context& context, const View& offsets) {
    using Integer = typename View::non_const_value_type;
    if constexpr (std::is_same_v<Integer, Offset>) {
      return offsets;
    } else {
      return widened<Integer>(context, offsets);
    }
  }

  Ownership row_ownership_;
  Halo halo_;
  Offsets offsets_;
  Indices indices_;
  Values values_;
  Seam seam_;
};

/// Throws unless the matrix is square, and each rank owns the columns of its rows.
void require_square(const SparseMatrix& a);

}  // namespace terrace
