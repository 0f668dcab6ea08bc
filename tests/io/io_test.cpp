#include <sys/resource.h>
#include <sys/stat.h>

#include <cmath>
#include <csignal>
#include <numeric>
#include <terrace/io/atomic_file.hpp>
#include <terrace/io/field_file.hpp>
#include <terrace/io/report_json.hpp>
#include <terrace/kernels/grid/pack.hpp>
#include <terrace/kernels/grid/sample.hpp>

#include "support/files.hpp"

namespace terrace::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Makes writes fail part of the way, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST(AtomicFile, ReplacesTheContentsAndKeepsThePermissions) {
  const ScratchFolder folder;
  replace_file(folder / "file", "the longer first version");
  const fs::perms permissions = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(folder / "file", permissions);
  replace_file(folder / "file", "second");
  EXPECT_EQ(read_file(folder / "file"), "second");
  EXPECT_EQ(fs::status(folder / "file").permissions(), permissions);
  EXPECT_THAT(folder.names(), ElementsAre("file"));
}

TEST(AtomicFile, KeepsTheOldFileWhenWritingFails) {
  const ScratchFolder folder;
  replace_file(folder / "file", "old");
  const auto write_too_much = [&] {
    const FileSizeLimit limit(100);
    replace_file(folder / "file", std::string(1000, 'x'));
  };
  EXPECT_THAT(write_too_much, ThrowsMessage<Error>(HasSubstr(folder / "file")));
  EXPECT_EQ(read_file(folder / "file"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("file"));
}

TEST(AtomicFile, WritesThroughASymbolicLink) {
  const ScratchFolder folder;
  replace_file(folder / "target", "old");
  fs::create_symlink("target", folder / "link");
  replace_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "target"), "new");
}

TEST(AtomicFile, WritesThroughALinkToAFileThatIsNotThereYet) {
  const ScratchFolder folder;
  fs::create_symlink("target", folder / "link");
  replace_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "target"), "new");
}

TEST(AtomicFile, RefusesWhatIsNotAFileInAFolder) {
  const ScratchFolder folder;
  fs::create_directory(folder / "folder");
  fs::create_symlink("loop", folder / "loop");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  for (const char* name : {"folder", "loop", "pipe", "missing/file"}) {
    EXPECT_THAT([&] { require_writable(folder / name); }, ThrowsMessage<Error>(HasSubstr(name)));
    EXPECT_THROW(replace_file(folder / name, "x"), Error) << name;
  }
}

TEST(AtomicFile, ProbesWithoutLeavingATrace) {
  const ScratchFolder folder;
  replace_file(folder / "file", "old");
  require_writable(folder / "file");
  require_writable(folder / "new");
  EXPECT_EQ(read_file(folder / "file"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("file"));
}

std::vector<double> counting(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// With unit spacing, a point's place in C order.
struct Rank {
  double y_points, z_points;

  KOKKOS_INLINE_FUNCTION double operator()(Position p) const {
    return ((p.x - 1) * y_points + (p.y > 0 ? p.y - 1 : 0)) * z_points + (p.z > 0 ? p.z - 1 : 0);
  }
};

TEST(FieldFile, HoldsTheUnknownsWithAxesInTheCallersOrder) {
  const ScratchFolder folder;
  const std::pair<std::vector<Index>, const char*> cases[] = {{{5}, "(5,)"},
                                                              {{7, 3}, "(7, 3)"},
                                                              {{1, 4}, "(1, 4)"},
                                                              {{2, 3, 4}, "(2, 3, 4)"},
                                                              {{40, 2, 3}, "(40, 2, 3)"},
                                                              {{3, 40, 1}, "(3, 40, 1)"}};
  for (const auto& [points, shape] : cases) {
    std::vector<double> lengths(points.begin(), points.end());
    std::vector<double> sides = lengths;
    sides.resize(3, 1);
    for (double& length : lengths) ++length;
    const Grid grid(Context(), points, lengths);
    write_field(folder / "u.npy", grid, sample(grid, Rank{sides[1], sides[2]}));
    EXPECT_EQ(read_npy(folder / "u.npy", shape), counting(grid.size())) << shape;
  }
}

TEST(FieldFile, GivesComponentsALastAxis) {
  const ScratchFolder folder;
  const Grid grid(Context(), {5, 3});
  write_npy(folder / "in.npy", "(5, 3, 2)", counting(30));
  const Vector<double> field = read_field(folder / "in.npy", grid, 2);
  EXPECT_EQ(to_host(grid, field), counting(30));
  write_field(folder / "out.npy", grid, field);
  EXPECT_EQ(read_npy(folder / "out.npy", "(5, 3, 2)"), counting(30));
}

TEST(FieldFile, NamesBothShapes) {
  const ScratchFolder folder;
  write_npy(folder / "u.npy", "(3, 5)", counting(15));
  EXPECT_THAT(
      [&] {
        read_field(folder / "u.npy", Grid(Context(), {5, 3}));
      },
      ThrowsMessage<Error>(HasSubstr("u.npy has shape (3, 5), but the grid needs (5, 3)")));
  EXPECT_THAT(
      [&] {
        read_field(folder / "u.npy", Grid(Context(), {3, 5}), 2);
      },
      ThrowsMessage<Error>(HasSubstr("needs (3, 5, 2)")));
}

TEST(FieldFile, FindsTheGridOfAnArrayWithOneToThreeAxes) {
  const ScratchFolder folder;
  write_npy(folder / "u.npy", "(3, 1, 2)", counting(6));
  EXPECT_THAT(read_points(folder / "u.npy"), ElementsAre(3, 1, 2));
  for (const std::string shape : {"()", "(1, 1, 1, 1)"}) {
    write_npy(folder / "u.npy", shape, {1});
    EXPECT_THAT([&] { read_points(folder / "u.npy"); },
                ThrowsMessage<Error>(HasSubstr(shape + ", but a grid has 1, 2 or 3")));
  }
}

TEST(FieldFile, LocatesWhatIsNotFinite) {
  const ScratchFolder folder;
  const Grid grid(Context(), {2, 3});
  write_npy(folder / "u.npy", "(2, 3)", {0, 0, -HUGE_VAL, 0, NAN, 0});
  EXPECT_THAT([&] { read_field(folder / "u.npy", grid); },
              ThrowsMessage<Error>(HasSubstr("infinity at index (0, 2)")));
  EXPECT_THAT([&] { read_field(folder / "u.npy", grid, 1, Infinities::allowed); },
              ThrowsMessage<Error>(HasSubstr("NaN at index (1, 1)")));
}

TEST(FieldFile, WritesAnImageWithTheFirstAxisFastest) {
  const ScratchFolder folder;
  const Grid grid(Context(), {3, 2}, {1, 6});
  write_field(folder / "u.vti", grid, from_host(grid, counting(12), 2));
  const std::string data =
      bytes_of<std::uint64_t>({96}) + bytes_of<double>({0, 1, 4, 5, 8, 9, 2, 3, 6, 7, 10, 11});
  EXPECT_THAT(read_file(folder / "u.vti"),
              AllOf(HasSubstr(R"(WholeExtent="0 2 0 1 0 0" Origin="0.25 2 0" Spacing="0.25 2 1")"),
                    HasSubstr(R"(NumberOfComponents="2")"), HasSubstr('_' + data + "\n<")));
}

TEST(FieldFile, RefusesAnUnknownExtension) {
  const ScratchFolder folder;
  for (const char* name : {"u.txt", "u", "u.npy.gz"}) {
    EXPECT_THAT([&] { require_field_file(folder / name); },
                ThrowsMessage<Error>(HasSubstr("must end in .npy")));
  }
}

nlohmann::json printed_and_parsed(const Report& report) {
  return nlohmann::json::parse(report_json(report).dump());
}

TEST(ReportJson, DescribesALinearSolve) {
  const auto json = printed_and_parsed(
      {Status::converged, "why", {{0, 4, 1, {}}, {1, 2, 0.5, {}}}, {{"3 x 3", 9, 1}}, 0.25, 0.75});
  EXPECT_EQ(json.at("status"), "converged");
  EXPECT_EQ(json.at("reason"), "why");
  EXPECT_EQ(json.at("iterations"), 1);
  EXPECT_EQ(json.at("setup_seconds"), 0.25);
  EXPECT_EQ(json.at("solve_seconds"), 0.75);
  EXPECT_EQ(json.at("relative_residual"), 0.5);
  EXPECT_EQ(json.at("history").at(0).at("relative_residual"), 1);
  EXPECT_EQ(json.at("levels").at(0).at("unknowns"), 9);
  EXPECT_FALSE(json.contains("objective"));
}

TEST(ReportJson, WritesNullForWhatIsNotFinite) {
  const auto json = printed_and_parsed({Status::non_finite, "", {{0, NAN, NAN, INFINITY}}, {}});
  EXPECT_EQ(json.at("status"), "non_finite");
  EXPECT_TRUE(json.at("relative_gradient").is_null());
  EXPECT_TRUE(json.at("objective").is_null());
}

}  // namespace
}  // namespace terrace::test
