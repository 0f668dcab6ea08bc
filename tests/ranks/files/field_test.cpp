#include <sys/resource.h>

#include <csignal>
#include <numeric>
#include <ranks/support/grids.hpp>
#include <ranks/support/shared_folder.hpp>
#include <terrace/io/array_parts.hpp>
#include <terrace/io/field_file.hpp>

namespace terrace::test {
namespace {

using Fields = SharedFolder;

Grid cut_at_random(const Context& context, const Shape& points, unsigned seed) {
  return {context, points, {}, {}, random_part(context.ranks(), points, seed)};
}

TEST_F(Fields, GiveTheSameBytesAsOnOneRank) {
  unsigned seed = 0;
  for (const Shape& points : std::vector<Shape>{{2}, {41}, {1, 3}, {9, 30}, {7, 12, 5}}) {
    for (const int components : {1, 3}) {
      SCOPED_TRACE(shape_text(points));
      const Grid twin(Context(), points);
      const Vector<double> whole = random_field(twin, ++seed, components);
      for (const char* name : {"u.vti", "u.npy"}) write_field(private_ / name, twin, whole);
      for (const Grid& grid : {Grid(context_, points), cut_at_random(context_, points, seed)}) {
        for (const char* name : {"u.vti", "u.npy"}) {
          write_field(folder_ / name, grid, random_field(grid, seed, components));
          EXPECT_TRUE(read_file(folder_ / name) == read_file(private_ / name)) << name;
        }
        EXPECT_EQ(mismatch(grid, read_field(folder_ / "u.npy", grid, components), twin, whole), 0);
      }
    }
  }
}

TEST_F(Fields, AreReadFromBigEndianIntegersInFortranOrder) {
  const Shape points{6, 9, 5};
  std::vector<double> whole(std::size_t{6} * 9 * 5 * 2);
  std::iota(whole.begin(), whole.end(), 0);
  std::string data;
  for (int n = 0; n < 540; ++n) {
    const int value = ((n % 6 * 9 + n / 6 % 9) * 5 + n / 54 % 5) * 2 + n / 270;
    data += {static_cast<char>(value >> 8), static_cast<char>(value)};
  }
  put("u.npy", npy_bytes(npy_header(">i2", "(6, 9, 5, 2)", true), data));
  for (unsigned seed = 0; seed < 6; ++seed) {
    const Grid grid = cut_at_random(context_, points, seed);
    EXPECT_EQ(to_host(grid, read_field(folder_ / "u.npy", grid, 2)), own_entries(grid, whole, 2));
  }
}

TEST_F(Fields, PassThroughTheRanksInManyBatches) {
  const Shape points{8, 11, 13};
  std::vector<double> whole(item_count(points));
  std::iota(whole.begin(), whole.end(), 0);
  for (unsigned seed = 0; seed < 6; ++seed) {
    const Grid grid = cut_at_random(context_, points, seed);
    const ArrayBox box{grid.own_part().first, grid.own_part().points};
    const detail::StoredArray array{points, 0, sizeof(double), 37};
    const std::vector<double> own = own_entries(grid, whole);
    replace_file(ranks_, folder_ / "raw",
                 [&](OpenFile& file) { detail::write_box(ranks_, file, array, box, own.data()); });
    EXPECT_TRUE(read_file(folder_ / "raw") == bytes_of(whole));
    std::vector<double> found(own.size(), -1);
    detail::read_box(ranks_, *open_file(ranks_, folder_ / "raw"), array, box,
                     [&](Index place, char* items, Index count) {
                       std::memcpy(&found.at(place), items, count * sizeof(double));
                     });
    EXPECT_EQ(found, own);
  }
}

TEST_F(Fields, LieAtOffsetsBeyond32Bits) {
  const auto offset = [](int rank) { return (Index{1} << 32) + Index{4} * rank; };
  const int rank = ranks_.rank();
  replace_file(ranks_, folder_ / "sparse",
               [&](OpenFile& file) { file.write(offset(rank), &rank, sizeof(rank)); });
  const auto file = open_file(ranks_, folder_ / "sparse");
  EXPECT_EQ(file->size(), offset(ranks_.size()));
  int last = -1;
  file->read(offset(ranks_.size() - 1), &last, sizeof(last));
  EXPECT_EQ(last, ranks_.size() - 1);
}

TEST_F(Fields, NameTheFirstBadValueOfTheWholeArray) {
  std::vector<double> values(std::size_t{20} * 30);
  values[11 * 30 + 28] = NAN;
  values[19 * 30 + 1] = INFINITY;
  put("u.npy", npy_bytes(npy_header("<f8", "(20, 30)"), bytes_of(values)));
  const Grid grid(context_, {20, 30});
  expect_refusal([&] { read_field(folder_ / "u.npy", grid); }, "holds NaN at index (11, 28)");
}

TEST_F(Fields, FailOnAllRanksIfOneLacksTheFile) {
  const Grid grid(context_, {20, 30});
  if (ranks_.rank() != ranks_.size() - 1) {
    write_npy(private_ / "u.npy", "(20, 30)", std::vector<double>(600));
  }
  expect_refusal([&] { read_field(private_ / "u.npy", grid); }, "No such file");
}

TEST_F(Fields, LeaveTheOldFileAndNoOtherIfAWriteFails) {
  const Grid grid(context_, {200, 300});
  const Vector<double> field = random_field(grid, 1);
  put("u.npy", "old");
  expect_refusal([&] { write_field(folder_ / "none/u.npy", grid, field); }, "none/u.npy");

  // Only the last rank writes that far.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{470000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  expect_refusal([&] { write_field(folder_ / "u.npy", grid, field); }, "cannot write");
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(read_file(folder_ / "u.npy"), "old");
  if (ranks_.rank() == 0) {
    EXPECT_THAT(scratch_.names(), testing::ElementsAre("u.npy"));
  }
}

}  // namespace
}  // namespace terrace::test
