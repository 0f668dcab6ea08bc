#include <cmath>

#include "apps/command.hpp"
#include "support/shared_data.hpp"

namespace terrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr int kSize = 2000;

// A.mtx is the second difference, with kSize unknowns between two zeros.
class MatrixCommand : public Command {
 protected:
  MatrixCommand() {
    std::ostringstream text;
    text << kSize << ' ' << kSize << ' ' << 2 * kSize - 1 << "\n1 1 2\n";
    for (int n = 2; n <= kSize; ++n)
      text << n << ' ' << n << " 2\n" << n << ' ' << n - 1 << " -1\n";
    write("A.mtx", "coordinate real symmetric", text.str());
  }

  void write(const std::string& name, const std::string& form, const std::string& rest) const {
    write_file(folder_ / name, "%%MatrixMarket matrix " + form + '\n' + rest);
  }

  void write_zeros(const std::string& name, int rows, int columns) const {
    write(name, "coordinate real general",
          std::to_string(rows) + ' ' + std::to_string(columns) + " 0\n");
  }

  /// Solves with these further arguments, and compares with `exact` at the points 1 to kSize.
  template <class Exact>
  nlohmann::json expect_solution(const std::string& arguments, const Exact& exact) const {
    SCOPED_TRACE(arguments);
    auto json = run_json("solve matrix A.mtx --out x.npy " + arguments);
    expect_common_keys(json);
    EXPECT_LE(json.at("relative_residual"), 1e-8);
    const std::vector<double> x = read_npy(folder_ / "x.npy", "(2000,)");
    double error = 0;
    for (int n = 1; n <= kSize; ++n) error = std::max(error, std::abs(x.at(n - 1) - exact(n)));
    EXPECT_LE(error, 1e-4 * exact(kSize / 2));
    return json;
  }

  static double parabola(int n) { return n * (kSize + 1.0 - n) / 2; }
};

TEST_F(MatrixCommand, SolvesForOnesAndReports) {
  const auto json = expect_solution("", parabola);
  EXPECT_TRUE(json.at("read_seconds").is_number());
  EXPECT_THAT(json.at("method").get<std::string>(), HasSubstr("cg"));
  EXPECT_EQ(json.at("levels").at(0).at("unknowns"), kSize);
  EXPECT_EQ(json.at("levels").at(0).at("entries"), 3 * kSize - 2);
  EXPECT_THAT(run("solve matrix A.mtx").out,
              AllOf(StartsWith("converged"), HasSubstr("method"), HasSubstr("reading"),
                    HasSubstr("entries"), HasSubstr("5998")));
}

TEST_F(MatrixCommand, TakesTheRightHandSideInEveryForm) {
  std::vector<double> last(kSize);
  last.back() = kSize + 1;
  write_npy(folder_ / "flat.npy", "(2000,)", last);
  write_npy(folder_ / "row.npy", "(1, 2000)", last);
  write("column.mtx", "coordinate real general", "2000 1 1\n2000 1 2001\n");
  write("row.mtx", "coordinate integer general", "1 2000 1\n1 2000 2001\n");
  std::string zeros;
  for (int n = 1; n < kSize; ++n) zeros += "0\n";
  write("array.mtx", "array real general", "2000 1\n" + zeros + "2.001D3\n");
  for (const std::string name : {"flat.npy", "row.npy", "column.mtx", "row.mtx", "array.mtx"}) {
    expect_solution("--rhs " + name, [](int n) { return n; });
  }
}

TEST_F(MatrixCommand, PassesOptionsAndHintsOn) {
  EXPECT_THAT(expect_solution("--krylov gmres", parabola).at("method").get<std::string>(),
              HasSubstr("gmres"));
  EXPECT_EQ(expect_solution("--max-levels 2", parabola).at("levels").size(), 2);
  std::vector<double> points(kSize);
  for (int n = 0; n < kSize; ++n) points[n] = n;
  write_npy(folder_ / "points.npy", "(2000,)", points);
  write_npy(folder_ / "ones.npy", "(2000, 1)", std::vector<double>(kSize, 1));
  expect_solution("--coordinates points.npy", parabola);
  expect_solution("--near-null-space ones.npy", parabola);
  EXPECT_EQ(run_json("solve matrix A.mtx --max-iterations 1", 1).at("status"), "max_iterations");
  EXPECT_THAT(run("solve matrix --help").out, HasSubstr("--near-null-space"));
}

TEST_F(MatrixCommand, WritesMatrixMarket) {
  write("one.mtx", "array real general", "1 1\n4\n");
  run_json("solve matrix one.mtx --out x.mtx");
  const std::string start = "%%MatrixMarket matrix array real general\n1 1\n";
  const std::string text = read_file(folder_ / "x.mtx");
  ASSERT_THAT(text, StartsWith(start));
  EXPECT_NEAR(std::stod(text.substr(start.size())), 0.25, 1e-8);
}

TEST_F(MatrixCommand, NamesBothShapesOfAMismatch) {
  write_zeros("wide.mtx", 3, 5);
  write_zeros("square.mtx", 40, 50);
  write_zeros("nodes.mtx", 700, 3);
  write_zeros("G.mtx", kSize, 600);
  const std::string solve = "solve matrix A.mtx ";
  const std::string mismatch = ", but A.mtx is 2000 x 2000";
  expect_refusal("solve matrix wide.mtx", "wide.mtx is 3 x 5, but the matrix of a system must be");
  expect_refusal(solve + "--rhs square.mtx", "square.mtx is 40 x 50" + mismatch);
  expect_refusal(solve + "--near-null-space wide.mtx", "wide.mtx is 3 x 5" + mismatch);
  expect_refusal(solve + "--coordinates nodes.mtx", "nodes.mtx is 700 x 3" + mismatch);
  expect_refusal(solve + "--coordinates G.mtx", "1, 2 or 3 columns");
  expect_refusal(solve + "--gradient wide.mtx --coordinates nodes.mtx", "3 x 5" + mismatch);
  expect_refusal(solve + "--gradient G.mtx --coordinates nodes.mtx",
                 "nodes.mtx is 700 x 3, but G.mtx is 2000 x 600");
  expect_refusal(solve + "--gradient G.mtx", "--coordinates");
}

TEST_F(MatrixCommand, RefusesBadFilesAndChecksTheOutputFirst) {
  write("bad.mtx", "coordinate real general", "2 2 2\n1 1 1\n2 2 NaN\n");
  write_zeros("empty.mtx", 0, 0);
  expect_refusal("solve matrix bad.mtx", "bad.mtx:4: the value is NaN");
  expect_refusal("solve matrix empty.mtx", "empty.mtx is 0 x 0");
  expect_refusal("solve matrix none.mtx", "cannot read none.mtx");
  expect_refusal("solve matrix bad.mtx --out x.vti", "must end in .npy or .mtx");
  expect_refusal("solve matrix bad.mtx --out none/x.npy", "cannot write none/x.npy");
}

TEST_F(MatrixCommand, UsesHypreIfItIsLinked) {
  if (!run_json("info").contains("hypre")) {
    expect_refusal("solve matrix A.mtx --solver hypre", "built without hypre");
    expect_refusal("solve matrix A.mtx --hierarchy hypre", "built without hypre");
    return;
  }
  environment_ = "LSAN_OPTIONS=detect_leaks=0";  // Open MPI leaks.
  for (const char* choice : {"--solver hypre", "--hierarchy hypre"}) {
    const auto json = expect_solution(choice, parabola);
    EXPECT_THAT(json.at("method").get<std::string>(), HasSubstr("BoomerAMG"));
  }
}

TEST_F(MatrixCommand, RunsOnManyRanks) {
  const int iterations = expect_solution("", parabola).at("iterations");
  write("row.mtx", "coordinate integer general", "1 2000 1\n1 2000 2001\n");
  write_npy(folder_ / "ones.npy", "(2000,)", std::vector<double>(kSize, 1));
  std::vector<double> points(kSize);
  for (int n = 0; n < kSize; ++n) points[n] = n;
  write_npy(folder_ / "points.npy", "(2000,)", points);
  use_ranks(2);
  EXPECT_NEAR(expect_solution("", parabola).at("iterations").get<int>(), iterations,
              0.2 * iterations);
  use_ranks(3);
  expect_solution("--rhs row.mtx --near-null-space ones.npy", [](int n) { return n; });
  use_ranks(4);
  expect_solution("--coordinates points.npy --least-unknowns 8", parabola);
}

TEST_F(MatrixCommand, SolvesPublishedSystemsWithTheirCompanions) {
  const auto data = test_data();
  if (!data) GTEST_SKIP() << "TERRACE_TEST_DATA is not set";
  std::filesystem::create_directory_symlink(*data / "matrices", folder_ / "m");
  for (const std::string arguments : {"m/bcsstk15.mtx.gz", "m/not-spd/recirc_flow.mtx",
                                      "m/bar.mtx --near-null-space m/companions/bar_B.mtx"}) {
    EXPECT_LE(run_json("solve matrix " + arguments).at("relative_residual"), 1e-8) << arguments;
  }
  // Rounding leaves about 1e-8 of this one's residual.
  EXPECT_LE(run_json("solve matrix m/hcurl/ams_A.mtx --rhs m/hcurl/ams_b.mtx --rtol 1e-7 "
                     "--gradient m/hcurl/ams_G.mtx --coordinates m/hcurl/ams_coords.mtx")
                .at("relative_residual"),
            1e-7);
  expect_refusal("solve matrix m/bar.mtx --coordinates m/companions/bar_coords.mtx", "225 x 3");
}

}  // namespace
}  // namespace terrace::test
