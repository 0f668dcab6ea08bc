#include <sys/stat.h>
#include <zlib.h>

#include <random>
#include <ranks/support/shared_folder.hpp>
#include <ranks/support/spread.hpp>
#include <terrace/io/matrix_file.hpp>
#include <terrace/kernels/sparse/assembly.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <thread>
#include <tuple>

namespace terrace::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Entries = std::vector<std::tuple<Index, Index, double>>;

std::string banner(const std::string& form) { return "%%MatrixMarket matrix " + form + '\n'; }

// In no order and with repeats, among comments and blank lines, and with no end to the last line.
std::string random_text(const std::string& form, int rows, int columns, int count) {
  const auto has = [&](const char* word) { return form.find(word) != std::string::npos; };
  std::mt19937 random(count);
  if (has("array")) {
    count = has("general") ? rows * columns : rows * (has("skew") ? rows - 1 : rows + 1) / 2;
  }
  std::string text = banner(form) + join_text("% sizes\n", rows, ' ', columns);
  if (!has("array")) text += join_text(' ', count);
  for (int n = 0; n < count; ++n) {
    text += random() % 9 > 0 ? "\n" : random() % 2 > 0 ? "\r\n\n" : "\n% 1 2 3\n";
    auto row = random() % rows;
    auto column = random() % columns;
    if (!has("general") && row == column) row = (row + 1) % rows;
    if (!has("general") && (row < column) == ((row + column) % 3 > 0)) std::swap(row, column);
    if (!has("array")) text += join_text(row + 1, ' ', column + 1, ' ');
    if (!has("pattern")) text += join_text(static_cast<double>(random() % 50) / 7 - 2);
  }
  return text;
}

Entries all_entries(const SparseMatrix& a) {
  Entries entries;
  for (const MatrixEntry& entry : a.context().ranks().gather_all(entries_of(a))) {
    entries.emplace_back(entry.row, entry.column, entry.value);
  }
  return entries;
}

class MatrixFiles : public SharedFolder {
 protected:
  fs::path write(const std::string& text, const std::string& name = "a.mtx") const {
    fs::path path = folder_ / name;
    put(name, text);
    if (ranks_.rank() == 0 && path.extension() == ".gz") {
      gzFile file = gzopen(path.c_str(), "wb1");
      gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
      gzclose(file);
    }
    ranks_.agree();
    return path;
  }

  void expect_matrix_of_one_rank(const fs::path& path) const {
    MatrixReader reader(context_, path);
    const SparseMatrix a =
        reader.read(uneven(ranks_, reader.rows()), uneven(ranks_, reader.columns(), 1));
    EXPECT_EQ(all_entries(a), all_entries(read_matrix(alone_, path)));
  }

  void expect_refusal_of_one_rank(const fs::path& path, const std::string& cause) const {
    const std::string expected = refusal(ranks_, [&] { read_matrix(alone_, path); });
    EXPECT_THAT(expected, HasSubstr(cause));
    EXPECT_EQ(refusal(ranks_, [&] { read_matrix(context_, path); }), expected);
  }

  const Context alone_;
};

TEST_F(MatrixFiles, EveryFormIsBitwiseThatOfOneRank) {
  for (const std::string form :
       {"coordinate real general", "coordinate real symmetric", "coordinate real skew-symmetric",
        "coordinate pattern general", "array real general", "array real symmetric",
        "array real skew-symmetric"}) {
    SCOPED_TRACE(form);
    const int columns = form.find("general") != std::string::npos ? 5 : 13;
    for (const char* name : {"a.mtx", "a.mtx.gz"}) {
      const fs::path path = write(random_text(form, 13, columns, 300), name);
      expect_matrix_of_one_rank(path);
      EXPECT_EQ(collected(ColumnsReader(context_, path).read(uneven(ranks_, 13, 1))),
                collected(ColumnsReader(alone_, path).read()));
    }
  }
}

TEST_F(MatrixFiles, TakesManyRoundsOrFewerLinesThanRanks) {
  const std::string large = random_text("coordinate real symmetric", 40, 40, 330'000);
  expect_matrix_of_one_rank(write(large));
  expect_matrix_of_one_rank(write(large, "a.mtx.gz"));
  for (const char* rest : {"1 1 1\n1 1 4\n", "2 2 0", "2 2 0\n", "0 0 0\n\n\n"}) {
    expect_matrix_of_one_rank(write(banner("coordinate real general") + rest));
  }
}

TEST_F(MatrixFiles, OnlyTheFirstRankOpensAPipe) {
  const std::string text = random_text("coordinate real general", 20, 20, 100);
  const Entries expected = all_entries(read_matrix(alone_, write(text)));
  std::thread writer;
  if (ranks_.rank() == 0) {
    mkfifo((folder_ / "pipe").c_str(), 0600);
    writer = std::thread([&] { write_file(folder_ / "pipe", text); });
  }
  EXPECT_EQ(all_entries(read_matrix(context_, folder_ / "pipe")), expected);
  if (writer.joinable()) writer.join();
}

TEST_F(MatrixFiles, ErrorsAreThoseOfOneRank) {
  const auto lines = [](int first, int end) {
    std::string text;
    for (int n = first; n < end; ++n) text += join_text(n + 1, ' ', n + 1, " 2\n");
    return text;
  };
  const std::string start = banner("coordinate real symmetric") + "77 77 60\n";
  const std::string array = banner("array real general") + "7 1\n";
  const std::pair<std::string, const char*> cases[] = {
      {start + lines(0, 59) + "60 60 x\n", ":62: the value 'x'"},
      {start + lines(0, 30) + "78 1 1\n" + lines(31, 59) + "x\n", ":33: the row '78'"},
      {start + "1 1 NaN\n" + lines(1, 60), ":3: the value is NaN"},
      {start + lines(0, 77) + lines(0, 77) + "x\n", ":63: there are more entries"},
      {start + lines(0, 41) + "\n\n", ":45: the file is truncated"},
      {start + lines(0, 41) + "42 4", ":44: the file is truncated within"},
      {start + "70 3 1\n9 60 1\n" + lines(4, 60) + "3 70 1\n60 9 1\n", "both (60, 9) and (9, 60)"},
      {start + "70 70 1e308\n" + lines(1, 59) + "70 70 1e308\n", "(70, 70) overflows"},
      {array + "1\n2\n3\n4\n5\nsix\n7\n", ":8: the value 'six'"},
      {array + "1\n2\n3\n4\n5\n6\n", ":8: the file is truncated"},
      {banner("coordinate complex general"), ":1: the file holds complex"},
      {"", "the file is empty"}};
  for (const auto& [text, cause] : cases) {
    expect_refusal_of_one_rank(write(text), cause);
    expect_refusal_of_one_rank(write(text, "a.mtx.gz"), cause);
  }
  expect_refusal_of_one_rank(folder_ / "none.mtx", "No such file");
  const std::string whole = read_file(write(start + lines(0, 60), "a.mtx.gz"));
  expect_refusal_of_one_rank(write(whole.substr(0, whole.size() - 30)), "gzip stream is truncated");
}

TEST_F(MatrixFiles, ColumnsGoBeyond32Bits) {
  if (ranks_.size() < 7) GTEST_SKIP() << "a rank owns 2^30 columns at most";
  const SparseMatrix a = read_matrix(
      context_,
      write(banner("coordinate real general") + "2 7000000000 2\n2 6999999999 5\n1 4294967299 3"));
  EXPECT_EQ(all_entries(a), Entries({{0, 4294967298, 3}, {1, 6999999998, 5}}));
}

TEST_F(MatrixFiles, ReadsArraysAndVectorsByRows) {
  const Column values = random_column(22, 1);
  const auto npy = [&](const std::string& shape, const Column& data, bool fortran_order = false) {
    return write(npy_bytes(npy_header("<f8", shape, fortran_order), bytes_of(data)), "a.npy");
  };
  for (const bool fortran_order : {false, true}) {
    const fs::path path = npy("(11, 2)", values, fortran_order);
    EXPECT_EQ(collected(ColumnsReader(context_, path).read(uneven(ranks_, 11))),
              collected(ColumnsReader(alone_, path).read()));
  }
  for (const char* shape : {"(22,)", "(22, 1)", "(1, 22)"}) {
    EXPECT_EQ(
        collected(ColumnsReader(context_, npy(shape, values)).read_vector(uneven(ranks_, 22))),
        values);
  }
  const fs::path row = write(banner("coordinate real general") + "1 9 2\n1 9 4\n1 2 3\n");
  EXPECT_EQ(collected(ColumnsReader(context_, row).read_vector(uneven(ranks_, 9))),
            Column({0, 3, 0, 0, 0, 0, 0, 0, 4}));
  Column bad = values;
  bad[19] = bad[21] = NAN;
  const fs::path path = npy("(11, 2)", bad);
  EXPECT_THAT(refusal(ranks_, [&] { ColumnsReader(context_, path).read(); }),
              HasSubstr("a.npy holds NaN at index (9, 1)"));
}

TEST_F(MatrixFiles, WritesTheBytesOfOneRank) {
  for (const int components : {1, 3}) {
    const Vector<double> whole(alone_, Layout::flat(17).with_components(components));
    Kokkos::deep_copy(whole.view(), to_vector(alone_, random_column(17 * components, 2)).view());
    for (const std::string extension : {".npy", ".mtx"}) {
      write_columns(folder_ / ("all" + extension), spread(context_, whole, uneven(ranks_, 17, 1)));
      if (ranks_.rank() > 0) continue;
      write_columns(folder_ / ("one" + extension), whole);
      EXPECT_EQ(read_file(folder_ / ("all" + extension)), read_file(folder_ / ("one" + extension)));
    }
  }
  EXPECT_THAT(refusal(ranks_, [&] { require_columns_file(ranks_, folder_ / "none" / "x.npy"); }),
              HasSubstr("cannot write"));
}

TEST(EvenRows, SplitNoNode) {
  const Communicator ranks = world();
  const Ownership rows = even_rows(ranks, Index{6} * 7 * 101, 7);
  EXPECT_EQ(rows.total(), 6 * 7 * 101);
  EXPECT_EQ(rows.size() % 42, 0);
  EXPECT_NEAR(rows.size(), 6.0 * 7 * 101 / ranks.size(), 42);
}

}  // namespace
}  // namespace terrace::test
