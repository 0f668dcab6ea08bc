#pragma once

// Matrix Market files on the host, plain or gzipped. Nothing here needs Kokkos to be initialized;
// matrix_file.hpp reads into a SparseMatrix or a Vector.

#include <terrace/io/matrix_market_syntax.hpp>
#include <terrace/io/text_file.hpp>

namespace terrace {

/// Compressed rows, each sorted and without repeated columns.
struct HostMatrix {
  int rows = 0;
  int columns = 0;
  HostArray<std::size_t> offsets;
  HostArray<int> indices;
  HostArray<double> values;
};

/// Reads any real-valued form, once, as a sparse or as a dense matrix. Bad input is an Error that
/// names the file and the line.
class MatrixMarketReader {
 public:
  /// Stays in a core's cache with the entries made from it.
  static constexpr std::size_t kPieceBytes = 256 << 10;

  /// Reads only the header, and throws if it promises more than the file can hold. The text is
  /// read `piece_bytes` at a time, which no line may exceed.
  explicit MatrixMarketReader(const std::filesystem::path& path,
                              std::size_t piece_bytes = kPieceBytes);

  int rows() const { return header_.rows; }
  int columns() const { return header_.columns; }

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
  using Sink = std::function<void(std::vector<detail::Triplet>&)>;
  class Worker;

  void read_header();
  void read_entries(const Sink& sink);
  void place_in_array(std::vector<detail::Triplet>& entries);
  void require_room(double bytes) const;
  [[noreturn]] void fail(Index line, const std::string& cause);

  std::string name_;
  detail::TextFile text_;
  detail::MatrixMarketHeader header_;
  Index lines_ = 0, entries_ = 0;  // Those behind us.
  int array_row_ = 0, array_column_ = 0;
};

/// The text of a dense matrix given column after column, in the fewest digits that read back the
/// same.
std::string encode_matrix_market(const std::vector<double>& values, Index rows, Index columns);

}  // namespace terrace
