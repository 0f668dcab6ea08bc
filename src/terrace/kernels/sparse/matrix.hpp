#pragma once

#include <terrace/kernels/allocate.hpp>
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

/// A matrix in compressed rows, which shares its Views with the application and never changes
/// them. Rows may be unsorted, and repeated entries add up.
class SparseMatrix {
 public:
  using Offsets = DeviceArray<const Offset>;
  using Indices = DeviceArray<const int>;
  using Values = DeviceArray<const double>;

  /// For kernels whose results need no check.
  struct Unchecked {};

  /// Throws unless the offsets rise from 0 to the number of entries, and all indices are in range.
  SparseMatrix(Context context, int columns, Offsets offsets, Indices indices, Values values);
  SparseMatrix(Unchecked, Context context, int columns, Offsets offsets, Indices indices,
               Values values);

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

  const Context& context() const { return context_; }
  int rows() const { return static_cast<int>(offsets_.extent(0)) - 1; }
  int columns() const { return columns_; }
  Index entries() const { return static_cast<Index>(indices_.extent(0)); }

  /// Of the vectors that it returns, and of those that it takes.
  Layout layout() const { return Layout::flat(rows()); }
  Layout column_layout() const { return Layout::flat(columns_); }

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

  Context context_;
  int columns_;
  Offsets offsets_;
  Indices indices_;
  Values values_;
};

}  // namespace terrace
