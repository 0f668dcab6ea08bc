#include <algorithm>
#include <cmath>

#include "apps/command.hpp"

namespace terrace::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using Values = std::vector<double>;

using Minimize = Command;

TEST_F(Minimize, SolvesEachProblemAndRestartsFromItsOutput) {
  const std::pair<std::string, const char*> cases[] = {{"minimal-surface --n 15,10", "(15, 10)"},
                                                       {"obstacle --n 15", "(15, 15)"},
                                                       {"p-laplacian --n 9 --dim 1", "(9,)"},
                                                       {"ginzburg-landau --n 12,15", "(12, 15, 2)"},
                                                       {"elasticity --n 5", "(5, 5, 5, 3)"}};
  for (const auto& [problem, shape] : cases) {
    SCOPED_TRACE(problem);
    const auto json = run_json("minimize " + problem + " --out u.npy");
    expect_common_keys(json);
    EXPECT_LE(json.at("relative_gradient"), 1e-8);
    EXPECT_GT(json.at("levels").at(0).at("double_evaluations"), 0);
    EXPECT_FALSE(read_npy(folder_ / "u.npy", shape).empty());
    const auto again = run_json("minimize " + problem + " --start u.npy --max-iterations 0", 1);
    EXPECT_NEAR(again.at("objective").get<double>(), json.at("objective").get<double>(), 1e-9);
  }
}

TEST_F(Minimize, ReportsAnErrorThatFallsWithTheSpacing) {
  for (const std::string problem : {"minimal-surface", "obstacle"}) {
    const double coarse = run_json("minimize " + problem + " --n 15").at("relative_error");
    const double fine = run_json("minimize " + problem + " --n 63").at("relative_error");
    EXPECT_LT(fine, coarse / 8) << problem;
  }
  EXPECT_FALSE(run_json("minimize p-laplacian --n 7").contains("relative_error"));
  EXPECT_FALSE(run_json("minimize obstacle --n 7 --upper 9").contains("relative_error"));
}

TEST_F(Minimize, PassesOnTheProblemsOptions) {
  run_json("minimize p-laplacian --dim 1 --n 15 --p 2 --out u.npy");
  EXPECT_NEAR(read_npy(folder_ / "u.npy", "(15,)").at(7), 0.125, 1e-8) << "x (1 - x) / 2";
  expect_refusal("minimize p-laplacian --n 9 --p 1", "option p must be");
  expect_refusal("minimize obstacle --n 9 --p 2", "unknown argument");
  expect_refusal("minimize elasticity --n 5,5", "3 dimensions");
}

TEST_F(Minimize, KeepsEveryComponentBetweenTwoNumbers) {
  for (const auto& [problem, shape] :
       {std::pair{"minimal-surface", "(15, 15)"}, std::pair{"ginzburg-landau", "(15, 15, 2)"}}) {
    run_json(std::string("minimize ") + problem + " --n 15 --lower -0.1 --upper 0.2 --out u.npy");
    EXPECT_THAT(read_npy(folder_ / "u.npy", shape),
                AllOf(Each(AllOf(Ge(-0.1), Le(0.2))), Contains(-0.1), Contains(0.2)));
  }
}

TEST_F(Minimize, TakesABoundFromAFileAndProjectsTheStart) {
  // A string with a unit load, pinned to zero in the middle.
  Values upper(15, INFINITY);
  upper[7] = 0;
  write_npy(folder_ / "upper.npy", "(15,)", upper);
  write_npy(folder_ / "start.npy", "(15,)", Values(15, 5));
  run_json(
      "minimize p-laplacian --dim 1 --n 15 --p 2 --lower -inf --upper upper.npy --start start.npy "
      "--rtol 1e-12 --out u.npy");
  const Values u = read_npy(folder_ / "u.npy", "(15,)");
  for (int i = 0; i < 15; ++i) {
    const double x = std::fmod((i + 1) / 16.0, 0.5);
    EXPECT_NEAR(u.at(i), x * (0.5 - x) / 2, 1e-9);
  }
}

TEST_F(Minimize, ReplacesTheObstacleByTheGivenBound) {
  run_json("minimize obstacle --n 15 --lower -1 --out u.npy");
  EXPECT_THAT(read_npy(folder_ / "u.npy", "(15, 15)"), Each(Le(0.1)));
}

TEST_F(Minimize, RefusesBadBoundsAndStarts) {
  write_npy(folder_ / "scalar.npy", "(2, 2)", {0, 0, 0, 0});
  write_npy(folder_ / "infinite.npy", "(2, 2)", {0, INFINITY, 0, 0});
  expect_refusal("minimize semilinear --n 9 --lower 1 --upper 0", "cross");
  expect_refusal("minimize obstacle --n 9 --upper 0.5", "cross");
  expect_refusal("minimize obstacle --n 9 --upper nan", "a number or a .npy file");
  expect_refusal("minimize obstacle --n 9 --upper 1,5", "cannot read 1,5");
  expect_refusal("minimize obstacle --n 2 --start infinite.npy", "infinity at index (0, 1)");
  for (const std::string option : {"--start", "--lower", "--upper"}) {
    expect_refusal("minimize ginzburg-landau --n 2 " + option + " scalar.npy",
                   "shape (2, 2), but the grid needs (2, 2, 2)");
  }
}

TEST_F(Minimize, RefusesASizeBeyondMemory) {
  expect_refusal("minimize elasticity --n 5000", "not enough memory for a grid");
  expect_refusal("minimize obstacle --n 900000", "not enough memory for a grid");
}

TEST_F(Minimize, CountsEvaluationsInFloat) {
  const std::string command = "minimize minimal-surface --n 31 --precision variable";
  const auto levels = run_json(command).at("levels");
  EXPECT_TRUE(std::any_of(levels.begin(), levels.end(),
                          [](const auto& level) { return level.at("float_evaluations") > 0; }));
  EXPECT_THAT(run(command).out, HasSubstr("in float"));
}

}  // namespace
}  // namespace terrace::test
