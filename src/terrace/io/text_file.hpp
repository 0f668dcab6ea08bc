#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <terrace/kernels/layout.hpp>
#include <vector>

struct gzFile_s;

namespace terrace::detail {

/// What is wrong with a text. Whoever counts the lines adds the file and the line.
class TextFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ByteRange {
  Index begin, end;
};

/// A text file, plain or gzipped, in pieces of whole lines.
class TextFile {
 public:
  /// No line may be longer than `piece_bytes`.
  TextFile(const std::filesystem::path& path, std::size_t piece_bytes);

  /// The most bytes of text that a file of this size can hold; infinite for a pipe.
  double capacity() const { return capacity_; }
  double most_pieces() const { return capacity_ / static_cast<double>(piece_bytes_); }

  /// The next lines, in `buffer`, each ending in '\n'. Empty at the end of the file.
  std::string_view next(std::vector<char>& buffer);

  /// Makes `lines`, the end of the latest piece, the start of the next.
  void put_back(std::string_view lines) { pending_.insert(0, lines); }

  /// The bytes that `next` has yet to give. None for a pipe or a gzip stream.
  std::optional<ByteRange> rest() const;

  /// Makes `next` give only the lines that begin within these bytes, which must not be the first.
  /// The file must have a `rest`.
  void keep_lines_in(ByteRange bytes);

  /// Whether `next` has had to end the file's last line itself.
  bool ends_within_a_line() const { return ends_within_a_line_; }

  /// Decompresses the rest, and says what is wrong with the gzip stream, if anything. Its checksum
  /// comes last, so damage first shows as nonsense in the text.
  std::string find_damage();

 private:
  std::size_t read(char* to, std::size_t bytes);
  Index seek_line(Index offset);

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::size_t piece_bytes_;
  double capacity_;
  std::optional<Index> plain_bytes_;
  std::size_t bytes_left_ = std::numeric_limits<std::size_t>::max();
  std::string pending_, damage_;
  bool ends_within_a_line_ = false;
};

}  // namespace terrace::detail
