#pragma once

// Sparse matrices and flat vectors in files. On a CPU, Matrix Market is read straight into the
// Views.

#include <terrace/io/matrix_market.hpp>
#include <terrace/io/npy.hpp>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// Reads a Matrix Market file. Rows are sorted, and repeated entries summed.
SparseMatrix read_matrix(const Context& context, const std::filesystem::path& path);
SparseMatrix read_matrix(const Context& context, MatrixMarketReader& reader);

/// A dense matrix in a `.npy` file of one or two axes, or under any other name in Matrix Market.
class ColumnsReader {
 public:
  /// Reads only the header.
  explicit ColumnsReader(const std::filesystem::path& path);

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }

  /// One component per column. NaN or infinity is an Error.
  Vector<double> read(const Context& context);

 private:
  std::string name_;
  std::optional<NpyReader> npy_;
  std::optional<MatrixMarketReader> matrix_market_;
  Index rows_ = 0, columns_ = 0;
};

/// Throws an Error unless `path` ends in `.npy` or `.mtx` and can be written.
void require_columns_file(const std::filesystem::path& path);

/// Writes a flat vector with one column per component, in the format that the extension names. A
/// `.npy` file of one component has one axis.
void write_columns(const std::filesystem::path& path, const Vector<double>& columns);

}  // namespace terrace
