#pragma once

// Matrix Market files on the host, plain or gzipped. Nothing here needs Kokkos to be initialized;
// matrix_file.hpp reads into a SparseMatrix or a Vector.

#include <terrace/io/entry_stream.hpp>

namespace terrace {

/// Compressed rows, each sorted and without repeated columns.
struct HostMatrix {
  int rows = 0;
  int columns = 0;
  HostArray<std::size_t> offsets;
  HostArray<int> indices;
  HostArray<double> values;

  RowArrays allocate(int row_count, int column_count, Index entries);
  /// Into zeros, column after column.
  void scatter(double* dense) const;
};

/// Reads any real-valued form, once, as a sparse or as a dense matrix. Bad input is an Error that
/// names the file and the line.
class MatrixMarketReader {
 public:
  static constexpr std::size_t kPieceBytes = detail::EntryStream::kPieceBytes;

  /// Reads only the header, and throws if it promises more than the file can hold. The text is
  /// read `piece_bytes` at a time, which no line may exceed.
  explicit MatrixMarketReader(const std::filesystem::path& path,
                              std::size_t piece_bytes = kPieceBytes);

  int rows() const { return static_cast<int>(header().rows); }
  int columns() const { return static_cast<int>(header().columns); }

  /// Mirrors a symmetric matrix, sorts rows and sums repeated entries. Zeros are kept, except those
  /// of an array.
  HostMatrix read_sparse();

  /// The same, into the caller's memory. Returns the number of entries, which summing can make
  /// less than was allocated.
  Index read_sparse(const AllocateRows& allocate);

  /// Column after column.
  std::vector<double> read_dense();

  /// The same, into rows * columns zeros that `allocate` provides.
  void read_dense(const std::function<double*()>& allocate);

 private:
  const detail::MatrixMarketHeader& header() const { return stream_.header(); }
  void read_entries(const detail::EntryStream::Sink& sink);

  detail::EntryStream stream_;
};

/// The start of the text of a dense matrix, whose values follow column after column.
std::string matrix_market_header(Index rows, Index columns);

/// A line for each value, in the fewest digits that read back the same.
std::string matrix_market_lines(const double* values, Index count);

}  // namespace terrace
