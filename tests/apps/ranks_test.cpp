#include <cmath>

#include "apps/command.hpp"

namespace terrace::test {
namespace {

#ifndef TERRACE_LAUNCHER

TEST_F(Command, RefusesSeveralRanksWithoutMpi) {
  environment_ = "SLURM_STEP_NUM_TASKS=4";
  expect_refusal("info", "built without MPI");
}

#else

using testing::AllOf;
using testing::HasSubstr;

class Launched : public Command {
 protected:
  void expect_same_values(const char* shape) const {
    const std::vector<double> expected = read_npy(folder_ / "alone.npy", shape);
    const std::vector<double> found = read_npy(folder_ / "u.npy", shape);
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t n = 0; n < found.size(); ++n) ASSERT_NEAR(found[n], expected[n], 1e-7) << n;
  }

  // Through a shell on each rank, which notes the status and hides it from the launcher.
  void expect_one_message(int ranks, const std::string& arguments, const char* explanation) {
    use_ranks(ranks);
    launcher_ += R"( sh -c '"$0" "$@"; echo $? >>statuses')";
    write_file(folder_ / "statuses", "");
    const Result result = run(arguments);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err,
                AllOf(testing::MatchesRegex("terrace: error: [^\n]*\n"), HasSubstr(explanation)));
    std::string statuses;
    for (int rank = 0; rank < ranks; ++rank) statuses += "2\n";
    EXPECT_EQ(read_file(folder_ / "statuses"), statuses);
  }
};

TEST_F(Launched, GivesTheAnswerOfOneRank) {
  std::vector<double> source(std::size_t{20} * 31 * 9);
  for (std::size_t n = 0; n < source.size(); ++n) source[n] = std::sin(n);
  write_npy(folder_ / "f.npy", "(20, 31, 9)", source);
  const std::pair<std::string, const char*> cases[] = {
      {"solve poisson --n 20,31,9 --rhs f.npy --stage-on-host", "(20, 31, 9)"},
      {"minimize semilinear --n 63,40", "(63, 40)"}};
  for (const auto& [command, shape] : cases) {
    launcher_.clear();
    const int iterations = run_json(command + " --out alone.npy").at("iterations");
    for (const int ranks : {1, 2, 3, 4, 7}) {
      SCOPED_TRACE(command + " on " + std::to_string(ranks));
      use_ranks(ranks);
      const auto json = run_json(command + " --out u.npy --least-unknowns 8");
      EXPECT_EQ(json.at("ranks"), ranks);
      EXPECT_GT(json.at("peak_bytes"), 1e6);
      EXPECT_NEAR(json.at("iterations").get<int>(), iterations, 1);
      expect_same_values(shape);
    }
  }
}

TEST_F(Launched, ResumesOnAnotherNumberOfRanks) {
  const std::string problem = "minimize minimal-surface --n 50,37 ";
  const int iterations = run_json(problem + "--out alone.npy").at("iterations");
  use_ranks(4);
  EXPECT_EQ(run(problem + "--checkpoint c --max-iterations 3").status, 1);
  use_ranks(3);
  EXPECT_NEAR(run_json(problem + "--resume c --out u.npy").at("iterations").get<int>(), iterations,
              2);
  expect_same_values("(50, 37)");
}

TEST_F(Launched, GivesOneMessageAndOneStatus) {
  std::vector<double> values(std::size_t{20} * 30, 1);
  values.back() = NAN;
  write_npy(folder_ / "nan.npy", "(20, 30)", values);
  write_file(folder_ / "short.npy", read_file(folder_ / "nan.npy").substr(0, 1000));
  expect_one_message(2, "solve poisson --n 9 --cycle x", "fmg, v, w, f");
  expect_one_message(3, "solve poisson --n 20,30 --rhs short.npy", "truncated");
  expect_one_message(7, "minimize semilinear --n 20,30 --start nan.npy", "NaN at index (19, 29)");
  expect_one_message(4, "solve poisson --n 9 --out none/u.npy", "cannot write none/u.npy");
  expect_one_message(2, "solve poisson --n 9999 --dim 3", "not enough memory");
  write_file(folder_ / "a.mtx",
             "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 1\n2 2 1\n3 3 x\n");
  expect_one_message(3, "solve matrix a.mtx", "a.mtx:5: the value 'x' is not a number");
}

TEST_F(Launched, PrintsOnceAndDividesTheCores) {
  environment_ = "env -u OMP_NUM_THREADS";
  const auto alone = run_json("info");
  use_ranks(2);
  const auto info = run_json("info --stage-on-host");
  EXPECT_EQ(info.at("ranks"), 2);
  EXPECT_EQ(info.at("messages"), "staged on the host");
  if (info.at("back_end") == "OpenMP") {
    EXPECT_LE(info.at("threads"), std::max(1, alone.at("threads").get<int>() / 2));
  }
  EXPECT_EQ(run("--version").out, info.at("version").get<std::string>() + '\n');
  EXPECT_THAT(run("solve poisson --n 40").out, AllOf(HasSubstr("halo"), HasSubstr("reduction")));
}

#endif

}  // namespace
}  // namespace terrace::test
