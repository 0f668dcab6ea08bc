#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <terrace/io/text_file.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace::detail {

TextFile::TextFile(const std::filesystem::path& path, std::size_t piece_bytes)
    : file_(gzopen(path.c_str(), "rb"), gzclose), piece_bytes_(piece_bytes) {
  const int open_error = errno;
  require(file_ != nullptr, "cannot read ", path.string(), ": ", std::strerror(open_error));
  std::error_code error;
  require(!std::filesystem::is_directory(path, error), "cannot read ", path.string(),
          ": it is a folder");
  // zlib bypasses this buffer for requests of twice its size.
  gzbuffer(file_.get(), 32 << 10);
  // Deflate spends at least two bits on a run of 258 bytes.
  const double expansion = gzdirect(file_.get()) != 0 ? 1 : 1032;
  const auto bytes = static_cast<double>(std::filesystem::file_size(path, error));
  capacity_ = error ? std::numeric_limits<double>::infinity() : expansion * bytes;
  if (!error && expansion == 1) plain_bytes_ = static_cast<Index>(bytes);
}

std::optional<ByteRange> TextFile::rest() const {
  if (!plain_bytes_) return std::nullopt;
  return ByteRange{gztell(file_.get()) - static_cast<Index>(pending_.size()), *plain_bytes_};
}

// Moves to the first line that begins at `offset` or later, and returns where that is.
Index TextFile::seek_line(Index offset) {
  gzseek(file_.get(), offset - 1, SEEK_SET);
  for (int byte = 0; byte >= 0 && byte != '\n';) byte = gzgetc(file_.get());
  return gztell(file_.get());
}

void TextFile::keep_lines_in(ByteRange bytes) {
  const Index end = seek_line(bytes.end);
  bytes_left_ = end - seek_line(bytes.begin);
  capacity_ = static_cast<double>(bytes_left_);
}

std::size_t TextFile::read(char* to, std::size_t bytes) {
  if (!damage_.empty()) return 0;
  bytes = std::min(bytes, bytes_left_);
  const int count = gzread(file_.get(), to, static_cast<unsigned>(bytes));
  const int read_error = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) {
    damage_ = std::strerror(read_error);
  } else if (status == Z_BUF_ERROR) {
    // zlib may still hold text from before the cut.
    if (count < static_cast<int>(bytes)) damage_ = "the gzip stream is truncated";
  } else if (status != Z_OK) {
    damage_ = "the gzip stream is corrupt";
  }
  if (count <= 0) return 0;
  bytes_left_ -= count;
  return count;
}

std::string_view TextFile::next(std::vector<char>& buffer) {
  buffer.resize(piece_bytes_);
  std::size_t size = pending_.copy(buffer.data(), piece_bytes_);
  size += read(buffer.data() + size, piece_bytes_ - size);
  const std::string_view text(buffer.data(), size);
  const std::size_t whole_lines = text.rfind('\n') + 1;
  pending_ = text.substr(whole_lines);
  if (whole_lines > 0) return text.substr(0, whole_lines);

  if (!damage_.empty()) throw TextFault(damage_);
  if (size == piece_bytes_) {
    throw TextFault(
        join_text("the line does not end in LF or CRLF within ", piece_bytes_, " bytes"));
  }
  if (size == 0) return {};
  pending_.clear();
  ends_within_a_line_ = true;
  buffer[size] = '\n';
  return {buffer.data(), size + 1};
}

std::string TextFile::find_damage() {
  if (gzdirect(file_.get()) == 0) {
    std::vector<char> buffer(piece_bytes_);
    while (read(buffer.data(), buffer.size()) > 0) {
    }
  }
  return damage_;
}

}  // namespace terrace::detail
