#include "apps/command.hpp"

#include <cmath>

namespace terrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(Command, SolvesPoissonAndWritesAxesInTheOrderOfN) {
  constexpr int kRows = 30;
  constexpr int kColumns = 11;
  const auto json = run_json("solve poisson --n 30,11 --out u.npy");
  expect_common_keys(json);
  EXPECT_LE(json.at("relative_residual"), 1e-8);

  const std::vector<double> values = read_npy(folder_ / "u.npy", "(30, 11)");
  const auto u = [&](int i, int j) -> long double {
    return i < 0 || i == kRows || j < 0 || j == kColumns ? 0 : values.at(i * kColumns + j);
  };
  long double square = 0;
  for (int i = 0; i < kRows; ++i) {
    for (int j = 0; j < kColumns; ++j) {
      square += std::pow(1 + (u(i - 1, j) - 2 * u(i, j) + u(i + 1, j)) * std::pow(kRows + 1, 2) +
                             (u(i, j - 1) - 2 * u(i, j) + u(i, j + 1)) * std::pow(kColumns + 1, 2),
                         2);
    }
  }
  EXPECT_NEAR(json.at("relative_residual").get<double>(),
              static_cast<double>(std::sqrt(square / values.size())), 1e-13);
}

TEST_F(Command, MinimizesTheSemilinearProblemWithEveryMethod) {
  for (const std::string method : {"rmtr", "marc", "tr", "arc"}) {
    SCOPED_TRACE(method);
    const auto json = run_json("minimize semilinear --dim 1 --n 63 --out u.npy --method " + method);
    expect_common_keys(json);
    EXPECT_LE(json.at("relative_gradient"), 1e-8);
    EXPECT_LE(json.at("relative_error"), 1e-7);
    EXPECT_TRUE(json.at("objective").is_number());
    EXPECT_EQ(json.at("levels").size(), method.size() == 4 ? 6 : 1);
    EXPECT_NEAR(read_npy(folder_ / "u.npy", "(63,)").at(31), 1, 1e-7) << "u* at x = 1/2";
  }
}

TEST_F(Command, TakesTheDimensionFromDimOrFromTheSides) {
  const std::pair<const char*, const char*> cases[] = {
      {"--n 010", "10 x 10"}, {"--dim 3 --n 1", "1 x 1 x 1"}, {"--n 4,9,2", "4 x 9 x 2"}};
  for (const auto& [arguments, shape] : cases) {
    const auto json = run_json(std::string("solve poisson ") + arguments);
    EXPECT_EQ(json.at("levels").at(0).at("name"), shape);
  }
}

TEST_F(Command, SummarizesForAPerson) {
  const Result result = run("minimize semilinear --n 31");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, AllOf(StartsWith("converged"), HasSubstr("relative gradient"),
                                HasSubstr("31 x 31"), HasSubstr("15 x 15")));
  EXPECT_EQ(result.err, "") << "live progress is for terminals";
}

TEST_F(Command, ExitsWithOneIfNotConverged) {
  for (const std::string command : {"solve poisson", "minimize semilinear"}) {
    EXPECT_EQ(run_json(command + " --n 50 --max-iterations 1", 1).at("status"), "max_iterations");
    EXPECT_EQ(run_json(command + " --n 50 --rtol 1e-20", 1).at("status"), "rounding_limit");
  }
}

TEST_F(Command, RefusesBadSizes) {
  for (const std::string command : {"solve poisson --json ", "minimize semilinear "}) {
    for (const char* sides : {"0", "-3", "5,0", "5,", "2.5", "ten", "99999999999999999999"}) {
      expect_refusal(command + "--n " + sides, "each side of --n");
    }
    expect_refusal(command, "--n is required");
    expect_refusal(command + "--n 2,2,2,2", "dimensions");
    expect_refusal(command + "--n 5,5 --dim 3", "--dim");
    expect_refusal(command + "--n 5 --dim 4", "--dim");
    expect_refusal(command + "--n 9999 --dim 3", "not enough memory");
    expect_refusal(command + "--n 1000000000 --dim 3", "beyond memory");
  }
}

TEST_F(Command, ListsWhatItWouldHaveUnderstood) {
  expect_refusal("", "solve, minimize, info");
  expect_refusal("solve heat", "poisson");
  expect_refusal("solve poisson --n 9 --method tr", "--cycle");
  expect_refusal("solve poisson --n 9 --cycle x", "fmg, v, w, f");
  expect_refusal("minimize semilinear --n 9 --rtol nan", "a number from 0 to 1");
  expect_refusal("minimize semilinear --n 9 --method arc --initial-radius 1", "rmtr and tr");
}

TEST_F(Command, RefusesABadOutputFile) {
  expect_refusal("solve poisson --n 9 --out u.txt", ".npy");
  expect_refusal("solve poisson --n 9 --out missing/u.npy", "missing/u.npy");
  EXPECT_THAT(folder_.names(), testing::IsEmpty());
}

TEST_F(Command, KeepsAnOldOutputFileOnBadInput) {
  std::ofstream(folder_ / "u.npy") << "old";
  expect_refusal("solve poisson --n 9 --out u.npy --pre-sweeps 0 --post-sweeps 0", "sweep");
  EXPECT_EQ(read_file(folder_ / "u.npy"), "old");
}

TEST_F(Command, FailsIfItCannotPrint) {
  expect_refusal("solve poisson --n 9 --json >/dev/full", "standard output");
}

TEST_F(Command, DescribesItself) {
  const auto info = run_json("info");
  EXPECT_EQ(run("--version").out, info.at("version").get<std::string>() + "\n");
  EXPECT_GE(info.at("threads"), 1);
  EXPECT_EQ(info.at("ranks"), 1);
  EXPECT_THAT(run("info").out, HasSubstr(info.at("back_end").get<std::string>()));
  const Result help = run("solve poisson --help");
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, AllOf(HasSubstr("--rtol"), HasSubstr("gauss-seidel")));
}

}  // namespace
}  // namespace terrace::test
