#pragma once

// Sparse matrices and flat vectors in files. On a CPU, Matrix Market is read straight into the
// Views. All ranks make these calls together, and each gets a range of the rows.

#include <terrace/io/matrix_market.hpp>
#include <terrace/io/npy.hpp>
#include <terrace/io/spread_reader.hpp>
#include <terrace/kernels/sparse/matrix.hpp>

namespace terrace {

/// Nearly equal ranges that split no node of `block_size` consecutive rows, nor one of the sizes
/// that algebraic multigrid may find by itself. Files are spread so by default.
Ownership even_rows(const Communicator& ranks, Index rows, int block_size = 1);

/// A sparse matrix in Matrix Market. Rows are sorted, and repeated entries summed.
class MatrixReader {
 public:
  /// Reads only the header.
  MatrixReader(const Context& context, const std::filesystem::path& path);

  Index rows() const { return alone_ ? alone_->rows() : spread_->header().rows; }
  Index columns() const { return alone_ ? alone_->columns() : spread_->header().columns; }

  /// Once.
  SparseMatrix read(const Ownership& rows, const Ownership& columns);

 private:
  friend class ColumnsReader;

  Context context_;
  std::string name_;
  std::optional<MatrixMarketReader> alone_;
  std::optional<detail::SpreadReader> spread_;
};

SparseMatrix read_matrix(const Context& context, const std::filesystem::path& path);

/// A dense matrix in a `.npy` file of one or two axes, or under any other name in Matrix Market.
class ColumnsReader {
 public:
  /// Reads only the header.
  ColumnsReader(const Context& context, const std::filesystem::path& path);

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }

  /// Once, with a component per column. NaN or infinity is an Error.
  Vector<double> read();
  Vector<double> read(const Ownership& rows);
  /// A single column, or a single row as if it were one.
  Vector<double> read_vector(const Ownership& entries);

 private:
  Vector<double> read(const Ownership& rows, detail::SpreadReader::Orientation orientation);

  Context context_;
  std::string name_;
  std::optional<NpyReader> npy_;
  std::optional<MatrixReader> matrix_market_;
  Index rows_ = 0, columns_ = 0;
};

/// Throws an Error unless `path` ends in `.npy` or `.mtx` and can be written.
void require_columns_file(const Communicator& ranks, const std::filesystem::path& path);

/// Writes a flat vector with one column per component, in the format that the extension names. A
/// `.npy` file of one component has one axis. The bytes do not depend on the number of ranks.
void write_columns(const std::filesystem::path& path, const Vector<double>& columns);

}  // namespace terrace
