#pragma once

#include <limits>
#include <terrace/io/matrix_market_syntax.hpp>
#include <terrace/io/text_file.hpp>

namespace terrace::detail {

/// What lies before a place in a file.
struct Tally {
  Index lines = 0;
  Index entries = 0;
};

/// All that is known of a Matrix Market file once its header has been read.
struct FileOutline {
  MatrixMarketHeader header;
  Index header_lines = 0;
  /// The bytes after the header, or none if they can only be read in order, as in a pipe.
  std::optional<ByteRange> body{};
};

/// The entries of a Matrix Market file in its order, parsed by several threads. Bad input is an
/// Error that names the file and the line.
class EntryStream {
 public:
  /// Stays in a core's cache with the entries made from it.
  static constexpr std::size_t kPieceBytes = 256 << 10;

  /// Called by one thread at a time, which need not be the caller's.
  using Sink = std::function<void(std::vector<Entry>&)>;

  /// Reads only the header, and throws if it promises more than the file can hold, or more rows or
  /// columns than `largest_extent`. No line may be longer than `piece_bytes`.
  EntryStream(const std::filesystem::path& path, Index largest_extent, std::size_t piece_bytes);

  /// The lines that begin within `bytes`, counted on from `before`.
  EntryStream(const std::filesystem::path& path, const FileOutline& outline, ByteRange bytes,
              Tally before, std::size_t piece_bytes);

  const std::string& name() const { return name_; }
  const FileOutline& outline() const { return outline_; }
  const MatrixMarketHeader& header() const { return outline_.header; }
  const Tally& tally() const { return tally_; }

  /// Returns whether there may be more.
  bool read(const Sink& sink, Index most_pieces = std::numeric_limits<Index>::max());

  /// At the end of the file, throws unless it held all the entries of its header.
  void require_complete();

 private:
  class Worker;

  void read_header(Index largest_extent);
  Index first_row_in(Index column) const;
  void place_in_array(std::vector<Entry>& entries);
  [[noreturn]] void fail(Index line, const std::string& cause);

  std::string name_;
  TextFile text_;
  FileOutline outline_;
  Tally tally_;
  Index pieces_left_ = 0;
  Index array_row_ = 0, array_column_ = 0;
};

/// Throws an Error that names the file and its header unless `bytes` more are available.
void require_room_for(const std::string& name, const MatrixMarketHeader& header, double bytes);

/// The messages for faults that no single line shows. Positions are counted from 0.
std::string mirrored_pair_text(const std::string& name, Index row, Index column);
std::string overflow_text(const std::string& name, Index row, Index column);

}  // namespace terrace::detail
