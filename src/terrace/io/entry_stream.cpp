#include <algorithm>
#include <terrace/io/entry_stream.hpp>
#include <terrace/io/host_threads.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace::detail {
namespace {

std::string position_text(Index first, Index second) {
  return join_text('(', first + 1, ", ", second + 1, ')');
}

}  // namespace

// Aligned, so that threads share no cache line.
class alignas(128) EntryStream::Worker final : public StreamWorker {
 public:
  Worker(EntryStream& stream, const Sink& sink) : stream_(stream), sink_(sink) {}

  bool fetch() override {
    if (stream_.pieces_left_ == 0) return false;
    text_ = stream_.text_.next(buffer_);
    is_unended_line_ = stream_.text_.ends_within_a_line();
    if (!text_.empty()) --stream_.pieces_left_;
    return !text_.empty();
  }

  void process() override { parse(stream_.header().listed); }

  void deliver() override {
    const Index missing = stream_.header().listed - stream_.tally_.entries;
    // Only now is it known which entry is one too many.
    if (static_cast<Index>(parsed_.entries.size()) > missing) parse(missing);
    stream_.tally_.lines += parsed_.lines;
    if (!fault_.empty()) {
      throw TextFault(is_unended_line_ && missing > 1 ? "the file is truncated within this line"
                                                      : fault_);
    }
    stream_.tally_.entries += static_cast<Index>(parsed_.entries.size());
    if (stream_.header().is_array) stream_.place_in_array(parsed_.entries);
    sink_(parsed_.entries);
  }

 private:
  void parse(Index limit) {
    try {
      parse_entries(text_, stream_.header(), limit, parsed_);
    } catch (const TextFault& fault) {
      fault_ = fault.what();
    }
  }

  EntryStream& stream_;
  const Sink& sink_;
  std::vector<char> buffer_;
  std::string_view text_;
  bool is_unended_line_ = false;
  ParsedLines parsed_;
  std::string fault_;
};

EntryStream::EntryStream(const std::filesystem::path& path, Index largest_extent,
                         std::size_t piece_bytes)
    : name_(path.string()), text_(path, piece_bytes) {
  try {
    read_header(largest_extent);
  } catch (const TextFault& fault) {
    fail(tally_.lines + 1, fault.what());
  }
  outline_.header_lines = tally_.lines;
  outline_.body = text_.rest();
  // Each number takes a digit and a separator. A file that is only a little short is read instead,
  // to name the line where it ends.
  constexpr double kHarmless = 1e6;
  const double least_bytes =
      2.0 * header().numbers_per_entry() * static_cast<double>(header().listed);
  if (least_bytes > std::max(text_.capacity(), kHarmless)) {
    fail(tally_.lines,
         join_text("the header promises ", header().listed,
                   " entries, more than a file of this size can hold; is it truncated?"));
  }
  array_row_ = first_row_in(0);
}

EntryStream::EntryStream(const std::filesystem::path& path, const FileOutline& outline,
                         ByteRange bytes, Tally before, std::size_t piece_bytes)
    : name_(path.string()), text_(path, piece_bytes), outline_(outline), tally_(before) {
  const std::optional<ByteRange> whole = text_.rest();
  require(whole && outline.body && whole->end == outline.body->end, name_,
          " is not the same file on all ranks");
  text_.keep_lines_in(bytes);
  if (!header().is_array || before.entries >= header().listed) return;
  Index left = before.entries;
  for (; left >= header().rows - first_row_in(array_column_); ++array_column_) {
    left -= header().rows - first_row_in(array_column_);
  }
  array_row_ = first_row_in(array_column_) + left;
}

void EntryStream::read_header(Index largest_extent) {
  std::vector<char> buffer;
  std::string_view text;
  const auto read_until = [&](const auto& parse, const char* name) {
    for (bool found = false; !found; ++tally_.lines) {
      if (text.empty()) text = text_.next(buffer);
      if (text.empty()) {
        throw TextFault(tally_.lines == 0 ? "the file is empty"
                                          : join_text("the file ends before its ", name));
      }
      const std::string_view line = text.substr(0, text.find('\n') + 1);
      text.remove_prefix(line.size());
      found = parse(line);
    }
  };
  MatrixMarketHeader& header = outline_.header;
  read_until([&](std::string_view line) { return parse_banner(line, header); },
             "%%MatrixMarket banner");
  read_until([&](std::string_view line) { return parse_sizes(line, largest_extent, header); },
             "sizes");
  text_.put_back(text);
}

bool EntryStream::read(const Sink& sink, Index most_pieces) {
  pieces_left_ = most_pieces;
  std::vector<Worker> workers(host_threads(text_.most_pieces()), Worker(*this, sink));
  try {
    run_stream(static_cast<int>(workers.size()),
               [&](int number) -> Worker& { return workers[number]; });
  } catch (const TextFault& fault) {
    fail(tally_.lines + 1, fault.what());
  }
  return pieces_left_ == 0;
}

void EntryStream::require_complete() {
  if (tally_.entries >= header().listed) return;
  fail(tally_.lines, join_text("the file is truncated: it ends after ", tally_.entries, " of the ",
                               header().listed, " entries of the header"));
}

// With a symmetry, an array lists the lower triangle.
Index EntryStream::first_row_in(Index column) const {
  return header().symmetry == Symmetry::general ? 0
         : header().symmetry == Symmetry::skew  ? column + 1
                                                : column;
}

void EntryStream::place_in_array(std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    entry.row = array_row_;
    entry.column = array_column_;
    if (++array_row_ >= header().rows) array_row_ = first_row_in(++array_column_);
  }
}

void EntryStream::fail(Index line, const std::string& cause) {
  const std::string damage = text_.find_damage();
  throw Error(join_text(name_, ':', line, ": ", damage.empty() ? cause : damage));
}

void require_room_for(const std::string& name, const MatrixMarketHeader& header, double bytes) {
  require_memory(bytes, join_text(name, ", whose header promises ", header.rows, " x ",
                                  header.columns, " with ", header.listed, " entries"));
}

std::string mirrored_pair_text(const std::string& name, Index row, Index column) {
  return join_text(name, " is ambiguous: its banner declares a symmetry, yet it lists both ",
                   position_text(row, column), " and ", position_text(column, row),
                   "; list one triangle, or declare it 'general'");
}

std::string overflow_text(const std::string& name, Index row, Index column) {
  return join_text(name, ": the sum of the repeated entries at ", position_text(row, column),
                   " overflows");
}

}  // namespace terrace::detail
