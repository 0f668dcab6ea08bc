#pragma once

// The terrace command, run as a user runs it.

#include <sys/wait.h>

#include <iomanip>
#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace terrace::test {

class Command : public testing::Test {
 protected:
  struct Result {
    int status;
    std::string out, err;
  };

  /// Runs in `folder_`.
  Result run(const std::string& arguments) const {
    const ScratchFolder streams;
    std::ostringstream line;
    line << "cd " << folder_ / ""
         << " && " << environment_ << ' ' << launcher_ << ' ' << std::quoted(TERRACE_COMMAND)
         << " >" << streams / "out"
         << " 2>" << streams / "err" << ' ' << arguments;
    const int status = std::system(line.str().c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(streams / "out"),
            read_file(streams / "err")};
  }

  /// Parsing throws unless standard output is one JSON value and nothing else.
  nlohmann::json run_json(const std::string& arguments, int expected_status = 0) const {
    const Result result = run(arguments + " --json");
    EXPECT_EQ(result.status, expected_status) << arguments;
    EXPECT_EQ(result.err, "");
    return nlohmann::json::parse(result.out);
  }

  void expect_refusal(const std::string& arguments, const std::string& explanation) const {
    SCOPED_TRACE(arguments);
    const Result result = run(arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, testing::AllOf(testing::StartsWith("terrace: error: "),
                                           testing::HasSubstr(explanation)));
  }

  /// A build without MPI has only one.
  void use_ranks([[maybe_unused]] int count) {
#ifdef TERRACE_LAUNCHER
    launcher_ = TERRACE_LAUNCHER " " + std::to_string(count);
#endif
  }

  ScratchFolder folder_;
  std::string launcher_;
  std::string environment_;  ///< Assignments to put before the command.
};

inline void expect_common_keys(const nlohmann::json& json) {
  EXPECT_EQ(json.at("status"), "converged");
  EXPECT_GT(json.at("iterations"), 0);
  EXPECT_TRUE(json.at("setup_seconds").is_number());
  EXPECT_TRUE(json.at("solve_seconds").is_number());
}

}  // namespace terrace::test
