#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <terrace/io/matrix_market_syntax.hpp>
#include <terrace/io/text_file.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace::detail {
namespace {

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... cause) {
  throw TextFault(join_text(cause...));
}

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
bool ends_line(char c) { return c == '\n' || c == '%'; }
bool ends_word(char c) { return is_blank(c) || ends_line(c); }

// A word as a message may show it, whatever bytes it has.
std::string shown(std::string_view word) {
  constexpr std::size_t kLongest = 40;
  std::string text(word.substr(0, kLongest));
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return '\'' + text + (word.size() > kLongest ? "...'" : "'");
}

std::string lowercase(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

std::string_view without_plus(std::string_view word) {
  return word.substr(word.size() > 1 && word[0] == '+' && word[1] != '-' ? 1 : 0);
}

// Fortran writes D for the exponent of a double, and no letter at all before three digits.
std::string with_c_exponent(std::string_view word) {
  std::string text = lowercase(word);
  std::replace(text.begin(), text.end(), 'd', 'e');
  const std::size_t sign = text.find_last_of("+-");
  if (sign != std::string::npos && sign + 4 == text.size() && text.find('.') < sign &&
      text[sign - 1] != 'e') {
    text.insert(sign, 1, 'e');
  }
  return text;
}

[[gnu::noinline]] Index unusual_integer(std::string_view word, const char* name, Index least,
                                        Index greatest) {
  if (word.empty()) fail("the ", name, " is missing");
  const std::string_view digits = without_plus(word);
  const char* const end = digits.data() + digits.size();
  Index number = 0;
  const auto result = std::from_chars(digits.data(), end, number);
  if (result.ptr != end) fail("the ", name, " must be an integer, not ", shown(word));
  if (result.ec != std::errc() || number < least || number > greatest) {
    fail("the ", name, ' ', shown(word), " is out of the range ", least, " to ", greatest);
  }
  return number;
}

[[gnu::noinline]] double unusual_value(std::string_view word) {
  if (word.empty()) fail("the value is missing");
  const std::string text = with_c_exponent(without_plus(word));
  const char* const end = text.data() + text.size();
  double value = 0;
  if (fast_float::from_chars(text.data(), end, value).ptr != end) {
    fail("the value ", shown(word), " is not a number",
         word.find(',') == std::string_view::npos ? "" : "; write a decimal point, and no commas");
  }
  if (std::isnan(value)) fail("the value is NaN");
  if (std::isinf(value)) fail("the value ", shown(word), " is infinite in double precision");
  return value;
}

// Takes words from the front of a text. Each '\n' stops it, so only `next_line` can reach the end.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool done() const { return at_ == end_; }

  bool has_word() {
    skip_blanks();
    return !ends_line(*at_);
  }

  bool skip(char c) {
    skip_blanks();
    if (*at_ != c) return false;
    ++at_;
    return true;
  }

  std::string_view word() {
    skip_blanks();
    const char* const start = at_;
    while (!ends_word(*at_)) ++at_;
    return {start, static_cast<std::size_t>(at_ - start)};
  }

  Index integer(const char* name, Index least, Index greatest) {
    skip_blanks();
    std::uint64_t digits = 0;
    const auto [after, error] = std::from_chars(at_, end_, digits);
    const auto number = static_cast<Index>(digits);
    if (error != std::errc() || !ends_word(*after) || number < least || number > greatest) {
      return unusual_integer(word(), name, least, greatest);
    }
    at_ = after;
    return number;
  }

  double value() {
    skip_blanks();
    double number = 0;
    const auto [after, error] = fast_float::from_chars(at_, end_, number);
    if (error != std::errc() || !ends_word(*after) || !std::isfinite(number)) {
      return unusual_value(word());
    }
    at_ = after;
    return number;
  }

  void next_line() {
    while (*at_++ != '\n') {
    }
  }

 private:
  void skip_blanks() {
    while (is_blank(*at_)) ++at_;
  }

  const char* at_;
  const char* end_;
};

// The next word of the banner, which must be one of `known`.
std::string keyword(Scanner& scanner, const char* name, std::initializer_list<const char*> known) {
  std::string word = lowercase(scanner.word());
  if (word == "complex") fail("the file holds complex numbers, and only real ones are supported");
  if (std::find(known.begin(), known.end(), word) != known.end()) return word;
  std::string list;
  for (const char* choice : known) list += (list.empty() ? "" : ", ") + std::string(choice);
  fail("the banner's ", name, " is ", word.empty() ? "missing" : shown(word),
       ", and must be one of ", list);
}

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

Entry parse_entry(Scanner& scanner, const MatrixMarketHeader& header) {
  Entry entry{0, 0, 1};
  if (!header.is_array) {
    entry.row = scanner.integer("row", 1, header.rows) - 1;
    if (!header.is_vector) entry.column = scanner.integer("column", 1, header.columns) - 1;
  }
  if (!header.is_pattern) entry.value = scanner.value();
  if (scanner.has_word()) {
    fail("unexpected ", shown(scanner.word()), ": by the banner, a line has ",
         header.numbers_per_entry(), header.numbers_per_entry() == 1 ? " number" : " numbers");
  }
  if (header.symmetry == Symmetry::skew && !header.is_array && entry.row == entry.column &&
      entry.value != 0) {
    fail("the diagonal of a skew-symmetric matrix must be zero");
  }
  return entry;
}

}  // namespace

bool parse_banner(std::string_view line, MatrixMarketHeader& header) {
  if (starts_with(line, "\xFF\xFE") || starts_with(line, "\xFE\xFF")) {
    fail("the text is in UTF-16; save it as ASCII or UTF-8");
  }
  if (starts_with(line, "\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.find_first_not_of("\r\n", line.find('\r')) != std::string_view::npos) {
    fail("lines end in a carriage return alone; save the file with LF or CRLF");
  }
  Scanner scanner(line);
  const bool is_comment = !scanner.has_word();
  while (scanner.skip('%')) {
  }
  const std::string first = lowercase(scanner.word());
  if (first != "matrixmarket") {
    if (starts_with(first, "matrixmarket\xC2\xA0")) {
      fail("words are separated by no-break spaces; replace them with plain ones");
    }
    if (is_comment) return false;
    fail(
        "this is not a Matrix Market file, which starts with a line such as "
        "'%%MatrixMarket matrix coordinate real general'");
  }
  header.is_vector = keyword(scanner, "object", {"matrix", "vector"}) == "vector";
  header.is_array = keyword(scanner, "format", {"coordinate", "array"}) == "array";
  header.is_pattern =
      keyword(scanner, "field", {"real", "double", "integer", "unsigned-integer", "pattern"}) ==
      "pattern";
  const std::string symmetry =
      keyword(scanner, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  header.symmetry = symmetry == "general"          ? Symmetry::general
                    : symmetry == "skew-symmetric" ? Symmetry::skew
                                                   : Symmetry::symmetric;
  if (scanner.has_word()) fail("unexpected ", shown(scanner.word()), " after the banner");
  if (header.is_pattern && (header.is_array || header.symmetry == Symmetry::skew)) {
    fail("a pattern has no values, so it can be neither an array nor skew-symmetric");
  }
  return true;
}

bool parse_sizes(std::string_view line, Index largest_extent, MatrixMarketHeader& header) {
  Scanner scanner(line);
  if (!scanner.has_word()) return false;
  const Index rows = scanner.integer("number of rows", 0, largest_extent);
  const Index columns =
      header.is_vector ? 1 : scanner.integer("number of columns", 0, largest_extent);
  if (header.symmetry != Symmetry::general && rows != columns) {
    fail("a matrix with a symmetry must be square, not ", rows, " x ", columns);
  }
  header.rows = rows;
  header.columns = columns;
  if (!header.is_array) {
    header.listed = scanner.integer("number of entries", 0, std::numeric_limits<Index>::max());
  } else if (rows > 0 && columns >= std::numeric_limits<Index>::max() / rows) {
    fail("no file can hold an array of ", rows, " x ", columns);
  } else if (header.symmetry == Symmetry::general) {
    header.listed = rows * columns;
  } else {
    header.listed = rows * (header.symmetry == Symmetry::skew ? rows - 1 : rows + 1) / 2;
  }
  if (scanner.has_word()) {
    fail("unexpected ", shown(scanner.word()), " after the sizes of ",
         header.is_array ? "an array" : "the matrix");
  }
  return true;
}

[[gnu::flatten]] void parse_entries(std::string_view text, const MatrixMarketHeader& header,
                                    Index limit, ParsedLines& parsed) {
  parsed.lines = 0;
  parsed.entries.clear();
  for (Scanner scanner(text); !scanner.done(); scanner.next_line(), ++parsed.lines) {
    if (!scanner.has_word()) continue;
    const Entry entry = parse_entry(scanner, header);
    if (limit-- == 0) fail("there are more entries than the ", header.listed, " of the header");
    Entry& stored = parsed.entries.emplace_back();
    stored.row = entry.row;
    stored.column = entry.column;
    stored.value = entry.value;
  }
}

}  // namespace terrace::detail
