#include <algorithm>
#include <charconv>
#include <terrace/io/host_threads.hpp>
#include <terrace/io/matrix_market.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {

using detail::Symmetry;
using detail::TextFault;
using detail::Triplet;

namespace {

std::string position_text(int row, int column) {
  return join_text('(', row + 1, ", ", column + 1, ')');
}

}  // namespace

// Aligned, so that threads share no cache line.
class alignas(128) MatrixMarketReader::Worker final : public detail::StreamWorker {
 public:
  Worker(MatrixMarketReader& reader, const Sink& sink) : reader_(reader), sink_(sink) {}

  bool fetch() override {
    text_ = reader_.text_.next(buffer_);
    is_unended_line_ = reader_.text_.ends_within_a_line();
    return !text_.empty();
  }

  void process() override { parse(reader_.header_.listed); }

  void deliver() override {
    const Index missing = reader_.header_.listed - reader_.entries_;
    // Only now is it known which entry is one too many.
    if (static_cast<Index>(parsed_.entries.size()) > missing) parse(missing);
    reader_.lines_ += parsed_.lines;
    if (!fault_.empty()) {
      throw TextFault(is_unended_line_ && missing > 1 ? "the file is truncated within this line"
                                                      : fault_);
    }
    reader_.entries_ += static_cast<Index>(parsed_.entries.size());
    if (reader_.header_.is_array) reader_.place_in_array(parsed_.entries);
    sink_(parsed_.entries);
  }

 private:
  void parse(Index limit) {
    try {
      parse_entries(text_, reader_.header_, limit, parsed_);
    } catch (const TextFault& fault) {
      fault_ = fault.what();
    }
  }

  MatrixMarketReader& reader_;
  const Sink& sink_;
  std::vector<char> buffer_;
  std::string_view text_;
  bool is_unended_line_ = false;
  detail::ParsedLines parsed_;
  std::string fault_;
};

MatrixMarketReader::MatrixMarketReader(const std::filesystem::path& path, std::size_t piece_bytes)
    : name_(path.string()), text_(path, piece_bytes) {
  try {
    read_header();
  } catch (const TextFault& fault) {
    fail(lines_ + 1, fault.what());
  }
  // Each number takes a digit and a separator. A file that is only a little short is read instead,
  // to name the line where it ends.
  constexpr double kHarmless = 1e6;
  const double least_bytes =
      2.0 * header_.numbers_per_entry() * static_cast<double>(header_.listed);
  if (least_bytes > std::max(text_.capacity(), kHarmless)) {
    fail(lines_, join_text("the header promises ", header_.listed,
                           " entries, more than a file of this size can hold; is it truncated?"));
  }
  array_row_ = header_.symmetry == Symmetry::skew ? 1 : 0;
}

void MatrixMarketReader::read_header() {
  std::vector<char> buffer;
  std::string_view text;
  const auto read_until = [&](auto parse, const char* name) {
    for (bool found = false; !found; ++lines_) {
      if (text.empty()) text = text_.next(buffer);
      if (text.empty()) {
        throw TextFault(lines_ == 0 ? "the file is empty"
                                    : join_text("the file ends before its ", name));
      }
      const std::string_view line = text.substr(0, text.find('\n') + 1);
      text.remove_prefix(line.size());
      found = parse(line, header_);
    }
  };
  read_until(detail::parse_banner, "%%MatrixMarket banner");
  read_until(detail::parse_sizes, "sizes");
  text_.put_back(text);
}

void MatrixMarketReader::read_entries(const Sink& sink) {
  std::vector<Worker> workers(detail::host_threads(text_.most_pieces()), Worker(*this, sink));
  try {
    detail::run_stream(static_cast<int>(workers.size()),
                       [&](int number) -> Worker& { return workers[number]; });
  } catch (const TextFault& fault) {
    fail(lines_ + 1, fault.what());
  }
  if (entries_ < header_.listed) {
    fail(lines_, join_text("the file is truncated: it ends after ", entries_, " of the ",
                           header_.listed, " entries of the header"));
  }
}

// With a symmetry, an array lists the lower triangle.
void MatrixMarketReader::place_in_array(std::vector<Triplet>& entries) {
  for (Triplet& entry : entries) {
    entry.row = array_row_;
    entry.column = array_column_;
    if (++array_row_ < header_.rows) continue;
    ++array_column_;
    array_row_ = header_.symmetry == Symmetry::general ? 0
                 : header_.symmetry == Symmetry::skew  ? array_column_ + 1
                                                       : array_column_;
  }
}

void MatrixMarketReader::require_room(double bytes) const {
  require_memory(bytes, join_text(name_, ", whose header promises ", rows(), " x ", columns(),
                                  " with ", header_.listed, " entries"));
}

void MatrixMarketReader::fail(Index line, const std::string& cause) {
  const std::string damage = text_.find_damage();
  throw Error(join_text(name_, ':', line, ": ", damage.empty() ? cause : damage));
}

Index MatrixMarketReader::read_sparse(const AllocateRows& allocate) {
  const double copies = header_.symmetry == Symmetry::general ? 1 : 2;
  const double bytes_per_entry = sizeof(Triplet) + copies * (sizeof(int) + sizeof(double));
  require_room(bytes_per_entry * static_cast<double>(header_.listed) +
               sizeof(std::size_t) * (rows() + 1.0));
  detail::Triplets triplets(rows(), header_.symmetry, header_.listed);
  read_entries([&](std::vector<Triplet>& entries) {
    const auto is_zero = [](const Triplet& entry) { return entry.value == 0; };
    const auto end =
        header_.is_array ? std::remove_if(entries.begin(), entries.end(), is_zero) : entries.end();
    triplets.append(entries.data(), end - entries.begin());
  });
  if (const auto pair = triplets.find_mirrored_pair()) {
    throw Error(join_text(
        name_, " is ambiguous: its banner declares a symmetry, yet it lists both ",
        position_text(pair->row, pair->column), " and ", position_text(pair->column, pair->row),
        "; list one triangle, or declare it 'general'"));
  }
  const auto [entries, overflow] = std::move(triplets).compress(allocate);
  if (overflow) {
    throw Error(join_text(name_, ": the sum of the repeated entries at ",
                          position_text(overflow->row, overflow->column), " overflows"));
  }
  return entries;
}

HostMatrix MatrixMarketReader::read_sparse() {
  HostMatrix matrix{rows(), columns(), {}, {}, {}};
  const Index entries = read_sparse([&](Index capacity) {
    matrix.offsets = HostArray<std::size_t>(Index{rows()} + 1);
    matrix.indices = HostArray<int>(capacity);
    matrix.values = HostArray<double>(capacity);
    return RowArrays{matrix.offsets.data(), matrix.indices.data(), matrix.values.data()};
  });
  matrix.indices.truncate(entries);
  matrix.values.truncate(entries);
  return matrix;
}

void MatrixMarketReader::read_dense(const std::function<double*()>& allocate) {
  require_room(sizeof(double) * static_cast<double>(rows()) * columns());
  const Index height = rows();
  if (!header_.is_array) {
    const HostMatrix sparse = read_sparse();
    double* const dense = allocate();
    for (Index row = 0, n = 0; row < height; ++row) {
      for (; n < static_cast<Index>(sparse.offsets[row + 1]); ++n) {
        dense[row + height * sparse.indices[n]] = sparse.values[n];
      }
    }
    return;
  }
  double* const dense = allocate();
  read_entries([&](const std::vector<Triplet>& entries) {
    for (const auto& [row, column, value] : entries) {
      if (header_.symmetry != Symmetry::general) {
        dense[column + height * row] = mirror_factor(header_.symmetry) * value;
      }
      dense[row + height * column] = value;
    }
  });
}

std::vector<double> MatrixMarketReader::read_dense() {
  std::vector<double> values;
  read_dense([&] {
    values.resize(Index{rows()} * columns());
    return values.data();
  });
  return values;
}

std::string encode_matrix_market(const std::vector<double>& values, Index rows, Index columns) {
  require(static_cast<Index>(values.size()) == rows * columns, "a matrix of ", rows, " x ", columns,
          " cannot hold ", values.size(), " values");
  std::string text = "%%MatrixMarket matrix array real general\n" + std::to_string(rows) + ' ' +
                     std::to_string(columns) + '\n';
  constexpr std::size_t kLongestLine = sizeof("-1.2345678901234567e-308");
  text.reserve(text.size() + kLongestLine * values.size());
  for (const double value : values) {
    char digits[kLongestLine];
    text.append(digits, std::to_chars(digits, digits + kLongestLine, value).ptr);
    text += '\n';
  }
  return text;
}

}  // namespace terrace
