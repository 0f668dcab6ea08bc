#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <terrace/io/matrix_market.hpp>
#include <terrace/kernels/error.hpp>

#include "support/files.hpp"
#include "support/shared_data.hpp"

namespace terrace::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Entries = std::map<std::pair<int, int>, double>;

std::string banner(const std::string& form) { return "%%MatrixMarket matrix " + form + '\n'; }
std::string general(const std::string& rest) { return banner("coordinate real general") + rest; }
std::string symmetric(const std::string& rest) {
  return banner("coordinate real symmetric") + rest;
}

std::string gzipped(const std::string& text) {
  const ScratchFolder folder;
  gzFile file = gzopen((folder / "a.gz").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return read_file(folder / "a.gz");
}

std::string text_of(const std::filesystem::path& path) {
  gzFile file = gzopen(path.c_str(), "rb");
  std::string text;
  char buffer[4096];
  while (const int count = gzread(file, buffer, sizeof(buffer))) text.append(buffer, count);
  gzclose(file);
  return text;
}

Entries entries_of(const HostMatrix& a) {
  Entries entries;
  EXPECT_EQ(a.offsets[0], 0);
  EXPECT_EQ(a.offsets[a.rows], a.values.size());
  for (int row = 0; row < a.rows; ++row) {
    const int* const begin = a.indices.data() + a.offsets[row];
    const int* const end = a.indices.data() + a.offsets[row + 1];
    EXPECT_EQ(std::adjacent_find(begin, end, std::greater_equal<>()), end) << "row " << row;
    for (const int* at = begin; at != end; ++at)
      entries[{row, *at}] = a.values[at - a.indices.data()];
  }
  return entries;
}

// The format's definition, word by word, for files that are known to be good.
Entries parse_plainly(const std::string& text) {
  std::istringstream lines(text);
  std::string first, numbers;
  std::getline(lines, first);
  for (char& c : first) c = static_cast<char>(std::tolower(c));
  const auto is = [&](const char* word) { return first.find(word) != std::string::npos; };
  for (std::string line; std::getline(lines, line);)
    numbers += line.substr(0, line.find('%')) + ' ';
  std::istringstream words(numbers);
  int rows = 0, columns = 1, count = 0;
  words >> rows;
  if (!is("vector")) words >> columns;
  Entries entries;
  const auto add = [&](int i, int j) {
    double value = 1;
    if (!is("pattern")) words >> value;
    if (is("array") && value == 0) return;
    entries[{i, j}] += value;
    if (!is("general") && i != j) entries[{j, i}] += is("skew") ? -value : value;
  };
  if (is("array")) {
    for (int j = 0; j < columns; ++j) {
      for (int i = is("general") ? 0 : is("skew") ? j + 1 : j; i < rows; ++i) add(i, j);
    }
  } else {
    words >> count;
    for (int n = 0, i = 0, j = 1; n < count; ++n) {
      words >> i;
      if (!is("vector")) words >> j;
      add(i - 1, j - 1);
    }
  }
  EXPECT_FALSE(words.fail());
  return entries;
}

// Any form, with entries in any order and repeated, among comments and all kinds of blanks.
std::string random_file(std::mt19937_64& random, int most_entries) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto pick = [&](const std::vector<std::string>& list) {
    return list[random() % list.size()];
  };
  const bool is_array = below(4) == 0;
  const std::string symmetry = pick({"general", "symmetric", "skew-symmetric"});
  const bool is_skew = symmetry == "skew-symmetric";
  const bool is_pattern = !is_array && !is_skew && below(4) == 0;
  const int rows = 2 + below(200);
  const int columns = symmetry == "general" ? 1 + below(200) : rows;
  const int count = !is_array               ? below(most_entries)
                    : symmetry == "general" ? rows * columns
                                            : rows * (is_skew ? rows - 1 : rows + 1) / 2;
  const auto blank = [&] { return pick({" ", " ", "\t", "   "}); };
  const auto end = [&] { return pick({"\n", "\n", "\r\n", " \n\n", " % 1 2\n", "\n%3 4 5\n"}); };
  std::ostringstream text;
  text.precision(1 + below(17));
  text << banner((is_array ? "array " : "coordinate ") +
                 std::string(is_pattern ? "pattern " : "real ") + symmetry)
       << rows << blank() << columns << (is_array ? "" : ' ' + std::to_string(count)) << end();
  const int triangle = below(3);
  for (int n = 0; n < count; ++n) {
    if (!is_array) {
      int i = below(rows), j = below(columns);
      if (is_skew && i == j) j = (i + 1) % rows;
      const bool is_upper = triangle == 2 ? (i + j) % 2 == 0 : triangle == 1;
      if (symmetry != "general" && (i < j) != is_upper) std::swap(i, j);
      text << pick({"", " "}) << i + 1 << blank() << j + 1 << blank();
    }
    const double unit = std::uniform_real_distribution<double>(-1, 1)(random);
    if (!is_pattern) text << (below(10) == 0 ? 0 : std::ldexp(unit, below(100) - 50));
    text << end();
  }
  return text.str();
}

class MatrixMarket : public testing::Test {
 protected:
  MatrixMarketReader open(const std::string& bytes,
                          std::size_t piece_bytes = MatrixMarketReader::kPieceBytes) const {
    write_file(path_, bytes);
    return MatrixMarketReader(path_, piece_bytes);
  }

  std::vector<double> dense(const std::string& bytes) const { return open(bytes).read_dense(); }

  /// In one piece, and in many.
  void expect_refusal(const std::string& bytes, const std::string& message) const {
    for (const std::size_t piece_bytes : {MatrixMarketReader::kPieceBytes, std::size_t{64}}) {
      EXPECT_THAT([&] { open(bytes, piece_bytes).read_sparse(); },
                  ThrowsMessage<Error>(AllOf(HasSubstr("a.mtx"), HasSubstr(message))));
    }
  }

  /// A diagonal matrix whose header promises `promised` entries; entry n is on line n + 2.
  static std::string diagonal(int listed, int promised) {
    std::string text = general(join_text("9000 9000 ", promised, '\n'));
    for (int n = 1; n <= listed; ++n) text += join_text(n, ' ', n, ' ', std::sqrt(n), '\n');
    return text;
  }

  ScratchFolder folder_;
  std::filesystem::path path_ = folder_ / "a.mtx";
};

TEST_F(MatrixMarket, ReadsEachFieldAndSymmetry) {
  EXPECT_THAT(dense(general("2 3 2\n1 3 5\n2 1 -1\n")), ElementsAre(0, -1, 0, 0, 5, 0));
  EXPECT_THAT(dense(symmetric("2 2 2\n1 1 4\n2 1 3\n")), ElementsAre(4, 3, 3, 0));
  EXPECT_THAT(dense(symmetric("2 2 2\n1 1 4\n1 2 3\n")), ElementsAre(4, 3, 3, 0));
  EXPECT_THAT(dense(banner("coordinate real hermitian") + "2 2 1\n2 1 3\n"),
              ElementsAre(0, 3, 3, 0));
  EXPECT_THAT(dense(banner("coordinate integer skew-symmetric") + "2 2 1\n2 1 3\n"),
              ElementsAre(0, 3, -3, 0));
  EXPECT_THAT(dense(banner("coordinate pattern symmetric") + "2 2 2\n2 1\n2 2\n"),
              ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(dense(banner("array real general") + "2 2\n1\n2\n3\n4"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(dense(banner("array real symmetric") + "2 2\n1\n2\n3\n"), ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(dense(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n"),
              ElementsAre(0, 1, 2, -1, 0, 3, -2, -3, 0));
  EXPECT_THAT(dense("%%MatrixMarket vector array real general\n2\n7\n8\n"), ElementsAre(7, 8));
  EXPECT_THAT(dense("%%MatrixMarket vector coordinate real general\n2 1\n2 8\n"),
              ElementsAre(0, 8));
  EXPECT_THAT(dense(general("1 2 0\n")), ElementsAre(0, 0));
  EXPECT_EQ(open(general("0 0 0\n")).read_sparse().offsets.size(), 1);
}

TEST_F(MatrixMarket, SortsRowsSumsRepeatsAndKeepsZeros) {
  const HostMatrix a = open(general("3 3 5\n3 3 1\n1 2 0\n3 1 2\n3 3 4\n1 1 7\n")).read_sparse();
  EXPECT_EQ(entries_of(a), (Entries{{{0, 0}, 7}, {{0, 1}, 0}, {{2, 0}, 2}, {{2, 2}, 5}}));
}

TEST_F(MatrixMarket, ReadsNumbersAsCAndFortranWriteThem) {
  const std::pair<const char*, double> numbers[] = {{"1.5D+02", 150},
                                                    {"-1.5d-2", -0.015},
                                                    {"+.5", 0.5},
                                                    {"12.", 12},
                                                    {"1.0+100", 1e100},
                                                    {"-0.25-101", -0.25e-101},
                                                    {"1.D0", 1},
                                                    {"+1.0E+100", 1e100},
                                                    {"1e-999", 0},
                                                    {"4.9e-324", 4.9e-324},
                                                    {"0.1000000000000000055511151231257827", 0.1}};
  for (const auto& [text, value] : numbers) {
    EXPECT_THAT(dense(general(join_text("1 1 1\n+1 01 ", text))), ElementsAre(value)) << text;
  }
  for (const char* text :
       {"1-2", "1.5-2", "1e", "+-1", "--1", "0x10", "1.2.3", "1,5", "1_000", "."}) {
    expect_refusal(general(join_text("1 1 1\n1 1 ", text, '\n')),
                   join_text(":3: the value '", text));
  }
}

TEST_F(MatrixMarket, ReadsFreeLayout) {
  EXPECT_THAT(
      dense("\xEF\xBB\xBF% by hand\r\n\r\n  %%matrixmarket\tMATRIX Coordinate REAL General\r\n"
            "%\xC3\xA9\r\n 2\t1 2 % sizes\r\n\r\n\t1 1 3%first\r\n% between\r\n2 1 4\r\n\r\n% end"),
      ElementsAre(3, 4));
}

TEST_F(MatrixMarket, AgreesWithAPlainParserOnRandomFiles) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const std::string text = random_file(random, trial % 6 == 0 ? 60000 : 300);
    const Entries expected = parse_plainly(text);
    const std::size_t piece_bytes = 64 + random() % 4000;
    MatrixMarketReader reader = open(trial % 4 == 0 ? gzipped(text) : text, piece_bytes);
    EXPECT_TRUE(entries_of(reader.read_sparse()) == expected);
    std::vector<double> columns(Index{reader.rows()} * reader.columns());
    for (const auto& [at, value] : expected) columns[at.first + reader.rows() * at.second] = value;
    EXPECT_TRUE(dense(text) == columns);
  }
}

TEST_F(MatrixMarket, ReadsMoreEntriesThanOneBlockHolds) {
  constexpr int kRows = 1'100'000;
  std::string text = banner("coordinate pattern symmetric") +
                     join_text(kRows, ' ', kRows, ' ', 2 * kRows - 1, "\n1 1\n");
  for (int n = 2; n <= kRows; ++n) {
    const std::string row = std::to_string(n) + ' ';
    text.append(row)
        .append(row)
        .append("\n")
        .append(row)
        .append(std::to_string(n - 1))
        .append("\n");
  }
  const HostMatrix a = open(text).read_sparse();
  ASSERT_EQ(a.indices.size(), 3 * kRows - 2);
  int wrong = 0;
  for (int n = 0; n < a.indices.size(); ++n) wrong += a.indices[n] != (n + 1) / 3 + (n + 1) % 3 - 1;
  for (int row = 1; row < kRows; ++row) wrong += static_cast<int>(a.offsets[row]) != 3 * row - 1;
  EXPECT_EQ(wrong, 0);
}

TEST_F(MatrixMarket, WritesTheShortestDigitsThatReadBackTheSame) {
  const auto encode = [](const std::vector<double>& values, Index rows, Index columns) {
    return matrix_market_header(rows, columns) + matrix_market_lines(values.data(), rows * columns);
  };
  EXPECT_EQ(encode({0.1, -2, 1e-300}, 3, 1),
            banner("array real general") + "3 1\n0.1\n-2\n1e-300\n");
  std::mt19937_64 random(5);
  std::vector<double> values = {-0.0, -2.2250738585072014e-308};
  while (values.size() < 3000) {
    const std::uint64_t bits = random();
    double value = 0;
    std::memcpy(&value, &bits, sizeof(value));
    if (std::isfinite(value)) values.push_back(value);
  }
  EXPECT_TRUE(bytes_of(dense(encode(values, 1000, 3))) == bytes_of(values));
}

TEST_F(MatrixMarket, NamesTheLineOfABadEntry) {
  const std::pair<const char*, const char*> cases[] = {
      {"0 1 1", "the row '0' is out of the range 1 to 9000"},
      {"1 9001 1", "the column '9001' is out of the range"},
      {"-1 1 1", "the row '-1' is out of the range"},
      {"4294967297 1 1", "the row '4294967297' is out of the range"},
      {"99999999999999999999 1 1", "the row '99999999999999999999' is out of the range"},
      {"1.5 1 1", "the row must be an integer"},
      {"1 1", "the value is missing"},
      {"1 1 nan", "the value is NaN"},
      {"1 1 -Inf", "the value '-Inf' is infinite"},
      {"1 1 1D999", "the value '1D999' is infinite"},
      {"1 1 1 0", "unexpected '0'"}};
  for (const auto& [line, cause] : cases) {
    // A later fault, which another thread may meet first, must not hide it.
    expect_refusal(diagonal(500, 600) + line + "\n1 1 1\n1 1 1\nx\n", join_text(":503: ", cause));
  }
  expect_refusal(banner("coordinate pattern general") + "1 1 1\n1 1 5\n", ":3: unexpected '5'");
  expect_refusal(banner("array real general") + "2 2\n1 2\n3 4\n", ":3: unexpected '2'");
  expect_refusal(banner("coordinate real skew-symmetric") + "1 1 1\n1 1 5\n", ":3: the diagonal");
  expect_refusal(general("1 1 2\n1 1 1e308\n1 1 1e308\n"), "entries at (1, 1) overflows");
}

TEST_F(MatrixMarket, NamesTheLineWhereEntriesAreMissingOrSurplus) {
  expect_refusal(diagonal(500, 600), ":502: the file is truncated: it ends after 500 of the 600");
  expect_refusal(diagonal(500, 600) + "501 5", ":503: the file is truncated");
  expect_refusal(diagonal(500, 300), ":303: there are more entries than the 300");
  expect_refusal(diagonal(1, 0), ":3: there are more entries");
  expect_refusal(banner("array real symmetric") + "2 2\n1\n2\n2\n3\n", ":6: there are more");
}

TEST_F(MatrixMarket, RefusesASymmetryWithBothTriangles) {
  expect_refusal(symmetric("3 3 3\n2 1 1\n3 2 5\n2 3 5\n"), "lists both (3, 2) and (2, 3)");
}

TEST_F(MatrixMarket, RefusesABadHeader) {
  expect_refusal("", ":1: the file is empty");
  expect_refusal("1 1 1\n1 1 1\n", ":1: this is not a Matrix Market file");
  expect_refusal(std::string("\xFF\xFE%\0%\0", 6), "UTF-16");
  expect_refusal("%%MatrixMarket matrix array real general\r1 1\r1\r", ":1: lines end in a carr");
  expect_refusal("%%MatrixMarket\xC2\xA0matrix\n", ":1: words are separated by no-break spaces");
  expect_refusal(banner("coordinate complex hermitian") + "1 1 0\n", ":1: the file holds complex");
  expect_refusal(banner("coordinate real"), ":1: the banner's symmetry is missing");
  expect_refusal(banner("sparse real general"), "'sparse', and must be one of coordinate, array");
  expect_refusal(banner("array pattern general"), ":1: a pattern has no values");
  expect_refusal(general("%\n"), "the file ends before its sizes");
  expect_refusal(general("2 2\n"), ":2: the number of entries is missing");
  expect_refusal(general("2 -2 1\n"), ":2: the number of columns '-2' is out of the range");
  expect_refusal(symmetric("2 3 0\n"), ":2: a matrix with a symmetry must be square, not 2 x 3");
  expect_refusal(general(std::string(300000, '%')), ":2: the line does not end");
  EXPECT_THAT([&] { MatrixMarketReader(folder_ / "none"); },
              ThrowsMessage<Error>(HasSubstr("none: No such file")));
  EXPECT_THAT([&] { MatrixMarketReader(folder_ / ""); }, ThrowsMessage<Error>(HasSubstr("folder")));
}

TEST_F(MatrixMarket, RefusesPromisesBeyondTheFileOrTheMemory) {
  const std::string boast = general("9 9 3000000000\n1 1 1\n");
  expect_refusal(boast, ":2: the header promises 3000000000 entries");
  expect_refusal(gzipped(boast), ":2: the header promises 3000000000 entries");
  expect_refusal(banner("array real general") + "1000000 1000000\n1\n", ":2: the header promises");
  expect_refusal(general("2000000000 2000000000 1\n1 1 1\n"), ":2: the number of rows");
  EXPECT_THAT([&] { dense(general("1000000000 1000000000 1\n1 1 1\n")); },
              ThrowsMessage<Error>(AllOf(HasSubstr("not enough memory"), HasSubstr("a.mtx"))));
}

TEST_F(MatrixMarket, ReadsGzipMembersAndFindsDamage) {
  const std::string text = diagonal(9000, 9000);
  const std::string whole = gzipped(text);
  EXPECT_EQ(
      entries_of(open(gzipped(text.substr(0, 777)) + gzipped(text.substr(777))).read_sparse()),
      parse_plainly(text));
  for (const std::size_t kept : {std::size_t{5}, whole.size() / 2, whole.size() - 1}) {
    expect_refusal(whole.substr(0, kept), "the gzip stream is truncated");
  }
  for (const std::size_t place : {whole.size() / 2, whole.size() - 6}) {
    std::string damaged = whole;
    damaged[place] ^= 4;
    expect_refusal(damaged, "the gzip stream is corrupt");
  }
}

TEST_F(MatrixMarket, ReadsPublishedFilesAsAPlainParserDoes) {
  const auto data = test_data();
  if (!data) GTEST_SKIP() << "TERRACE_TEST_DATA is not set";
  for (const char* folder : {"mm-forms", "matrices"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(*data / folder)) {
      if (file.is_directory()) continue;
      SCOPED_TRACE(file.path());
      const std::string text = text_of(file);
      const auto read = [&] { return MatrixMarketReader(file).read_sparse(); };
      if (text.find("complex") < text.find('\n')) {
        EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("complex")));
      } else {
        EXPECT_TRUE(entries_of(read()) == parse_plainly(text));
      }
    }
  }
}

}  // namespace
}  // namespace terrace::test
