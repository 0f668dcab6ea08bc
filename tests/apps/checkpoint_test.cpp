#include <chrono>
#include <csignal>
#include <future>

#include "apps/command.hpp"

namespace terrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Command, ResumesFromACheckpointOfVersion1) {
  const std::string problem = "minimize minimal-surface --n 7,5 ";
  const auto whole = run_json(problem);
  const auto resumed = run_json(problem + "--resume '" TERRACE_VERSION_1_CHECKPOINT "'");
  EXPECT_EQ(resumed.at("history").at(0).at("iteration"), 2);
  EXPECT_LT(resumed.at("history").at(0).at("relative_gradient"), 0.1);
  EXPECT_NEAR(resumed.at("objective").get<double>(), whole.at("objective").get<double>(), 1e-12);
}

TEST_F(Command, HasNothingLeftToDoAfterItsLastCheckpoint) {
  const auto first = run_json("minimize obstacle --n 20 --checkpoint c");
  const auto second = run_json("minimize obstacle --n 20 --resume c");
  EXPECT_EQ(second.at("iterations"), first.at("iterations"));
  EXPECT_EQ(second.at("history").size(), 1);
}

TEST_F(Command, RefusesCheckpointsThatCannotWork) {
  const std::string problem = "minimize p-laplacian --n 9 ";
  run_json(problem + "--checkpoint c");
  expect_refusal(problem + "--resume c --p 3.0000001", "--p 3.0000001");
  expect_refusal(problem + "--resume c --upper 1", "--upper 1");
  expect_refusal("minimize obstacle --n 9 --resume c", "p-laplacian");
  expect_refusal(problem + "--resume c --start u.npy", "excludes");
  expect_refusal(problem + "--checkpoint none/c", "cannot write none/c");
  expect_refusal(problem + "--checkpoint u.npy --out ./u.npy", "a file of its own");
  expect_refusal(problem + "--checkpoint-every 3", "requires --checkpoint");
  for (const char* interval : {"0", "-1s", "2.5", "s", "10m", "''"}) {
    expect_refusal(problem + "--checkpoint c --checkpoint-every " + interval, "such as 600s");
  }
}

class Signalled : public Command, public testing::WithParamInterface<int> {
 protected:
  static constexpr const char* kProblem = "minimize minimal-surface --n 400 --method lbfgs ";

  // A temporary file's name holds the number of the process that writes it, which is rank 0.
  pid_t writer(const std::vector<std::string>& old_names) const {
    for (const std::string& name : folder_.names()) {
      std::error_code is_gone;
      int process = 0;
      if (std::count(old_names.begin(), old_names.end(), name) == 0 &&
          file_size(folder_ / name, is_gone) > 0 && !is_gone &&
          std::sscanf(name.c_str(), ".terrace-%*u-%d", &process) == 1) {
        return process;
      }
    }
    return 0;
  }

  Result signal_during_a_write(int signal) {
    if (GetParam() > 1) use_ranks(GetParam());
    const std::vector<std::string> old_names = folder_.names();
    auto result = std::async(std::launch::async, [&] {
      return run(std::string(kProblem) + "--resume c --checkpoint c --checkpoint-every 1");
    });
    while (result.wait_for(std::chrono::microseconds(100)) != std::future_status::ready) {
      if (const pid_t process = writer(old_names)) {
        kill(process, signal);
        break;
      }
    }
    return result.get();
  }

  int resumed_iteration() {
    launcher_.clear();
    return run_json(std::string(kProblem) + "--resume c --max-iterations 0", 1).at("iterations");
  }

  void SetUp() override {
    run_json(std::string(kProblem) + "--checkpoint c --max-iterations 1", 1);
  }
};

TEST_P(Signalled, AKillLeavesTheLastCheckpointWhole) {
  int caught_writing = 0;
  for (int tries = 0; tries < 30 && caught_writing < 2; ++tries) {
    EXPECT_NE(signal_during_a_write(SIGKILL).status, 0);
    EXPECT_GE(resumed_iteration(), 1);
    EXPECT_LE(folder_.names().size(), 2) << "temporary files pile up";
    caught_writing += folder_.names().size() == 2 ? 1 : 0;
  }
  EXPECT_EQ(caught_writing, 2);
  run_json(std::string(kProblem) + "--resume c --checkpoint c --max-iterations 0", 1);
  EXPECT_THAT(folder_.names(), ElementsAre("c"));
}

TEST_P(Signalled, AWarningEndsTheSolveWithACheckpoint) {
  for (const int signal : {SIGTERM, SIGUSR1}) {
    const Result result = signal_during_a_write(signal);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out, HasSubstr("interrupted: a signal"));
    EXPECT_THAT(result.out,
                HasSubstr("iterations         " + std::to_string(resumed_iteration()) + '\n'));
    EXPECT_THAT(folder_.names(), ElementsAre("c"));
  }
}

INSTANTIATE_TEST_SUITE_P(Alone, Signalled, testing::Values(1));
#ifdef TERRACE_LAUNCHER
INSTANTIATE_TEST_SUITE_P(OnRanks, Signalled, testing::Values(3));
#endif

}  // namespace
}  // namespace terrace::test
